//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

// coreSeconds adds up the CPU time of the processes whose folders match, and of the children that they have waited for.
func coreSeconds(pattern string) (seconds float64) {
	processes, _ := filepath.Glob(pattern)
	for _, process := range processes {
		if fields := statFields(process); len(fields) > 15 {
			for _, field := range fields[11:15] {
				ticks, _ := strconv.ParseFloat(field, 64)
				seconds += ticks / 100
			}
		}
	}
	return seconds
}

func procOf(c *st.Client) string { return fmt.Sprint("/proc/", c.Process.Process.Pid) }

// timedSqueue puts a script before squeue that notes its CPU time. The function returns the runs and their seconds so far.
func timedSqueue(l *remotetest.Laptop) func() (runs int, seconds float64) {
	squeue, err := exec.LookPath("squeue")
	require.NoError(l.T, err)
	l.Put("timed/squeue", "#!/bin/sh\n"+squeue+" \"$@\"\nstatus=$?\ntimes >>\"$0.times\"\nexit $status\n")
	return func() (runs int, seconds float64) {
		// The second of each two lines is the children's.
		for _, times := range regexp.MustCompile(`.*\n(.*) (.*)\n`).FindAllStringSubmatch(l.Get("timed/squeue.times"), -1) {
			spent, err := time.ParseDuration(times[1] + times[2])
			require.NoError(l.T, err)
			runs, seconds = runs+1, seconds+spent.Seconds()
		}
		return runs, seconds
	}
}

// The jobs are really in Slurm's queue, held. The service that is measured is a new one, which has
// listed them all as an editor would. An iteration lasts from one status query to the next.
func BenchmarkScaleIdle(b *testing.B) {
	const jobs, together = 10_000, 100
	cluster := slurmtest.Start(b, slurmtest.Options{Settings: []string{"MaxJobCount=20000", "SchedulerParameters=defer"}})
	chain := cluster.StartLoginNode(b, sshtest.Options{})
	l := remotetest.NewLaptop(b, chain, M{"definition": "slurm", "setup": "PATH=$HOME/timed:$PATH"})
	queries := timedSqueue(l)
	// The jobs go with the cluster, and need not be cancelled.
	b.Cleanup(func() { _ = os.RemoveAll(filepath.Join(l.State, "live")) })
	for range jobs / together {
		var requests []int
		for range together {
			requests = append(requests, l.Send("job/submit", M{"launch": remotetest.Shell("true", M{"hold": true})}))
		}
		for _, request := range requests {
			require.Equal(b, "held", st.Result[st.Job](l.Client, request).State)
		}
	}
	nextQuery := func(count int) {
		before, _ := queries()
		st.Until(b, "a status query", func() bool {
			runs, _ := queries()
			return runs >= before+count
		})
	}
	nextQuery(1)
	submitter := figure.PeakMB(b, l.Process.Process.Pid)
	l.Close()

	c := l.Serve()
	c.Do("initialize", nil)
	st.Until(b, "all jobs to be confirmed", func() bool {
		confirmed := 0
		for page := (M{}); ; {
			listing := st.Call[struct {
				Jobs []st.Job
				Next string
			}](c, "job/list", page)
			for _, job := range listing.Jobs {
				if job.State == "held" && job.NativeState == "PENDING" && !job.Stale {
					confirmed++
				}
			}
			if listing.Next == "" {
				return confirmed == jobs
			}
			page["cursor"] = listing.Next
		}
	})
	nextQuery(1)
	holder := l.Holders()[0]
	ownSeconds := func() float64 { return coreSeconds(procOf(c)) + coreSeconds(fmt.Sprint("/proc/", holder)) }
	start, own, login := time.Now(), ownSeconds(), coreSeconds(chain.Proc()+"/[0-9]*")
	_, scheduler := queries()
	for b.Loop() {
		nextQuery(1)
	}
	percent := func(seconds float64) float64 { return 100 * seconds / time.Since(start).Seconds() }
	_, schedulerNow := queries()
	figure.Value(b, "CPU of an idle Slipway with 10,000 live jobs", percent(ownSeconds()-own), "% of a core", 2)
	figure.Value(b, "its peak memory, since its start", figure.PeakMB(b, c.Process.Process.Pid), "MB", 100)
	figure.Value(b, "peak memory of its login's holder", figure.PeakMB(b, holder), "MB", figure.NoTarget)
	figure.Value(b, "peak memory of the one that submitted them", submitter, "MB", 100)
	others := coreSeconds(chain.Proc()+"/[0-9]*") - login - (schedulerNow - scheduler)
	figure.Value(b, "CPU of all on the login node but squeue, with sshd", percent(others), "% of a core", 2)
	figure.Value(b, "CPU of squeue there", percent(schedulerNow-scheduler), "% of a core", figure.NoTarget)
}
