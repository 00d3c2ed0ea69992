//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

func middle(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func millisecondsOf(work func()) float64 {
	start := time.Now()
	work()
	return float64(time.Since(start)) / float64(time.Millisecond)
}

// firstReply returns the milliseconds from start to the reply, and the peak memory in MB by then.
func firstReply(h *st.Home, request string) (elapsed, megabytes float64) {
	cmd := h.Command("serve")
	stdin, err := cmd.StdinPipe()
	require.NoError(h.T, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(h.T, err)
	var reply string
	elapsed = millisecondsOf(func() {
		require.NoError(h.T, cmd.Start())
		_, _ = io.WriteString(stdin, request)
		for lines := bufio.NewReader(stdout); err == nil && !strings.Contains(reply, `"id":1,`); {
			reply, err = lines.ReadString('\n')
		}
	})
	require.Contains(h.T, reply, `"result"`)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	require.NoError(h.T, err)
	kilobytes, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(h.T, stdin.Close())
	require.NoError(h.T, cmd.Wait())
	return elapsed, kilobytes / 1024
}

// withFinishedJobs copies the files of one real job.
func withFinishedJobs(b *testing.B, count int) *st.Home {
	h := st.NewHome(b)
	require.Zero(b, h.Run("run", "--id", "model", "true").Code)
	record, err := os.ReadFile(recordPath(h, "model"))
	require.NoError(b, err)
	for n := range count {
		id := fmt.Sprint("old", n)
		h.Write(recordPath(h, id), strings.ReplaceAll(string(record), "model", id))
		require.NoError(b, os.Mkdir(filepath.Join(h.State, "jobs", id), 0o700))
	}
	// This files them in the index.
	require.Contains(b, h.Run("jobs").Stdout, "old")
	return h
}

func BenchmarkFirstReply(b *testing.B) {
	fresh, used := st.NewHome(b), withFinishedJobs(b, 10_000)
	empty := st.Build(b, "empty", "go", "build", "-o", "OUT", fresh.Write("empty.go", "package main\n\nfunc main() {}\n"))
	for name, request := range map[string]string{"initialize": line(1, "initialize", nil), "run": line(1, "job/run", M{"launch": M{"program": "true"}})} {
		b.Run(name, func(b *testing.B) {
			var baseline, times, timesUsed, peaks []float64
			for b.Loop() {
				for range 20 {
					baseline = append(baseline, millisecondsOf(func() { require.NoError(b, exec.Command(empty).Run()) }))
					elapsed, _ := firstReply(fresh, request)
					elapsedUsed, peak := firstReply(used, request)
					times, timesUsed, peaks = append(times, elapsed), append(timesUsed, elapsedUsed), append(peaks, peak)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(middle(baseline), "empty-ms")
			b.ReportMetric(middle(times), "reply-ms")
			b.ReportMetric(middle(times)/middle(baseline), "x-empty")
			b.ReportMetric(middle(timesUsed)/middle(times), "x-with-10000-jobs")
			b.ReportMetric(slices.Max(peaks), "peak-MB")
		})
	}
}

// Each time includes the start of the service, and ends when all jobs are known to be completed.
func BenchmarkTrivialJobs(b *testing.B) {
	const jobs = 200
	launch := M{"launch": M{"program": "/bin/true"}}
	for name, submit := range map[string]func(*st.Client) (waits []int){
		"piped": func(c *st.Client) (waits []int) {
			for range jobs {
				waits = append(waits, c.Send("job/run", launch))
			}
			return waits
		},
		"oneByOne": func(c *st.Client) (waits []int) {
			for range jobs {
				waits = append(waits, c.Send("job/wait", M{"id": c.Do("job/submit", launch).ID}))
			}
			return waits
		},
	} {
		b.Run(name, func(b *testing.B) {
			var loops, times, ratios []float64
			for b.Loop() {
				loop := millisecondsOf(func() {
					require.NoError(b, exec.Command("bash", "-c", fmt.Sprintf("for i in {1..%d}; do /bin/true; done", jobs)).Run())
				})
				h := st.NewHome(b)
				var c *st.Client
				elapsed := millisecondsOf(func() {
					c = h.Serve()
					for _, wait := range submit(c) {
						require.Contains(b, string(c.Reply(wait).Result), `"state":"completed"`)
					}
				})
				c.Close()
				loops, times, ratios = append(loops, loop), append(times, elapsed), append(ratios, elapsed/loop)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(middle(loops), "loop-ms")
			b.ReportMetric(middle(times), "slipway-ms")
			b.ReportMetric(middle(ratios), "x-loop")
		})
	}
}
