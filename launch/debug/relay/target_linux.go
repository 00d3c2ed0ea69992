package relay

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"slipway/launch/debug/internal/proc"
)

// resolveProgram finds the process that is meant, since a job's rank may be a script that has started the program.
func (t Target) resolveProgram() Target {
	if t.Wrapped.Program != "" {
		t.PID = t.belowWrapper()
	}
	meant := func(pid int) bool { return filepath.Base(executable(pid)) == filepath.Base(t.Program) }
	if t.Program == "" {
		meant = isUsers
	}
	family := []int{t.PID}
	if !meant(t.PID) {
		family = descendants(t.PID)
	}
	if i := slices.IndexFunc(family, meant); i >= 0 {
		t.PID = family[i]
		// A name will do, since an adopted job's folder is not known.
		if _, err := os.Stat(t.Program); err != nil {
			t.Program = ""
		}
	}
	return t
}

// belowWrapper returns the innermost process whose command line ends in the program's, but not a fork of that.
func (t Target) belowWrapper() int {
	family := append([]int{t.PID}, descendants(t.PID)...)
	for _, pid := range slices.Backward(family) {
		line := proc.CommandLine(pid)
		if t.Wrapped.EndsInProgram(line) && (pid == t.PID || line != proc.CommandLine(proc.ReadStat(pid).Parent)) {
			return pid
		}
	}
	// The program is a script that has become another. A runtime's helpers have process groups of their own.
	group, _ := syscall.Getpgid(t.PID)
	for _, pid := range slices.Backward(family) {
		if own, _ := syscall.Getpgid(pid); own == group && isUsers(pid) {
			return pid
		}
	}
	return t.PID
}

// executable is empty for a process that has ended.
func executable(pid int) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return strings.TrimSuffix(path, " (deleted)")
}

// isUsers tells a program from the system's shells and tools. An interpreter counts once it has MPI.
func isUsers(pid int) bool {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	isSystemTool := slices.Contains([]string{".", "/bin", "/usr/bin"}, filepath.Dir(executable(pid)))
	return !isSystemTool || bytes.Contains(maps, []byte("/libmpi"))
}

// descendants returns the nearest first.
func descendants(pid int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		var child int
		if _, err := fmt.Sscanf(entry.Name(), "%d", &child); err == nil {
			parent := proc.ReadStat(child).Parent
			children[parent] = append(children[parent], child)
		}
	}
	found := children[pid]
	for i := 0; i < len(found); i++ {
		delete(children, pid)
		pid = found[i]
		found = append(found, children[pid]...)
	}
	return found
}
