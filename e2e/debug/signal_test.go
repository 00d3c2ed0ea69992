//go:build linux

package debug

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// A launcher ends a rank by signalling its process group, which has the relay and the program.
func TestARankUnderGdbGetsItsLaunchersTermOnce(t *testing.T) {
	st.Need(t, "gdb", "gcc", "mpiexec.mpich")
	c := st.Serve(t)
	program := st.Build(t, "debugged-senders", "gcc", "-g", "-o", "OUT", debugtest.Source("senders.c"))
	id := c.Submit(M{
		"program":   program,
		"launcher":  "mpich",
		"resources": M{"ranks": 1},
		"debug":     M{"mode": "unattended"},
	}).ID
	c.Sees(id, "ready")
	pid := searchJob(c, id).Processes[0].PID
	debugger := parentPID(t, pid)
	relay := parentPID(t, debugger)

	// Signals that are pending together merge into one, so the relay gets its own first, and time to pass it on.
	require.NoError(t, syscall.Kill(relay, syscall.SIGTERM))
	st.Call[jobStacks](c, "debug/stacks", M{"id": id})
	require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))
	require.Equal(t, "completed 0", c.Wait(id).End())
	require.Equal(t, fmt.Sprintf("ready\nTERM from %d\n", os.Getpid()), c.Sees(id, "TERM"))
}

func parentPID(t *testing.T, pid int) int {
	t.Helper()
	match := regexp.MustCompile(`PPid:\s*(\d+)`).FindStringSubmatch(st.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	require.NotNil(t, match)
	parent, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return parent
}
