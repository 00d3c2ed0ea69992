package slipwaytest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Holders returns the ids of the processes that hold this home's logins.
func (h *Home) Holders() (pids []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if strings.HasSuffix(ReadFile(process+"/cmdline"), "\x00hold-login\x00") && h.Started(process) {
			pid, _ := strconv.Atoi(filepath.Base(process))
			pids = append(pids, pid)
		}
	}
	return pids
}

// SignalHolders sends a signal that ends them to the processes that hold this home's logins, and waits for their end.
func (h *Home) SignalHolders(signal syscall.Signal) {
	pids := h.Holders()
	for _, pid := range pids {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Signal(signal)
		}
	}
	Until(h.T, "the end of the logins' holders", func() bool {
		return !slices.ContainsFunc(h.Holders(), func(pid int) bool { return slices.Contains(pids, pid) })
	})
}

// endLogins ends the logins that are kept.
func (h *Home) endLogins() {
	if cards, _ := filepath.Glob(filepath.Join(h.State, "logins", "*.json")); len(cards) > 0 {
		h.SignalHolders(syscall.SIGTERM)
	}
}
