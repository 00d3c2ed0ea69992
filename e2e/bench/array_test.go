//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	st "slipway/e2e/internal/slipwaytest"
)

func BenchmarkArrayLogs(b *testing.B) {
	h := st.NewHome(b)
	times := map[int][]float64{100: nil, 1000: nil}
	for tasks := range times {
		require.Zero(b, h.Run("run", "--id", fmt.Sprint("a", tasks), "--array", fmt.Sprint("1-", tasks), "echo").Code)
	}
	for b.Loop() {
		for tasks := range times {
			milliseconds, printed := cpuToPrint(b, h.Command("logs", fmt.Sprint("a", tasks)))
			require.EqualValues(b, tasks, printed)
			times[tasks] = append(times[tasks], milliseconds)
		}
	}
	figure.Ratio(b, "CPU of `logs` for 1,000 tasks", figure.Median(times[1000]), "ms",
		"100 tasks", figure.Median(times[100]), 12)
}

// Each task prints the time. The tasks take minutes, so there is one round.
func BenchmarkArrayRun(b *testing.B) {
	const tasks = 10_000
	var delays []float64
	var seconds float64
	for b.Loop() {
		if delays != nil {
			continue
		}
		cmd := st.NewHome(b).Command("run", "--array", fmt.Sprint("1-", tasks), "--", "date", "+%s%N")
		stdout, err := cmd.StdoutPipe()
		require.NoError(b, err)
		require.NoError(b, cmd.Start())
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			nanoseconds, err := strconv.ParseInt(lines.Text(), 10, 64)
			require.NoError(b, err)
			delays = append(delays, time.Since(time.Unix(0, nanoseconds)).Seconds())
		}
		seconds = ownSeconds(fmt.Sprint("/proc/", cmd.Process.Pid))
		require.NoError(b, cmd.Wait())
		require.Len(b, delays, tasks)
	}
	figure.Value(b, "the longest delay of a line in `run` of 10,000 tasks", slices.Max(delays), "s", 2)
	figure.Value(b, "Slipway's CPU time for each of those tasks", 1000*seconds/tasks, "ms", figure.NoTarget)
}

// One service submits the array on hold, and a new one cancels it.
func BenchmarkArrayMemory(b *testing.B) {
	const tasks = 100_000
	var submits, cancels []float64
	for b.Loop() {
		h := st.NewHome(b)
		c := h.Serve()
		id := c.Submit(M{"program": "true", "array": fmt.Sprint("1-", tasks), "hold": true}).ID
		submits = append(submits, figure.PeakMB(b, c.Process.Process.Pid))
		c.Close()

		c = h.Serve()
		c.Do("job/cancel", M{"id": id})
		require.Equal(b, map[string]int{"cancelled": tasks}, c.Wait(id).Tasks)
		cancels = append(cancels, figure.PeakMB(b, c.Process.Process.Pid))
		c.Close()
	}
	figure.Value(b, "memory to submit 100,000 tasks", slices.Max(submits), "MB", 150)
	figure.Value(b, "memory to cancel them", slices.Max(cancels), "MB", 150)
}
