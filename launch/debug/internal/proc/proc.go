// Package proc reads what Linux tells of a process in /proc. A process that is not there has zero values.
package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Stat is part of /proc/PID/stat.
type Stat struct {
	State  string
	Parent int
	// Started is in ticks since the node booted. It tells a process from a later one that has its pid.
	Started string
}

// ReadStat reads a process's Stat.
func ReadStat(pid int) Stat {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name before these fields is in brackets, and may hold anything.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) < 20 {
		return Stat{}
	}
	parent, _ := strconv.Atoi(fields[1])
	return Stat{State: fields[0], Parent: parent, Started: fields[19]}
}

// Ended is also true of a process that only waits for its parent.
func (s Stat) Ended() bool { return s.State == "" || s.State == "Z" }

// Environment returns the variables that a process's program was started with.
func Environment(pid int) map[string]string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	variables := map[string]string{}
	for assignment := range strings.SplitSeq(string(text), "\x00") {
		name, value, _ := strings.Cut(assignment, "=")
		variables[name] = value
	}
	return variables
}

// CommandLine returns a process's arguments, with a space after each.
func CommandLine(pid int) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.ReplaceAll(string(text), "\x00", " ")
}

// OpenFiles returns the paths of the files that a process has open.
func OpenFiles(pid int) (paths []string) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		if path, err := os.Readlink(link); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
