//go:build linux

package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

// Each operation is a whole request, from the client's line to the service's reply: a read
// of a job's output, and a definition's command that is just echo. Each, like the
// baseline, starts on a machine that has come to rest, except for those in a row.
func BenchmarkSSHWarmOperation(b *testing.B) {
	for i, route := range []string{"over SSH", "through two gateways"} {
		b.Run(route, func(b *testing.B) {
			l := remotetest.NewLaptop(b, sshtest.Start(b, sshtest.Options{Gateways: 2 * i}))
			l.Define("echoing", "extends = 'local'\n[commands.queues]\nmerge = ''\n")
			l.Do("manager/add", M{
				"name":       "forge",
				"definition": "echoing",
				"host":       "forge",
				"sshConfig":  l.Chain.Config,
				"replace":    true,
			})
			id := l.RunJob(remotetest.Shell("echo hello")).Job.ID
			ssh := l.StartMaster()
			command := func() { l.Do("manager/queues", M{"name": "forge"}) }
			rested := func(operation func()) float64 {
				time.Sleep(30 * time.Millisecond)
				return figure.Milliseconds(operation)
			}
			var baseline, reads, commands, inARow []float64
			for b.Loop() {
				for range 20 {
					baseline = append(baseline, rested(func() {
						require.NoError(b, exec.Command("ssh", append(ssh, "forge", "true")...).Run())
					}))
					reads = append(reads, rested(func() {
						require.Equal(b, "hello\n", st.Call[st.Page](l.Client, "job/output", M{"id": id}).Text)
					}))
					commands = append(commands, rested(command))
				}
				for range 20 {
					inARow = append(inARow, figure.Milliseconds(command))
				}
			}
			for i, what := range []string{"reading a job's output ", "a command ", "one of many commands in a row "} {
				figure.Ratio(b, what+route, figure.Median([][]float64{reads, commands, inARow}[i]), "ms",
					"`ssh host true`", figure.Median(baseline), 1.0/3)
			}
		})
	}
}

// slowLink is the delay of a round trip.
const slowLink = 100 * time.Millisecond

// roundTrips is the time with the delay, less the time without, over the delay.
func roundTrips(milliseconds map[time.Duration][]float64) float64 {
	return (figure.Median(milliseconds[slowLink]) - figure.Median(milliseconds[0])) / float64(slowLink.Milliseconds())
}

func BenchmarkSSHSlowLink(b *testing.B) {
	_, chain := slurmtest.StartBehindGateways(b)
	l := remotetest.NewLaptop(b, chain, M{"definition": "slurm"})
	l.RunJob(remotetest.Shell("true"))
	times, ends := map[time.Duration][]float64{}, []float64{}
	for b.Loop() {
		for _, roundTrip := range []time.Duration{0, slowLink} {
			chain.Delay(roundTrip)
			var id string
			times[roundTrip] = append(times[roundTrip], figure.Milliseconds(func() {
				id = l.Submit(remotetest.Shell("sleep 1.5")).ID
			}))
			job, at := st.Notified(l.Client, "job/changed", func(job st.Job) bool {
				return job.ID == id && job.State == "completed"
			})
			if roundTrip > 0 {
				ends = append(ends, at.Sub(job.Ended).Seconds())
			}
		}
	}
	figure.Value(b, "a submission to Slurm over a slow link", roundTrips(times), "round trips", 3)
	figure.Value(b, "a job's end reaches the client over that link", figure.Median(ends), "s", 0.5)
}

// The sync is timed from the request until the job's build begins.
func BenchmarkSSHUnchangedSync(b *testing.B) {
	st.Need(b, "rsync")
	l := remotetest.NewLaptop(b, sshtest.Start(b, sshtest.Options{Gateways: 2}))
	// rsync cannot bear a banner.
	l.Put(".bashrc", "")
	l.Write("source/.gitignore", "*.o\n*.mod\n/build/\n")
	for i := range 10_000 {
		l.Write(fmt.Sprintf("source/part%d/module%d/file%d.c", i/1000, i/50, i), fmt.Sprintf("int f%d;\n", i))
	}
	ssh := "ssh " + strings.Join(l.StartMaster(), " ")
	rsync := func() {
		require.NoError(b, exec.Command("rsync", "-a", "-e", ssh, l.Path("source")+"/", "forge:mirror").Run())
	}
	sync := func() float64 {
		start := time.Now()
		id := l.Submit(M{
			"manager": "forge",
			"cwd":     "copy",
			"sync":    M{"from": "source"},
			"build":   M{"command": "true", "only": true},
		}).ID
		_, at := st.Notified(l.Client, "job/changed", func(job st.Job) bool {
			return job.ID == id && job.Reason == "build"
		})
		return at.Sub(start).Seconds() * 1000
	}
	rsync()
	sync()
	var theirs, ours []float64
	for b.Loop() {
		theirs, ours = append(theirs, figure.Milliseconds(rsync)), append(ours, sync())
	}
	figure.Ratio(b, "syncing 10,000 unchanged files, from the request", figure.Median(ours), "ms",
		"rsync", figure.Median(theirs), 2)
}
