//go:build linux

package cli

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/filelock"
)

// asShellsJob gives a command a process group of its own, as an interactive shell does, and TSTP the given action.
func asShellsJob(action string) []string {
	return []string{"perl", "-e", "setpgrp; $SIG{TSTP} = shift; exec @ARGV", action}
}

func TestCtrlZStopsNoProcessThatNobodyCouldResume(t *testing.T) {
	for name, prefix := range map[string][]string{
		"without a shell":               {"setsid"},
		"within a command substitution": asShellsJob("IGNORE"),
	} {
		t.Run(name, func(t *testing.T) {
			h := st.ParallelHome(t)
			h.Prefix = prefix
			c := h.Serve()
			st.Completes(c, st.Shell("true"))
			require.NoError(t, c.Process.Process.Signal(syscall.SIGTSTP))
			st.Completes(c, st.Shell("true"))
		})
	}
}

func TestCtrlZLeavesNoRecordLocked(t *testing.T) {
	h := st.ParallelHome(t)
	h.Prefix = asShellsJob("DEFAULT")
	c := h.Serve()
	held := c.Submit(st.Shell("true", st.M{"hold": true}))
	process, locks := c.Process.Process, filelock.In(filepath.Join(c.State, "locks"))
	defer func() { _ = process.Signal(syscall.SIGCONT) }()
	for range 10 {
		// These keep the service busy with its records.
		var runs []int
		for range 4 {
			runs = append(runs, c.Send("job/run", st.M{"launch": st.Shell("true")}))
		}
		c.Do("job/get", st.M{"id": held.ID})
		require.NoError(t, process.Signal(syscall.SIGTSTP))
		st.Until(t, "the process to stop", func() bool { return st.ProcessState(fmt.Sprint(process.Pid)) == "T" })
		files, _ := filepath.Glob(filepath.Join(c.State, "locks", "[0-9]*"))
		require.NotEmpty(t, files)
		// A child that is just being started has a copy of each open lock.
		st.Until(t, "all locks to be free", func() bool {
			for _, file := range files {
				if locks.Held(filepath.Base(file)) {
					return false
				}
			}
			return true
		})
		require.NoError(t, process.Signal(syscall.SIGCONT))
		for _, run := range runs {
			assert.Contains(t, string(c.Reply(run).Result), `"state":"completed"`)
		}
	}
}
