//go:build linux

package bench

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// debuggerCost holds, for each round, the debuggers' peak memory and their CPU time.
type debuggerCost struct{ megabytes, seconds []float64 }

// statFields returns the fields of a process's stat that follow its name. A process that has gone has none.
func statFields(process string) []string {
	stat := st.ReadFile(process + "/stat")
	return strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
}

// isDebugger reports whether a process is a gdb or a relay.
func isDebugger(process string) bool {
	command := st.ReadFile(process + "/cmdline")
	words := strings.Split(command, "\x00")
	if len(words) < 2 || (filepath.Base(words[0]) != "gdb" && words[1] != "relay") {
		return false
	}
	// Between vfork and exec, a child shows all of its parent's memory as its own.
	fields := statFields(process)
	return len(fields) > 1 && st.ReadFile("/proc/"+fields[1]+"/cmdline") != command
}

// ownSeconds returns the CPU time of a process, without that of its children, which may be ranks.
func ownSeconds(process string) float64 {
	fields := statFields(process)
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.ParseFloat(fields[11], 64)
	system, _ := strconv.ParseFloat(fields[12], 64)
	return (user + system) / 100
}

// measure watches a home's debuggers during some work. They may come and go meanwhile, so it looks every 10 ms.
func (c *debuggerCost) measure(h *st.Home, work func()) {
	var peak, total float64
	seconds := map[string]float64{}
	look := func() {
		var megabytes float64
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			if isDebugger(process) && h.Started(process) {
				_, proportional := memoryOf(process)
				megabytes += proportional
				seconds[process] = max(seconds[process], ownSeconds(process))
			}
		}
		peak = max(peak, megabytes)
	}
	worked, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		for {
			select {
			case <-worked:
				look()
				return
			case <-time.After(10 * time.Millisecond):
				look()
			}
		}
	}()
	func() {
		defer close(worked)
		work()
	}()
	<-watched
	for _, spent := range seconds {
		total += spent
	}
	c.megabytes, c.seconds = append(c.megabytes, peak), append(c.seconds, total)
}

func largeLaunch(b *testing.B, ranks int, args ...string) M {
	return M{
		"program":   debugtest.LargeProgram(b),
		"args":      append([]string{}, args...),
		"launcher":  "mpich",
		"resources": M{"ranks": ranks},
	}
}

// compareRanks reports what debuggers cost for 16 ranks, against 1. Each run must measure once.
func compareRanks(b *testing.B, what string, run func(c *st.Client, ranks int, into *debuggerCost)) {
	c := st.NewHome(b).Serve()
	var one, sixteen debuggerCost
	for b.Loop() {
		run(c, 1, &one)
		debugtest.UntilNoProcessIsLeft(c)
		run(c, 16, &sixteen)
		debugtest.UntilNoProcessIsLeft(c)
	}
	median := figure.Median
	figure.Ratio(b, fmt.Sprintf("debuggers' memory for 16 large ranks, %s", what), median(sixteen.megabytes), "MB",
		"1 rank", median(one.megabytes), 2)
	figure.Ratio(b, "their CPU time", median(sixteen.seconds), "s", "1 rank", median(one.seconds), 4)
}

func BenchmarkDebugLargeSession(b *testing.B) {
	compareRanks(b, "to a breakpoint", func(c *st.Client, ranks int, into *debuggerCost) {
		launch, adapter := largeLaunch(b, ranks), c.Adapter()
		defer adapter.Close()
		into.measure(c.Home, func() {
			debugtest.Begin(adapter, "launch", debugtest.Source("large.cpp"), launch).RunTo("first")
			allStopped(adapter)
		})
	})
}

// requireStacks expects a stack from each rank of a job.
func requireStacks(c *st.Client, id string) {
	stacks := st.Call[struct{ Warnings []string }](c, "debug/stacks", M{"id": id})
	require.Empty(c.T, stacks.Warnings)
}

func BenchmarkDebugLargeStacks(b *testing.B) {
	compareRanks(b, "in `stacks`", func(c *st.Client, ranks int, into *debuggerCost) {
		id := c.Submit(largeLaunch(b, ranks, "hang")).ID
		c.Sees(id, "the mass is")
		into.measure(c.Home, func() { requireStacks(c, id) })
		c.Do("job/cancel", M{"id": id})
		c.Wait(id)
	})
}

func BenchmarkDebugLargeUnattended(b *testing.B) {
	compareRanks(b, "`unattended` to a crash", func(c *st.Client, ranks int, into *debuggerCost) {
		launch := st.With(largeLaunch(b, ranks, "crash"), M{"debug": M{"mode": "unattended"}})
		var id string
		into.measure(c.Home, func() {
			id = c.Submit(launch).ID
			c.Wait(id)
		})
		requireStacks(c, id)
	})
}
