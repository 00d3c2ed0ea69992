//go:build unix

package host

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

type terminal struct {
	*os.File
	process *os.Process
	exited  chan struct{}
}

func (l *local) Terminal(ctx context.Context, command Command) (Terminal, error) {
	if l.Getenv("TERM") == "" {
		command.Env = append(command.Env, "TERM=xterm")
	}
	cmd, err := l.prepare(context.WithoutCancel(ctx), command)
	if err != nil {
		return nil, err
	}
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		return nil, err
	}
	defer master.Close()
	// Only a descriptor that does not block can have a deadline, or be closed while it is read.
	descriptor, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = syscall.SetNonblock(descriptor, true)
	}
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	t := &terminal{File: os.NewFile(uintptr(descriptor), "terminal"), process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		// A process that the command left behind may keep the terminal open.
		_ = t.SetReadDeadline(time.Now().Add(2 * time.Second))
		close(t.exited)
	}()
	return t, nil
}

// Read ends with EOF where Linux says EIO.
func (t *terminal) Read(data []byte) (int, error) {
	n, err := t.File.Read(data)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

func (t *terminal) Write(data []byte) (int, error) {
	// A program that reads nothing must not hold up the request for ever.
	_ = t.SetWriteDeadline(time.Now().Add(10 * time.Second))
	return t.File.Write(data)
}

func (t *terminal) Resize(rows, columns int) error {
	control, err := t.SyscallConn()
	if err != nil {
		return err
	}
	size := &unix.Winsize{Row: uint16(rows), Col: uint16(columns)}
	errClosed := control.Control(func(descriptor uintptr) {
		err = unix.IoctlSetWinsize(int(descriptor), unix.TIOCSWINSZ, size)
	})
	return errors.Join(errClosed, err)
}

// Close hangs up the terminal. A command that goes on gets SIGTERM, and then SIGKILL.
func (t *terminal) Close() error {
	err := t.File.Close()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL} {
		if t.process.Signal(syscall.Signal(0)) != nil {
			break
		}
		_ = syscall.Kill(-t.process.Pid, signal)
		select {
		case <-t.exited:
		case <-time.After(2 * time.Second):
		}
	}
	return err
}
