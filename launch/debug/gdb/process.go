package gdb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"slipway/launch/debug/internal/proc"
)

// process is the one under gdb, as the kernel sees it.
type process struct {
	pid    int
	handle *os.Process
	// suspended is for one that was stopped before gdb came, and has not been made to run since.
	suspended atomic.Bool
}

func findProcess(pid int) *process {
	// On Unix this never fails.
	handle, _ := os.FindProcess(pid)
	return &process{pid: pid, handle: handle}
}

// interrupt sends SIGSTOP, which gdb keeps from the program. gdb's own interrupt is a SIGINT,
// which a program can block or take with sigwait.
func (p *process) interrupt() {
	p.suspended.Store(false)
	_ = p.handle.Signal(sigstop)
}

// release lets a process run that gdb has left. gdb stops threads with SIGSTOP too, and on a busy
// node takes an interrupt for one of its own. The one left over would stop the process for good.
func (p *process) release() {
	if !p.suspended.Load() {
		_ = p.handle.Signal(sigcont)
	}
}

func (p *process) kill() { _ = p.handle.Kill() }

// interruptPending also finds the SIGSTOP that gdb has left with a thread, having taken an interrupt for it.
func (p *process) interruptPending() bool {
	pendingFor := func(thread string) bool { return holds(proc.Field(thread, "SigPnd"), sigstop) }
	return p.pending(sigstop) || slices.ContainsFunc(p.threads(), pendingFor)
}

// dying reports whether a SIGKILL has taken the process from under gdb.
func (p *process) dying() bool {
	return p.pending(syscall.SIGKILL) || errors.Is(p.handle.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

func (p *process) pending(signal syscall.Signal) bool {
	return holds(proc.Field(procPath(p.pid, "status"), "ShdPnd"), signal)
}

func holds(mask string, signal syscall.Signal) bool {
	signals, _ := strconv.ParseUint(mask, 16, 64)
	return signals&(1<<(signal-1)) != 0
}

// threads returns their status files.
func (p *process) threads() []string {
	files, _ := filepath.Glob(procPath(p.pid, "task/*/status"))
	return files
}

// runs reports whether any thread is out of gdb's hold.
func (p *process) runs() bool { return strings.ContainsAny(proc.ThreadStates(p.pid), "RSD") }

func procPath(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// whyNoAttach explains a refusal of ptrace, which has one error number for many causes.
func whyNoAttach(pid int, refusal error) error {
	path := procPath(pid, "status")
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	yama := strings.TrimSpace(string(scope))
	var why string
	state, tracer, owner := proc.Field(path, "State"), proc.Field(path, "TracerPid"), proc.Field(path, "Uid")
	switch {
	case state == "" || state == "Z":
		why = "it has ended, or is on another node"
	case tracer != "0":
		why = "process " + tracer + " is tracing it already; detach that debugger first"
	case os.Getuid() != 0 && owner != strconv.Itoa(os.Getuid()):
		why = "it belongs to another user (uid " + owner + "); attach as that user"
	case yama != "" && yama != "0":
		why = "kernel.yama.ptrace_scope is " + yama + " on this node; launch the program under the debugger, " +
			"have it call prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY), or ask an administrator to set that to 0"
	default:
		return fmt.Errorf("cannot attach to process %d: %w (a container needs the capability SYS_PTRACE, "+
			"and a setuid program cannot be traced)", pid, refusal)
	}
	return fmt.Errorf("cannot attach to process %d: %s", pid, why)
}
