//go:build linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// Each window is a service that has listed the managers and the jobs. An iteration is one poll interval.
func BenchmarkScaleTenEditors(b *testing.B) {
	const windows, jobs, pollInterval = 10, 100, 30 * time.Second
	_, chain := slurmtest.StartBehindGateways(b)
	manager := M{"definition": "slurm", "setup": "PATH=$HOME/timed:$PATH", "pollInterval": pollInterval.String()}
	l := remotetest.NewLaptop(b, chain, manager)
	queries := timedSqueue(l)
	for range jobs {
		l.Submit(remotetest.Shell("true", M{"hold": true}))
	}
	processes := []string{procOf(l.Client), fmt.Sprint("/proc/", l.Holders()[0])}
	for range windows - 1 {
		// Windows that open at the same moment would also poll at the same moment.
		time.Sleep(time.Second)
		c := l.Serve()
		c.Do("initialize", nil)
		st.Managers(c)
		c.Do("job/list", nil)
		processes = append(processes, procOf(c))
	}
	time.Sleep(2 * time.Second)
	laptopSeconds := func() (seconds float64) {
		for _, process := range processes {
			seconds += coreSeconds(process)
		}
		return seconds
	}

	start, laptop, login := time.Now(), laptopSeconds(), coreSeconds(chain.Proc()+"/[0-9]*")
	before, _ := queries()
	for b.Loop() {
		time.Sleep(pollInterval)
	}
	after, _ := queries()
	percent := func(seconds float64) float64 { return 100 * seconds / time.Since(start).Seconds() }
	figure.Value(b, "CPU of ten idle editors' services and their login, with 100 live jobs",
		percent(laptopSeconds()-laptop), "% of a core", figure.NoTarget)
	figure.Value(b, "CPU of all on the login node for them",
		percent(coreSeconds(chain.Proc()+"/[0-9]*")-login), "% of a core", 2)
	var megabytes float64
	for _, process := range processes {
		_, proportional := memoryOf(process)
		megabytes += proportional
	}
	figure.Value(b, "their memory", megabytes, "MB", figure.NoTarget)
	figure.Value(b, "their logins", float64(chain.Logins()), "logins", 1)
	perInterval := float64(after-before) / float64(b.N)
	figure.Value(b, "their status queries in a poll interval", perInterval, "queries", figure.NoTarget)
	require.Len(b, l.Holders(), 1)
}
