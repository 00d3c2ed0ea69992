//go:build unix

package sshlink

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"slipway/resourcemgr/jobscript"
)

const (
	// A master outlives its network, as after a laptop's sleep, and then answers nothing.
	masterTimeout = 10 * time.Second
	// probeTimeout is for the start-up files of the shell that a ping starts.
	probeTimeout = 2 * time.Minute
)

// master is a carrier through the user's ControlMaster, whose end would also be that of the user's other SSH work.
//
// It asks for each session as ssh does, as a "passenger" that hands the master its descriptors. The master then speaks
// to the server itself, and cleans up after a passenger that is killed. In proxy mode, which x/crypto offers, no client
// can keep a master safe. By OpenSSH's channels.c, the master:
//   - exits if a client leaves while a request for a channel is unanswered, since it closes a channel that has no id;
//   - goes on using the freed memory of a client that it has failed to write to;
//   - before 9.9, can mistake the channel that a client closes for that of a passenger, such as the user's own shell.
type master struct {
	// ctx ends with the link, and all passengers with it.
	ctx  context.Context
	path string
	// pid tells this master from one that takes its place, which may lead to another login node.
	pid int
	// socket carries no session. It keeps ControlPersist from running out, and ends with the master.
	socket *masterSocket
	// stream stands for socket in the link. What any passenger receives counts as its traffic.
	stream *stream
	// alive gets the replies on socket, for whoever holds checking.
	alive    chan struct{}
	checking sync.Mutex
	// probe is the session of the last ping.
	probe atomic.Pointer[passenger]
}

// joinMaster returns nil unless the hop has a ControlMaster that still reaches its server.
func (d *Dialer) joinMaster(ctx context.Context, h *hop) *connection {
	if h.get("controlpath") == "" {
		return nil
	}
	ctx, leave := context.WithCancel(ctx)
	timeout := time.AfterFunc(cmp.Or(d.masterTimeoutInTests, min(h.connectTimeout(), masterTimeout)), leave)
	socket, pid, err := dialMaster(ctx, h.get("controlpath"))
	if err != nil {
		timeout.Stop()
		leave()
		return nil
	}
	m := &master{
		ctx:    ctx,
		path:   h.get("controlpath"),
		pid:    pid,
		socket: socket,
		stream: &stream{Conn: socket},
		alive:  make(chan struct{}, 1),
	}
	err = m.ping()
	if inTime := timeout.Stop(); !inTime || err != nil {
		leave()
		return nil
	}
	return &connection{hop: h, stream: m.stream, carrier: m, shared: true}
}

func (m *master) wait() error {
	for {
		if _, err := m.socket.receive(); err != nil {
			return m.stream.note(err)
		}
		select {
		case m.alive <- struct{}{}:
		default:
		}
	}
}

// isAlive reports whether the master itself still answers.
func (m *master) isAlive() bool {
	m.checking.Lock()
	defer m.checking.Unlock()
	if m.socket.send(ssh.Marshal(muxMessage{Type: muxAliveCheck})) != nil {
		return false
	}
	select {
	case <-m.alive:
		return true
	case <-m.ctx.Done():
		return false
	}
}

// ping opens a session, since a master passes no keepalive on. A session must have a command, and the shell that runs
// it may start an agent. The command is one that cannot fail to start: a master whose own session has ended would take
// that failure for its own, and exit.
func (m *master) ping() error {
	line := jobscript.BecomeSh("exit")
	probe, err := m.startPassenger(Command{Line: line, Stderr: io.Discard})
	if isRefusal(err) {
		return nil
	}
	if err != nil {
		return err
	}
	m.probe.Store(probe)
	// A start-up file may replace the shell with one that takes its command from the input.
	_, _ = io.WriteString(probe.stdin, line+"\n")
	_ = probe.stdin.Close()
	go func() {
		defer time.AfterFunc(probeTimeout, func() { _ = probe.Close() }).Stop()
		_, _ = io.Copy(io.Discard, probe.stdout)
		<-probe.ended
		_ = probe.Close()
	}()
	return nil
}

func (m *master) start(command Command) (Session, error) {
	probe := m.probe.Load()
	p, err := m.startPassenger(command)
	if isRefusal(err) && !probe.hasEnded() {
		// The ping may have taken the server's last session.
		<-probe.ended
		p, err = m.startPassenger(command)
	}
	if errors.Is(err, errDenied) {
		return nil, &startError{err}
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (m *master) startPassenger(command Command) (*passenger, error) {
	request := newSessionRequest{
		Type:       muxNewSession,
		Terminal:   muxFlag(command.Terminal),
		Agent:      muxFlag(command.Agent != ""),
		EscapeChar: muxNoEscapeChar,
		Term:       terminalType,
		Command:    command.Line,
	}
	return m.board(m.ctx, ssh.Marshal(request), command.Terminal, command.Stderr)
}

// forward does what "ssh -W" does.
func (m *master) forward(ctx context.Context, host, port string) (net.Conn, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return nil, err
	}
	p, err := m.board(ctx, ssh.Marshal(forwardRequest{Type: muxForward, Host: host, Port: uint32(number)}), false, nil)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Writer
		io.Closer
		withoutAddress
	}{Reader: p.Stdout(), Writer: p.stdin, Closer: p}, nil
}

// dial makes a new connection to this same master, which closes when ctx ends.
func (m *master) dial(ctx context.Context) (*masterSocket, error) {
	socket, pid, err := dialMaster(ctx, m.path)
	if err != nil {
		return nil, errors.New("its ControlMaster has stopped")
	}
	if pid != m.pid {
		_ = socket.Close()
		return nil, errors.New("its ControlMaster has been replaced")
	}
	return socket, nil
}
