//go:build unix

package sshtest

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func leadGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// startOnTerminal returns a terminal that does not block, since only such a one can be closed while it is read.
func startOnTerminal(cmd *exec.Cmd) (*os.File, error) {
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		return nil, err
	}
	defer master.Close()
	descriptor, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = syscall.SetNonblock(descriptor, true)
	return os.NewFile(uintptr(descriptor), "terminal"), err
}

func resizeTerminal(terminal *os.File, rows, columns uint16) error {
	control, err := terminal.SyscallConn()
	if err != nil {
		return err
	}
	errClosed := control.Control(func(descriptor uintptr) {
		err = unix.IoctlSetWinsize(int(descriptor), unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns})
	})
	return errors.Join(errClosed, err)
}
