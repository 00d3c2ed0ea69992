package slipwaytest

import (
	"os"
	"os/exec"
	"strings"
)

// ProcessState returns the first letter of what ps says, or "" for a process that has ended.
func ProcessState(pid string) string {
	output, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return strings.TrimPrefix((strings.TrimSpace(string(output)) + "Z")[:1], "Z")
}

// ReadFile returns the text of a file, which is empty if it is absent.
func ReadFile(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
