package sshlink

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"slipway/definitions/fault"
)

// jumpOfProxy returns the gateway of a ProxyCommand that is only the older way to
// write ProxyJump: "ssh -W %h:%p gateway". Run as a command, that ssh could not
// ask the user for the gateway's password.
func jumpOfProxy(command, configFile string) string {
	words := strings.Fields(command)
	if len(words) == 0 || strings.TrimSuffix(filepath.Base(words[0]), ".exe") != "ssh" {
		return ""
	}
	var gateway, target, config string
	for i := 1; i < len(words); i++ {
		word := words[i]
		switch {
		case word == "-W" && target == "" && i+1 < len(words):
			i++
			target = strings.Trim(words[i], `'"`)
		case word == "-F" && i+1 < len(words):
			i++
			config = words[i]
		case len(word) > 1 && word[0] == '-' && strings.Trim(word[1:], "qaAxXYT") == "":
		case gateway == "" && !strings.ContainsAny(word, ",:") && CheckHost(strings.ReplaceAll(word, "%", "")) == nil:
			gateway = word
		default:
			return ""
		}
	}
	if (target != "%h:%p" && target != "[%h]:%p") || expandHome(config) != expandHome(configFile) {
		return ""
	}
	return gateway
}

// proxy is a running ProxyCommand, as a connection.
type proxy struct {
	io.Reader
	io.Writer
	withoutAddress
	cmd     *exec.Cmd
	stderr  fault.Tail
	closing sync.Once
}

func startProxy(h *hop) (net.Conn, error) {
	if h.on("proxyusefdpass") {
		return nil, fault.New(fault.Invalid,
			"%s has ProxyUseFdpass, which is not supported; "+
				"use a ProxyCommand that relays, or log in with a ControlMaster first",
			h)
	}
	p := &proxy{cmd: shellCommand(h.expand(h.get("proxycommand")))}
	isolate(p.cmd)
	p.cmd.Stderr, p.cmd.WaitDelay = &p.stderr, time.Second
	if err := p.start(); err != nil {
		return nil, fault.New(fault.Unreachable,
			"cannot start the ProxyCommand of %s: %w; check that setting and SHELL", h, err)
	}
	return p, nil
}

func (p *proxy) start() (err error) {
	p.Writer, err = p.cmd.StdinPipe()
	if err != nil {
		return err
	}
	p.Reader, err = p.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	return p.cmd.Start()
}

// proxyRefusals are what ssh says when it cannot log in.
var proxyRefusals = []string{"Permission denied (", "Host key verification failed", "Too many authentication failures"}

// explain leaves the command itself out of the error, since it may hold a password.
func (p *proxy) explain(h *hop, err error) error {
	_ = p.Close()
	reason := errorLine(&p.stderr)
	if reason == "" {
		reason = describe(err)
	}
	for _, refusal := range proxyRefusals {
		if strings.Contains(reason, refusal) {
			return fault.New(fault.Auth,
				"the ProxyCommand of %s could not log in: %s; it cannot prompt, so use ProxyJump or the agent", h, reason)
		}
	}
	return fault.New(fault.Unreachable,
		"the ProxyCommand of %s failed: %s; check that \"ssh %s\" works", h, reason, h.alias)
}

// Close is the only place that waits for the command, so its pid is still its own.
func (p *proxy) Close() error {
	p.closing.Do(func() {
		_ = killTree(p.cmd.Process)
		_ = p.cmd.Wait()
	})
	return nil
}

// withoutAddress is the rest of net.Conn, for a connection that is made of pipes.
type withoutAddress struct{}

func (withoutAddress) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (withoutAddress) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (withoutAddress) SetDeadline(time.Time) error      { return os.ErrNoDeadline }
func (withoutAddress) SetReadDeadline(time.Time) error  { return os.ErrNoDeadline }
func (withoutAddress) SetWriteDeadline(time.Time) error { return os.ErrNoDeadline }

// errorLine returns the end of a command's error output as one line.
func errorLine(stderr *fault.Tail) string {
	return strings.ReplaceAll(printable(stderr.String()), "\n", "; ")
}
