package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Field returns the first word of a field of a status file, such as /proc/PID/status.
func Field(path, field string) string {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	if words := strings.Fields(rest); len(words) > 0 {
		return words[0]
	}
	return ""
}

// ThreadStates returns a letter for each thread of a process, such as R for running, or D for one that waits in the
// kernel where no signal reaches it.
func ThreadStates(pid int) (states string) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	for _, file := range files {
		states += Field(file, "State")
	}
	return states
}

// Killed reports whether a process has had a SIGKILL, or is gone.
func Killed(pid int) bool {
	const sigkill = 1 << (9 - 1)
	pending, err := strconv.ParseUint(Field(fmt.Sprintf("/proc/%d/status", pid), "ShdPnd"), 16, 64)
	return err != nil || pending&sigkill != 0
}
