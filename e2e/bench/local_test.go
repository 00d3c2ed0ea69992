//go:build linux

package bench

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	st "slipway/e2e/internal/slipwaytest"
)

// firstReply returns the milliseconds from start to the reply, and the peak memory in MB by then.
func firstReply(h *st.Home, request string) (elapsed, megabytes float64) {
	cmd := h.Command("serve")
	stdin, err := cmd.StdinPipe()
	require.NoError(h.T, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(h.T, err)
	var reply string
	elapsed = figure.Milliseconds(func() {
		require.NoError(h.T, cmd.Start())
		_, _ = io.WriteString(stdin, request)
		for lines := bufio.NewReader(stdout); err == nil && !strings.Contains(reply, `"id":1,`); {
			reply, err = lines.ReadString('\n')
		}
	})
	require.Contains(h.T, reply, `"result"`)
	megabytes = figure.PeakMB(h.T, cmd.Process.Pid)
	require.NoError(h.T, stdin.Close())
	require.NoError(h.T, cmd.Wait())
	return elapsed, megabytes
}

// withFinishedJobs copies the files of one real job.
func withFinishedJobs(b *testing.B, count int) *st.Home {
	h := st.NewHome(b)
	require.Zero(b, h.Run("run", "--id", "model", "true").Code)
	record, err := os.ReadFile(st.RecordPath(h, "model"))
	require.NoError(b, err)
	for n := range count {
		id := fmt.Sprint("old", n)
		h.Write(st.RecordPath(h, id), strings.ReplaceAll(string(record), "model", id))
		require.NoError(b, os.Mkdir(filepath.Join(h.State, "jobs", id), 0o700))
	}
	// This files them in the index.
	require.Contains(b, h.Run("jobs").Stdout, "old")
	return h
}

func BenchmarkFirstReply(b *testing.B) {
	fresh, used := st.NewHome(b), withFinishedJobs(b, 10_000)
	empty := st.Build(b, "empty", "go", "build", "-o", "OUT", fresh.Write("empty.go", "package main\n\nfunc main() {}\n"))
	for _, first := range []struct {
		what, request string
		target        float64
	}{
		{"start to first reply", st.RequestLine(1, "initialize", nil), 8},
		{
			"start to the end of a first job",
			st.RequestLine(1, "job/run", M{"launch": M{"program": "true"}}),
			figure.NoTarget,
		},
	} {
		b.Run(first.what, func(b *testing.B) {
			var baseline, times, timesUsed, peaks []float64
			for b.Loop() {
				for range 20 {
					baseline = append(baseline, figure.Milliseconds(func() {
						require.NoError(b, exec.Command(empty).Run())
					}))
					elapsed, _ := firstReply(fresh, first.request)
					elapsedUsed, peak := firstReply(used, first.request)
					times, timesUsed, peaks = append(times, elapsed), append(timesUsed, elapsedUsed), append(peaks, peak)
				}
			}
			figure.Ratio(b, first.what, figure.Median(times), "ms",
				"an empty Go program", figure.Median(baseline), first.target)
			figure.Ratio(b, first.what+", with 10,000 finished jobs", figure.Median(timesUsed), "ms",
				"with none", figure.Median(times), 2)
			figure.Value(b, first.what+": memory", slices.Max(peaks), "MB", 25)
		})
	}
}

// Each time includes the start of the service, and ends when all jobs are known to be completed.
func BenchmarkTrivialJobs(b *testing.B) {
	const jobs = 200
	launch := M{"launch": M{"program": "/bin/true"}}
	for _, way := range []struct {
		name   string
		submit func(*st.Client) (waits []int)
	}{
		{"piped", func(c *st.Client) (waits []int) {
			for range jobs {
				waits = append(waits, c.Send("job/run", launch))
			}
			return waits
		}},
		{"one by one", func(c *st.Client) (waits []int) {
			for range jobs {
				waits = append(waits, c.Send("job/wait", M{"id": c.Do("job/submit", launch).ID}))
			}
			return waits
		}},
	} {
		b.Run(way.name, func(b *testing.B) {
			var loops, times []float64
			for b.Loop() {
				loop := figure.Milliseconds(func() {
					code := fmt.Sprintf("for i in {1..%d}; do /bin/true; done", jobs)
					require.NoError(b, exec.Command("bash", "-c", code).Run())
				})
				h := st.NewHome(b)
				var c *st.Client
				elapsed := figure.Milliseconds(func() {
					c = h.Serve()
					for _, wait := range way.submit(c) {
						require.Contains(b, string(c.Reply(wait).Result), `"state":"completed"`)
					}
				})
				c.Close()
				loops, times = append(loops, loop), append(times, elapsed)
			}
			figure.Ratio(b, "200 trivial jobs, "+way.name, figure.Median(times), "ms",
				"a shell loop", figure.Median(loops), 5)
		})
	}
}
