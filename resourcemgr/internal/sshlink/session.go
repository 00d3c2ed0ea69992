package sshlink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"golang.org/x/crypto/ssh"

	"slipway/definitions/fault"
)

// A session's terminal is of this type and size at first.
const (
	terminalType                  = "xterm"
	terminalRows, terminalColumns = 24, 80
)

// Command is what a session runs.
type Command struct {
	// Line is for the account's shell.
	Line     string
	Terminal bool
	// Agent, if it is not empty, is what AgentToForward returned. The session may then use that agent.
	Agent string
	// Stderr may be nil. Nothing is written to it once Wait has returned.
	Stderr io.Writer
}

// Session is a command that runs on a link's host.
type Session interface {
	Stdin() io.WriteCloser
	Stdout() io.Reader
	// Wait returns once the server has ended the session. It fails if the server has not said how the command ended.
	// It must be called, once.
	Wait() (Exit, error)
	Resize(rows, columns int) error
	// Close closes the command's streams and hangs up its terminal, but sends it no signal.
	Close() error
}

// Exit is how a session's command has ended.
type Exit struct {
	// Code means nothing if a signal has killed the command.
	Code   int
	Killed bool
}

// carrier is a connection's means of reaching its server: a login of Slipway's own, or the user's ControlMaster.
//
// Where the server turns a request down, the error is an *ssh.OpenChannelError or a *startError.
// Any other says that the connection is broken.
type carrier interface {
	start(Command) (Session, error)
	// forward has the server connect to an address.
	forward(ctx context.Context, host, port string) (net.Conn, error)
	// ping waits for any answer from the server.
	ping() error
	// wait returns when the connection has ended.
	wait() error
}

// startError is for a session that could be opened, but has not got its terminal or its command.
type startError struct{ error }

func isRefusal(err error) bool {
	_, refused := errors.AsType[*ssh.OpenChannelError](err)
	return refused
}

// Start runs a command on the last hop. If the server refuses another session, the
// error is of kind fault.Limit, and the link lives on.
func (l *Link) Start(command Command) (Session, error) {
	if command.Stderr == nil {
		command.Stderr = io.Discard
	}
	session, err := l.last.start(command)
	if isRefusal(err) {
		return nil, fault.New(fault.Limit,
			"%s refuses another session: %w; close some, or ask the site about its MaxSessions", l.last.hop, err)
	}
	if _, opened := errors.AsType[*startError](err); opened && l.Err() == nil && !l.last.stream.broken.Load() {
		return nil, fault.New(fault.Unreachable, "%s did not start a shell: %w; see whether \"ssh -t %s id\" works",
			l.last.hop, err, l.last.hop.alias)
	}
	if err != nil {
		return nil, l.lost(l.last, err)
	}
	return session, nil
}

// Shared reports whether the link's sessions are in the user's ControlMaster, beside the user's own.
func (l *Link) Shared() bool { return l.last.shared }

// client is a carrier on a login of Slipway's own.
type client struct {
	*ssh.Client
	agents *agentLender
}

func (c client) wait() error { return c.Wait() }

func (c client) ping() error {
	_, _, err := c.SendRequest("keepalive@openssh.com", true, nil)
	return err
}

func (c client) forward(ctx context.Context, host, port string) (net.Conn, error) {
	return c.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
}

func (c client) start(command Command) (Session, error) {
	opened, err := c.NewSession()
	if err != nil {
		return nil, err
	}
	s := &clientSession{session: opened, endLoan: func() {}}
	// These fail only for a session that has started.
	s.stdin, _ = opened.StdinPipe()
	s.stdout, _ = opened.StdoutPipe()
	opened.Stderr = command.Stderr
	if command.Agent != "" {
		s.endLoan = c.agents.lend(command.Agent)
		// As with ssh, the command also runs where the server forwards no agent.
		_, _ = opened.SendRequest("auth-agent-req@openssh.com", false, nil)
	}
	if err := s.run(command); err != nil {
		_ = s.Close()
		return nil, &startError{err}
	}
	return s, nil
}

type clientSession struct {
	session *ssh.Session
	stdin   io.WriteCloser
	stdout  io.Reader
	// endLoan takes back the agent. It may be called more than once.
	endLoan func()
}

func (s *clientSession) run(command Command) error {
	if command.Terminal {
		if err := s.session.RequestPty(terminalType, terminalRows, terminalColumns, nil); err != nil {
			return fmt.Errorf("it gives no terminal: %w", err)
		}
	}
	return s.session.Start(command.Line)
}

func (s *clientSession) Stdin() io.WriteCloser          { return s.stdin }
func (s *clientSession) Stdout() io.Reader              { return s.stdout }
func (s *clientSession) Resize(rows, columns int) error { return s.session.WindowChange(rows, columns) }

func (s *clientSession) Wait() (Exit, error) {
	defer s.endLoan()
	err := s.session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return Exit{Code: exit.ExitStatus(), Killed: exit.Signal() != ""}, nil
	}
	return Exit{}, err
}

func (s *clientSession) Close() error {
	s.endLoan()
	return s.session.Close()
}
