//go:build linux

package main

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// Each operation is a whole request, from the client's line to the service's reply: a read
// of a job's output, and a definition's command that is just echo.
func BenchmarkSSHWarmOperation(b *testing.B) {
	for route, gateways := range map[string]int{"direct": 0, "twoGateways": 2} {
		b.Run(route, func(b *testing.B) {
			l := newLaptop(b, sshtest.Start(b, sshtest.Options{Gateways: gateways}))
			l.Define("echoing", "extends = 'local'\n[commands.queues]\nmerge = ''\n")
			l.Do("manager/add", M{"name": "forge", "definition": "echoing", "host": "forge", "sshConfig": l.chain.Config, "replace": true})
			id := l.RunJob(far("echo hello")).Job.ID
			ssh := []string{"-F", l.chain.Config, "-S", filepath.Join(l.Dir, "master"), "forge"}
			master := exec.Command("ssh", append([]string{"-M", "-N"}, ssh...)...)
			require.NoError(b, master.Start())
			defer func() { _, _ = master.Process.Kill(), master.Wait() }()
			st.Until(b, "the master", func() bool { return exec.Command("ssh", append([]string{"-O", "check"}, ssh...)...).Run() == nil })
			var baseline, reads, commands []float64
			for b.Loop() {
				for range 20 {
					baseline = append(baseline, millisecondsOf(func() { require.NoError(b, exec.Command("ssh", append(ssh, "true")...).Run()) }))
					reads = append(reads, millisecondsOf(func() { require.Equal(b, "hello\n", st.Call[st.Page](l.Client, "job/output", M{"id": id}).Text) }))
					commands = append(commands, millisecondsOf(func() { l.Do("manager/queues", M{"name": "forge"}) }))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(middle(baseline), "ssh-ms")
			b.ReportMetric(middle(reads), "read-ms")
			b.ReportMetric(middle(commands), "command-ms")
			b.ReportMetric(middle(reads)/middle(baseline), "read-x-ssh")
			b.ReportMetric(middle(commands)/middle(baseline), "command-x-ssh")
		})
	}
}

// A submission's round trips are its time with the delay, less its time without, over the delay.
func BenchmarkSSHSlowLink(b *testing.B) {
	const delay = 100 * time.Millisecond
	_, chain := hiddenCluster(b)
	l := newLaptop(b, chain, M{"definition": "slurm"})
	l.RunJob(far("true"))
	times, ends := map[time.Duration][]float64{}, []float64{}
	for b.Loop() {
		for _, roundTrip := range []time.Duration{0, delay} {
			chain.Delay(roundTrip)
			var id string
			times[roundTrip] = append(times[roundTrip], millisecondsOf(func() { id = l.Submit(far("sleep 1.5")).ID }))
			job, at := st.Notified(l.Client, "job/changed", func(job st.Job) bool { return job.ID == id && job.State == "completed" })
			if roundTrip > 0 {
				ends = append(ends, at.Sub(job.Ended).Seconds())
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(middle(times[delay]), "submit-ms")
	b.ReportMetric((middle(times[delay])-middle(times[0]))/float64(delay.Milliseconds()), "round-trips")
	b.ReportMetric(middle(ends), "end-s")
}
