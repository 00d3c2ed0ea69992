package sshtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	osuser "os/user"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

// StartInProcess is Start with servers that are goroutines of the test, so it needs neither root
// nor sshd. Commands run under /bin/sh as the test's own user, in the chain's Home.
//
// It has no use for Options.Prefix, Shell and Sh, nor for the chain's Configure, Bar and Proc.
func StartInProcess(t testing.TB, o Options) *Chain {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the login node needs a POSIX shell")
	}
	Need(t, "ssh")
	require.True(t, o.Prefix == nil && o.Shell == "" && o.Sh == "", "these options need the real sshd")
	account, err := osuser.Current()
	require.NoError(t, err)
	c := newChain(t, account.Username, os.Getuid())
	o.Shell = "bash"
	c.makeHome(o)

	login := &server{chain: c, options: o, sessions: newSessions(t, c)}
	c.login = login
	c.Hops = []Hop{login.serve("forge")}
	for n := o.Gateways; n > 0; n-- {
		gateway := &server{chain: c, nextPort: c.Hops[0].Port}
		c.Hops = append([]Hop{gateway.serve(fmt.Sprint("gw", n))}, c.Hops...)
	}
	c.connect()
	return c
}

// server is an SSH server inside the test. It is either a login node or a gateway.
type server struct {
	chain   *Chain
	options Options
	// sessions is nil for a gateway, and nextPort is then the one loopback port that it forwards to.
	sessions *sessions
	nextPort int

	accepted, refused atomic.Int64
}

func (s *server) logins() int        { return int(s.accepted.Load()) }
func (s *server) failedLogins() int  { return int(s.refused.Load()) }
func (s *server) commands() []string { return s.sessions.commands() }

func (s *server) serve(alias string) Hop {
	keyFile := filepath.Join(s.chain.dir, alias, "host_key")
	config := s.authentication()
	config.AddHostKey(s.chain.keygen(keyFile))
	port := listen(s.chain.t, func(conn *net.TCPConn) { go s.handle(conn, config) })
	return Hop{Alias: alias, Port: port, HostKey: keyFile}
}

// authentication asks for what loginSettings has sshd ask for.
func (s *server) authentication() *ssh.ServerConfig {
	config := &ssh.ServerConfig{}
	config.KeyExchanges = []string{ssh.KeyExchangeCurve25519}
	var afterFirstFactor error
	if s.options.Code != "" {
		next := ssh.ServerAuthCallbacks{KeyboardInteractiveCallback: s.challenge(codeInstruction, s.options.Code)}
		afterFirstFactor = &ssh.PartialSuccessError{Next: next}
	}
	if s.options.Password == "" {
		config.PublicKeyCallback = func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return nil, s.verdict(conn, s.isAuthorized(key), afterFirstFactor)
		}
		return config
	}
	config.PasswordCallback = func(conn ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		return nil, s.verdict(conn, string(password) == s.options.Password, afterFirstFactor)
	}
	if s.options.Code == "" {
		config.KeyboardInteractiveCallback = s.challenge("", s.options.Password)
	}
	return config
}

type challengeCallback = func(ssh.ConnMetadata, ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error)

func (s *server) challenge(instruction, secret string) challengeCallback {
	return func(conn ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		answers, err := ask("", instruction, []string{"Password: "}, []bool{false})
		if err != nil {
			return nil, err
		}
		return nil, s.verdict(conn, answers[0] == secret, nil)
	}
}

// verdict returns ifRight for the right proof of the right user, and counts any other.
func (s *server) verdict(conn ssh.ConnMetadata, right bool, ifRight error) error {
	if right && conn.User() == s.chain.User {
		return ifRight
	}
	s.refused.Add(1)
	return errors.New("refused")
}

func (s *server) isAuthorized(key ssh.PublicKey) bool {
	keys := read(filepath.Join(s.chain.Home, ".ssh/authorized_keys"))
	return bytes.Contains([]byte(keys), bytes.TrimSpace(ssh.MarshalAuthorizedKey(key)))
}

// handle serves one connection, until the client or the relay ends it.
func (s *server) handle(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	s.accepted.Add(1)
	go ssh.DiscardRequests(requests)
	places := make(chan struct{}, cmp.Or(s.options.MaxSessions, 10))
	for request := range channels {
		switch {
		case request.ChannelType() == "direct-tcpip":
			go s.forward(request)
		case s.sessions == nil || len(places) == cap(places):
			_ = request.Reject(ssh.Prohibited, "open failed")
		default:
			places <- struct{}{}
			go func() {
				s.sessions.serve(request)
				<-places
			}()
		}
	}
}

func (s *server) forward(request ssh.NewChannel) {
	var target struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	err := ssh.Unmarshal(request.ExtraData(), &target)
	if err != nil || s.nextPort == 0 || target.Host != "127.0.0.1" || int(target.Port) != s.nextPort {
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	}
	next, err := net.DialTCP("tcp", nil, loopback(s.nextPort))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer next.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.Copy(next, channel)
		_ = next.CloseWrite()
	})
	_, _ = io.Copy(channel, next)
	_ = channel.Close()
	sending.Wait()
}
