//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

type byteCounter int64

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

// cpuToPrint runs a command into a pipe, and returns its CPU time in milliseconds, and how much it has printed.
func cpuToPrint(b *testing.B, cmd *exec.Cmd) (milliseconds float64, printed byteCounter) {
	cmd.Stdout, cmd.Stderr = &printed, os.Stderr
	require.NoError(b, cmd.Run())
	return 1000 * (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), printed
}

func BenchmarkOutputOfALargeFile(b *testing.B) {
	h := st.NewHome(b)
	b.Cleanup(func() { _ = os.Remove(h.Path("large")) })
	require.Zero(b, h.Run("submit", "--id", "large", "--stdout", "large", "seq", "12000000").Code)
	require.Zero(b, h.Run("wait", "large").Code)
	var theirs, ours []float64
	for b.Loop() {
		cat, size := cpuToPrint(b, exec.Command("cat", h.Path("large")))
		logs, printed := cpuToPrint(b, h.Command("logs", "large"))
		require.Equal(b, size, printed)
		theirs, ours = append(theirs, cat), append(ours, logs)
	}
	figure.Ratio(b, "CPU of `logs` for 97 MB", figure.Median(ours), "ms", "`cat`", figure.Median(theirs), 10)
}

// Each figure adds up the command, its login's holder, and all on the login node, with sshd.
func BenchmarkOutputOverSSH(b *testing.B) {
	const size = 1_000_000_000
	l := remotetest.NewLaptop(b, sshtest.Start(b, sshtest.Options{}))
	b.Cleanup(func() { _ = os.Remove(filepath.Join(l.Chain.Home, "large")) })
	id := l.Submit(remotetest.Shell(fmt.Sprint("seq 200000000 | head -c ", size), M{"stdout": "large"})).ID
	require.Equal(b, "completed", l.Wait(id).State)
	holder := fmt.Sprint("/proc/", l.Holders()[0])
	others := func() float64 { return coreSeconds(holder) + coreSeconds(l.Chain.Proc()+"/[0-9]*") }
	seconds := func(args ...string) (float64, byteCounter) {
		before := others()
		milliseconds, printed := cpuToPrint(b, l.Command(args...))
		return milliseconds/1000 + others() - before, printed
	}
	var theirs, ours []float64
	for b.Loop() {
		fetch, _ := seconds("fetch", id, "large")
		require.NoError(b, os.Remove(l.Path("large")))
		logs, printed := seconds("logs", "-f", id)
		require.EqualValues(b, size, printed)
		theirs, ours = append(theirs, fetch), append(ours, logs)
	}
	figure.Ratio(b, "CPU to follow 1 GB over SSH", figure.Median(ours), "s", "`fetch`", figure.Median(theirs), 2)
}
