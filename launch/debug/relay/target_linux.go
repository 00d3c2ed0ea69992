package relay

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway/launch/debug/internal/proc"
)

// narrow finds the process that is meant, since a job's rank may be a script that has started the program.
func (o Opening) narrow() Opening {
	meant := func(pid int) bool { return filepath.Base(executable(pid)) == filepath.Base(o.Program) }
	if o.Program == "" {
		meant = isUsers
	}
	family := []int{o.PID}
	if !meant(o.PID) {
		family = descendants(o.PID)
	}
	if i := slices.IndexFunc(family, meant); i >= 0 {
		o.PID = family[i]
		// A name will do, since an adopted job's folder is not known.
		if _, err := os.Stat(o.Program); err != nil {
			o.Program = ""
		}
	}
	return o
}

// executable is empty for a process that has ended.
func executable(pid int) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return strings.TrimSuffix(path, " (deleted)")
}

// isUsers tells a program from the system's shells and tools. An interpreter counts once it has MPI.
func isUsers(pid int) bool {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	return !slices.Contains([]string{".", "/bin", "/usr/bin"}, filepath.Dir(executable(pid))) || bytes.Contains(maps, []byte("/libmpi"))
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
