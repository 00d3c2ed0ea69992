package relay

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"slipway/launch/debug/gdb"
)

// child is a program that a shared gdb attaches to. The relay is its parent, so it has all that the launcher has
// given to this rank: its descriptors, limits, cores and cgroup.
type child struct {
	process *os.Process
	// exit is set if it has ended before its first instruction.
	exit *gdb.Exit
}

// spawn starts the program, and returns its pid once it has stopped at its first instruction. The process sharer and
// its descendants may attach to it.
func (p *program) spawn(sharer int) (int, error) {
	// Only the thread that has forked is the tracer.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	argv := []string{ownProgram(), "relay", "hold", descriptor(p.startFile), strconv.Itoa(sharer)}
	attributes := &syscall.ProcAttr{Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true}}
	var pid int
	err := withSignalsBlocked(func() (err error) {
		pid, err = syscall.ForkExec(argv[0], argv, attributes)
		return err
	})
	if err != nil {
		return 0, err
	}
	// On Unix this never fails.
	process, _ := os.FindProcess(pid)
	p.child.Store(&child{process: process})
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case !status.Stopped():
			exit := exitOf(status)
			p.child.Store(&child{process: process, exit: &exit})
			return 0, fmt.Errorf("it has ended with %s; the job's stderr may say why", describeExit(exit))
		case status.StopSignal() == syscall.SIGTRAP:
			return pid, detachStopped(pid)
		default:
			_ = syscall.PtraceCont(pid, int(status.StopSignal()))
		}
	}
}

func detachStopped(pid int) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(pid), 0, uintptr(unix.SIGSTOP), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// holdProgram is execProgram for spawn.
func holdProgram(startDescriptor, sharer string) error {
	tracer, err := strconv.Atoi(sharer)
	if err != nil {
		return err
	}
	// This fails where there is no Yama, which otherwise lets only an ancestor attach.
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(tracer), 0, 0, 0)
	// As under a gdb of its own, the program has the same addresses in each rank and each run, where that is allowed.
	const query, noRandomAddresses = 0xffffffff, 0x40000
	if persona, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, query, 0, 0); errno == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, persona|noRandomAddresses, 0, 0)
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_PTRACE, unix.PTRACE_TRACEME, 0, 0); errno != 0 {
		return fmt.Errorf("cannot trace the program: %w", errno)
	}
	return execProgram(startDescriptor)
}

// endChild kills a program that has been spawned, which would outlive a gdb that has died, and collects it.
func (p *program) endChild() {
	c := p.child.Load()
	if c == nil || c.exit != nil {
		return
	}
	_ = c.process.Kill()
	collected := make(chan struct{})
	go func() {
		defer close(collected)
		_, _ = c.process.Wait()
	}()
	select {
	case <-collected:
	case <-time.After(killTimeout):
	}
}

// awaitFree lets a program run that has been spawned, if gdb has never taken it, and waits for its end.
func (c *child) awaitFree(taken bool) (gdb.Exit, error) {
	if c.exit != nil {
		return *c.exit, nil
	}
	if !taken {
		_ = c.process.Signal(syscall.SIGCONT)
	}
	state, err := c.process.Wait()
	if err != nil {
		return gdb.Exit{}, err
	}
	return exitOf(state.Sys().(syscall.WaitStatus)), nil
}
