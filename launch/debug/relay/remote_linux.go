package relay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/channel"
)

// serveRemote starts the program under gdbserver when the first byte comes from a gdb.
func (r *rank) serveRemote() (gdb.Exit, error) {
	callers := make(chan *channel.Conn, 1)
	abandoned, leave := newLine(r.program.Place, func(stream *channel.Stream) {
		conn := channel.NewConn(stream, stream)
		if _, err := conn.Peek(1); err == nil {
			callers <- conn
		}
	}).attend(r.plan.Grace)
	defer leave()
	var served chan bool
	for {
		select {
		case <-abandoned:
			return gdb.Exit{Code: exitFailure}, nil
		case caught := <-r.signals:
			if ends(caught) {
				return gdb.Exit{Signal: int(caught.(syscall.Signal))}, nil
			}
			r.pass(caught)
		case conn := <-callers:
			if served != nil {
				_ = conn.Close()
				continue
			}
			// gdbserver joins the wrapper's words into a line for the shell.
			argv := slices.Concat(r.plan.Debugger, []string{"--wrapper", shellescape.QuoteCommand(r.program.wrapper()), "--", "stdio", r.program.Path})
			if r.tool, r.failure = startTool(argv, true); r.failure != nil {
				return gdb.Exit{}, r.failure
			}
			served = make(chan bool, 1)
			go func() { served <- r.join(conn) }()
		case detached := <-served:
			if detached {
				leave()
				return r.runFree()
			}
			return r.remoteExit()
		}
	}
}

// join connects a gdb and the gdbserver until either leaves, and reports whether the program runs on.
func (r *rank) join(conn *channel.Conn) (detached bool) {
	defer conn.Close()
	go func() {
		_, _ = io.Copy(r.tool.in, conn)
		r.tool.stop()
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := r.tool.out.Read(buffer)
		// After a detach gdbserver would wait for the program, and keep its exit code to itself.
		if detached = bytes.Contains(buffer[:n], []byte("$OK#")) && runsUntraced(r.program.pid()); detached {
			err = errors.Join(r.program.adopt(), r.tool.process.Kill(), io.EOF)
		}
		if _, _ = conn.Write(buffer[:n]); err != nil {
			return detached
		}
	}
}

func runsUntraced(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(status, []byte("\nTracerPid:\t0\n"))
}

// remoteExit reads how the program ended from what gdbserver has said, since its own exit code is 0.
func (r *rank) remoteExit() (exit gdb.Exit, err error) {
	r.tool.stop()
	for lines := bufio.NewScanner(strings.NewReader(r.tool.words.String())); lines.Scan(); {
		if _, err := fmt.Sscanf(lines.Text(), "Child exited with status %d", &exit.Code); err == nil {
			return exit, nil
		}
		if _, err := fmt.Sscanf(lines.Text(), "Child terminated with signal = 0x%x", &exit.Signal); err == nil {
			return exit, nil
		}
	}
	if r.program.pid() == 0 {
		return exit, r.tool.explain(errors.New("gdbserver could not start the program"))
	}
	// gdb has killed it, or has left, which makes gdbserver do so.
	return gdb.Exit{Signal: int(syscall.SIGKILL)}, nil
}
