//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// memoryOf returns, in MB, the memory of a process: as resident, and with shared pages divided.
func memoryOf(process string) (resident, proportional float64) {
	for line := range strings.Lines(st.ReadFile(process + "/smaps_rollup")) {
		var name string
		var kilobytes float64
		_, _ = fmt.Sscan(line, &name, &kilobytes)
		switch name {
		case "Rss:":
			resident = kilobytes / 1000
		case "Pss:":
			proportional = kilobytes / 1000
		}
	}
	return resident, proportional
}

// footprint sums memoryOf over the processes that have a variable.
func footprint(variable string) (resident, proportional float64) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if strings.Contains(st.ReadFile(file), variable+"\x00") {
			itsResident, itsProportional := memoryOf(filepath.Dir(file))
			resident += itsResident
			proportional += itsProportional
		}
	}
	return resident, proportional
}

// cost holds seconds, and the two measures of footprint.
type cost struct{ seconds, resident, proportional []float64 }

func (c *cost) add(since time.Time, variable string) {
	seconds := time.Since(since).Seconds()
	resident, proportional := footprint(variable)
	c.seconds = append(c.seconds, seconds)
	c.resident = append(c.resident, resident)
	c.proportional = append(c.proportional, proportional)
}

func untilNone(b *testing.B, variable string) {
	st.Until(b, "the ranks' end", func() bool {
		resident, _ := footprint(variable)
		return resident == 0
	})
}

// bareDebuggers starts a gdb for each rank, which then waits.
func bareDebuggers(b *testing.B, mpi string, ranks int, into *cost) {
	variable := "BARE=" + b.TempDir()
	cmd := exec.Command("mpiexec."+mpi, "-n", fmt.Sprint(ranks), "gdb", "-nx", "-batch", "-ex", "set auto-solib-add off",
		"-ex", fmt.Sprint("break ranks.c:", debugtest.Line(b, debugtest.Source("ranks.c"), "first")), "-ex", "run",
		"-ex", "python import time; gdb.flush(); time.sleep(3600)", debugtest.Program(b, mpi, "ranks.c"))
	cmd.Env = append(os.Environ(), variable,
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1")
	output, err := cmd.StdoutPipe()
	require.NoError(b, err)
	start := time.Now()
	require.NoError(b, cmd.Start())
	for lines, stopped := bufio.NewScanner(output), 0; stopped < ranks; stopped += strings.Count(lines.Text(), "@first") {
		require.True(b, lines.Scan())
	}
	into.add(start, variable)
	require.NoError(b, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	untilNone(b, variable)
}

func allStopped(a *st.Adapter) {
	st.Event(a, "stopped", func(stop dap.StoppedEventBody) bool { return stop.AllThreadsStopped })
}

// The time runs from the start of slipway dap until every rank has stopped. The memory is that of all processes,
// ranks too.
func BenchmarkDebugFirstBreakpoint(b *testing.B) {
	for _, mpi := range []string{"mpich", "openmpi"} {
		b.Run(mpi, func(b *testing.B) {
			h := st.NewHome(b)
			variable := "XDG_STATE_HOME=" + filepath.Dir(h.State)
			session := func(ranks int, into *cost) {
				launch, start := debugtest.Launch(b, mpi, "ranks.c", ranks), time.Now()
				s := debugtest.Begin(h.Adapter(), "launch", debugtest.Source("ranks.c"), launch)
				s.RunTo("first")
				allStopped(s.Adapter)
				into.add(start, variable)
				s.Close()
				untilNone(b, variable)
			}
			// This puts the relay in place.
			session(2, &cost{})
			var bare, bare64, ours, ours64 cost
			for b.Loop() {
				bareDebuggers(b, mpi, 16, &bare)
				session(16, &ours)
				bareDebuggers(b, mpi, 64, &bare64)
				session(64, &ours64)
			}
			median := figure.Median
			figure.Ratio(b, "16 ranks reach a breakpoint, "+mpi, median(ours.seconds), "s",
				"16 bare gdbs", median(bare.seconds), 1.5)
			figure.Ratio(b, "their memory, with shared pages divided", median(ours.proportional), "MB",
				"16 bare gdbs", median(bare.proportional), 1.5)
			figure.Ratio(b, "their memory, as the sum of resident sizes", median(ours.resident), "MB",
				"16 bare gdbs", median(bare.resident), 1.5)
			figure.Ratio(b, "64 ranks reach a breakpoint, "+mpi, median(ours64.seconds), "s",
				"64 bare gdbs", median(bare64.seconds), 0.5)
			figure.Ratio(b, "the same", median(ours64.seconds), "s", "16 ranks", median(ours.seconds), 5)
			figure.Ratio(b, "their memory, with shared pages divided", median(ours64.proportional), "MB",
				"16 ranks", median(ours.proportional), 5)
		})
	}
}

// A step is what an editor does: next, and once all have stopped the threads, each rank's stack in turn, and one
// frame's variables.
func BenchmarkDebugStepOverASlowLink(b *testing.B) {
	for _, ranks := range []int{4, 16, 64} {
		b.Run(fmt.Sprint(ranks), func(b *testing.B) {
			l := remotetest.NewLaptop(b, sshtest.Start(b, sshtest.Options{Gateways: 2}))
			l.Put("count.c", `int main(void)
{
	volatile int n = 0;
	for (;;) {
		n++; /* @step */
		n--;
	}
}
`)
			s := debugtest.Begin(l.Open(), "launch", filepath.Join(l.Chain.Home, "count.c"), M{
				"manager": "forge", "program": "./count", "launcher": "mpich", "resources": M{"ranks": ranks},
				"build": M{"command": "cc -g -o count count.c"}, "debug": M{"instrument": false},
			})
			s.RunTo("step")
			allStopped(s.Adapter)
			s.BreakAt()
			times := map[time.Duration][]float64{}
			for b.Loop() {
				for _, roundTrip := range []time.Duration{0, slowLink} {
					l.Chain.Delay(roundTrip)
					times[roundTrip] = append(times[roundTrip], figure.Milliseconds(func() {
						s.Do("next", M{"threadId": 1})
						allStopped(s.Adapter)
						for _, thread := range s.Threads() {
							s.Stack(thread.Id)
						}
						s.Variables(s.Locals(s.Stack(1)[0]))
					}))
				}
			}
			figure.Value(b, fmt.Sprintf("a step of %d ranks over a slow link", ranks), roundTrips(times), "round trips", 2)
		})
	}
}
