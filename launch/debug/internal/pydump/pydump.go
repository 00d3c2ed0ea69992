// Package pydump gets the Python frames of a process from a tool that prints them as "py-spy dump --json" does.
package pydump

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/launch/debug/internal/proc"
)

// timeout bounds the tool's run, for which the process is stopped.
const timeout = time.Minute

// ErrNoTool is the error of a tool that is not installed.
var ErrNoTool = errors.New("is not found")

// Thread is one that the interpreter knows.
type Thread struct {
	// ID is the kernel's. It is 0 before Python 3.11, and may be that within a container.
	ID int `json:"os_thread_id"`
	// Frames has the innermost first.
	Frames []Frame `json:"frames"`
}

// Frame is one call. Its file is an absolute path, or a name such as <string>.
type Frame struct {
	Function string `json:"name"`
	File     string `json:"filename"`
	Line     int    `json:"line"`
}

// Take runs a tool's command with a pid as its last argument, and returns the threads, the oldest first.
func Take(command []string, pid int) ([]Thread, error) {
	cwd, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	tool, found := findTool(command[0], pid, cwd)
	if !found {
		return nil, fmt.Errorf("%s %w", command[0], ErrNoTool)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, tool, append(slices.Clone(command[1:]), strconv.Itoa(pid))...)
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		words := cmp.Or(strings.Join(strings.Fields(string(exit.Stderr)), " "), "it has said nothing")
		return nil, fmt.Errorf("%s has failed (%w): %.300s", tool, err, words)
	}
	if err != nil {
		return nil, err
	}
	threads, err := parse(output, cwd)
	if err != nil {
		return nil, fmt.Errorf("the output of %s cannot be read: %w", tool, err)
	}
	return threads, nil
}

// findTool looks in the process's own Python environment first, which a batch script may have activated, or which
// only the interpreter's path names.
func findTool(name string, pid int, cwd string) (path string, found bool) {
	var candidates []string
	if !strings.Contains(name, "/") {
		commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		interpreter, _, _ := strings.Cut(string(commandLine), "\x00")
		if strings.Contains(interpreter, "/") {
			candidates = append(candidates, filepath.Join(filepath.Dir(within(cwd, interpreter)), name))
		}
		for _, folder := range filepath.SplitList(proc.Environment(pid)["PATH"]) {
			if filepath.IsAbs(folder) {
				candidates = append(candidates, filepath.Join(folder, name))
			}
		}
	}
	for _, candidate := range append(candidates, name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	return "", false
}

func within(cwd, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cwd, path)
}

func parse(output []byte, cwd string) (threads []Thread, err error) {
	if err := json.Unmarshal(output, &threads); err != nil {
		return nil, err
	}
	for _, thread := range threads {
		for i, frame := range thread.Frames {
			// Before Python 3.9, a script has the path that it was started by.
			if !strings.HasPrefix(frame.File, "<") {
				thread.Frames[i].File = within(cwd, frame.File)
			}
		}
	}
	// The interpreter's list has the newest first.
	slices.Reverse(threads)
	return threads, nil
}
