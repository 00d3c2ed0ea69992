package relay

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/channel"
)

// serveRemote starts the program under gdbserver when the first byte comes from a gdb.
func (r *rank) serveRemote() (gdb.Exit, error) {
	callers := make(chan *channel.Conn, 1)
	abandoned, leave := newUplink(r.program.Place, func(stream *channel.Stream) {
		conn := channel.NewConn(stream, stream)
		if _, err := conn.Peek(1); err == nil {
			callers <- conn
		}
	}).keepInBackground(r.plan.Grace)
	defer leave()
	var served chan struct{}
	m := &remote{rank: r}
	for {
		select {
		case <-abandoned:
			return gdb.Exit{Code: exitFailure}, nil
		case caught := <-r.signals:
			if isTermination(caught) {
				return gdb.Exit{Signal: int(caught.(syscall.Signal))}, nil
			}
			r.forwardSignal(caught)
		case conn := <-callers:
			if served != nil {
				_ = conn.Close()
				continue
			}
			// gdbserver joins the wrapper's words into a line for the shell.
			wrapper := shellescape.QuoteCommand(r.program.execCommand())
			argv := slices.Concat(r.plan.Debugger, []string{"--wrapper", wrapper, "--", "stdio", r.program.Path})
			r.tool, r.failure = startTool(argv, true)
			if r.failure != nil {
				return gdb.Exit{}, r.failure
			}
			served = make(chan struct{})
			go func() {
				defer close(served)
				m.join(conn)
			}()
		case <-served:
			if exit, runsOn, err := m.outcome(); !runsOn {
				return exit, err
			}
			leave()
			return r.runFree()
		}
	}
}

// remote follows what a gdb and its gdbserver say about the program, since gdbserver's own exit code is always 0.
type remote struct {
	*rank
	mu   sync.Mutex
	exit *gdb.Exit
	// children counts the forked processes that gdbserver holds.
	children int
	// leaving is whether gdb waits for its detach to be confirmed.
	leaving, detached bool
}

// seeRequest acts on a packet from gdb.
func (m *remote) seeRequest(packet string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	pid := m.program.pid()
	switch {
	case packet == interrupt || packet == "vCtrlC":
		// gdbserver would signal the program's own process group, which it has left for the launcher's.
		if m.exit == nil {
			m.program.signal(syscall.SIGINT)
		}
	case packet == "k" || packet == fmt.Sprintf("vKill;%x", pid):
		m.exit = &gdb.Exit{Signal: int(syscall.SIGKILL)}
	case packet != "D" && packet != fmt.Sprintf("D;%x", pid):
		if strings.HasPrefix(packet, "D;") {
			m.children--
		}
	case m.children > 0:
		// gdb follows a child, and still needs its gdbserver.
		m.detached = m.program.adopt() == nil
	default:
		// gdbserver would wait for the program, and keep its exit code to itself. So that must not run yet.
		m.leaving = true
		m.program.signal(syscall.SIGSTOP)
	}
}

// seeReply acts on a packet from gdbserver.
func (m *remote) seeReply(packet string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	exit, pid, ended := readExit(packet)
	switch {
	case ended && (pid == 0 || pid == m.program.pid()):
		m.exit = &exit
	case ended:
		m.children--
	case strings.HasPrefix(packet, "T05fork:") || strings.HasPrefix(packet, "T05vfork:"):
		m.children++
	case m.leaving && packet == "OK":
		m.leaving, m.detached = false, true
		m.takeOver()
	case m.leaving && strings.HasPrefix(packet, "E"):
		m.leaving = false
		m.program.signal(syscall.SIGCONT)
	}
}

// takeOver becomes the parent of a program that gdbserver has let go. The program is woken
// first, because a stopped process whose parent ends may be sent SIGHUP.
func (m *remote) takeOver() {
	server := m.tool.process
	if m.program.adopt() == nil && server.Signal(syscall.SIGSTOP) == nil {
		const stoppedOrEnded = unix.WSTOPPED | unix.WEXITED | unix.WNOWAIT
		for errors.Is(unix.Waitid(unix.P_PID, server.Pid, &unix.Siginfo{}, stoppedOrEnded, nil), unix.EINTR) {
			continue
		}
	}
	m.program.signal(syscall.SIGCONT)
	_ = server.Kill()
}

// abandon ends a program whose gdb has left. While that runs, gdbserver would not notice.
func (m *remote) abandon() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.exit == nil && !m.leaving && !m.detached {
		m.program.signal(syscall.SIGKILL)
		_ = errors.Join(m.program.adopt(), m.tool.process.Kill())
	}
}

// join connects a gdb and the gdbserver until either leaves.
func (m *remote) join(conn *channel.Conn) {
	defer conn.Close()
	go func() {
		_, _ = io.Copy(m.tool.in, &packets{from: conn, see: m.seeRequest})
		m.abandon()
		m.tool.stop()
	}()
	answers := &packets{from: m.tool.out, see: m.seeReply}
	if _, err := io.Copy(conn, answers); err != nil {
		_, _ = io.Copy(io.Discard, answers)
	}
}

// outcome waits for gdbserver's end, and tells how the program has ended unless it runs on.
func (m *remote) outcome() (exit gdb.Exit, runsOn bool, err error) {
	m.tool.stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.exit != nil:
		return *m.exit, false, nil
	case m.program.pid() == 0:
		return exit, false, m.tool.explain(errors.New("gdbserver could not start the program"))
	case !m.detached:
		// This reaps one that has been adopted.
		_, _ = m.program.await()
	}
	// Unless gdb has detached, it has left, or gdbserver has died and the program with it.
	return gdb.Exit{Signal: int(syscall.SIGKILL)}, m.detached, nil
}
