package sshtest

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"
)

// sessions runs the commands of an in-process login node as sshd does: each is the leader
// of a process group, and the end of its channel closes its pipes but sends it no signal.
type sessions struct {
	chain *Chain
	ended sync.WaitGroup

	mu sync.Mutex
	// running holds each command's text. It is nil once the test has ended.
	running map[*exec.Cmd]string
}

func newSessions(t testing.TB, c *Chain) *sessions {
	s := &sessions{chain: c, running: map[*exec.Cmd]string{}}
	t.Cleanup(func() {
		s.mu.Lock()
		for cmd := range s.running {
			killGroup(cmd.Process)
		}
		s.running = nil
		s.mu.Unlock()
		s.ended.Wait()
	})
	return s
}

func (s *sessions) commands() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var commands []string
	for _, command := range s.running {
		commands = append(commands, command)
	}
	return commands
}

// session is one channel, and the server's ends of its command's pipes or terminal.
type session struct {
	channel       ssh.Channel
	wantsTerminal bool
	// terminal is nil unless the command has one.
	terminal *os.File
	input    io.WriteCloser
	outputs  []io.ReadCloser
}

// serve returns when the channel has closed.
func (s *sessions) serve(request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	current := &session{channel: channel}
	defer current.hangUp()
	for request := range requests {
		var err error
		switch request.Type {
		case "pty-req":
			current.wantsTerminal = true
		case "window-change":
			err = current.resize(request.Payload)
		case "exec":
			s.exec(current, request)
			continue
		default:
			err = errors.ErrUnsupported
		}
		_ = request.Reply(err == nil, nil)
	}
}

// exec replies before the command's output and end are passed on, which may close the channel.
func (s *sessions) exec(current *session, request *ssh.Request) {
	var payload struct{ Command string }
	if err := ssh.Unmarshal(request.Payload, &payload); err != nil {
		_ = request.Reply(false, nil)
		return
	}
	// bash reads this file for every command from sshd.
	cmd := exec.Command("/bin/sh", "-c", ". ./.bashrc\n"+payload.Command)
	cmd.Dir = s.chain.Home
	cmd.Env = []string{"HOME=" + s.chain.Home, "USER=" + s.chain.User, "SHELL=/bin/sh", "PATH=/usr/bin:/bin"}
	err := s.start(current, cmd, payload.Command)
	_ = request.Reply(err == nil, nil)
	if err != nil {
		return
	}
	copied := current.copyStreams()
	go func() {
		state, _ := cmd.Process.Wait()
		s.mu.Lock()
		delete(s.running, cmd)
		s.mu.Unlock()
		s.ended.Done()
		copied.Wait()
		current.reportEnd(state)
	}()
}

func (s *sessions) start(current *session, cmd *exec.Cmd, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return errors.New("the test has ended")
	}
	if err := current.start(cmd); err != nil {
		return err
	}
	s.running[cmd] = text
	s.ended.Add(1)
	return nil
}

func (s *session) start(cmd *exec.Cmd) error {
	if s.wantsTerminal {
		terminal, err := startOnTerminal(cmd)
		if err != nil {
			return err
		}
		s.terminal, s.input, s.outputs = terminal, terminal, []io.ReadCloser{terminal}
		return nil
	}
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	stderr, errErr := cmd.StderrPipe()
	if err := errors.Join(errIn, errOut, errErr); err != nil {
		return err
	}
	s.input, s.outputs = stdin, []io.ReadCloser{stdout, stderr}
	leadGroup(cmd)
	return cmd.Start()
}

// copyStreams returns a group that is done when the command's outputs have ended.
func (s *session) copyStreams() *sync.WaitGroup {
	go func() {
		_, _ = io.Copy(s.input, s.channel)
		if s.terminal == nil {
			_ = s.input.Close()
		}
	}()
	var copied sync.WaitGroup
	targets := []io.Writer{s.channel, s.channel.Stderr()}
	for i, output := range s.outputs {
		copied.Go(func() { _, _ = io.Copy(targets[i], output) })
	}
	return &copied
}

// reportEnd calls any signal KILL.
func (s *session) reportEnd(state *os.ProcessState) {
	_ = s.channel.CloseWrite()
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		_, _ = s.channel.SendRequest("exit-signal", false, ssh.Marshal(struct {
			Signal            string
			DumpedCore        bool
			Message, Language string
		}{Signal: "KILL"}))
	} else {
		_, _ = s.channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Code uint32 }{uint32(state.ExitCode())}))
	}
	_ = s.channel.Close()
}

func (s *session) resize(payload []byte) error {
	var size struct{ Columns, Rows, Width, Height uint32 }
	if err := ssh.Unmarshal(payload, &size); err != nil {
		return err
	}
	if s.terminal == nil {
		return errors.ErrUnsupported
	}
	return resizeTerminal(s.terminal, uint16(size.Rows), uint16(size.Columns))
}

func (s *session) hangUp() {
	if s.input != nil {
		_ = s.input.Close()
	}
	for _, output := range s.outputs {
		_ = output.Close()
	}
}
