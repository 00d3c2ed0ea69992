package sshlink

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// A master outlives its network, as after a laptop's sleep, and then answers nothing.
const masterTimeout = 10 * time.Second

// masterCloseTimeout is the longest that closing a master's socket waits for it or its server.
const masterCloseTimeout = 5 * time.Second

// joinMaster returns nil unless the hop has a ControlMaster that still reaches its server.
func (d *Dialer) joinMaster(ctx context.Context, h *hop) *connection {
	if h.get("controlpath") == "" {
		return nil
	}
	timeout := cmp.Or(d.masterTimeoutInTests, min(h.connectTimeout(), masterTimeout))
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "unix", h.get("controlpath"))
	if err != nil {
		return nil
	}
	socket := &masterSocket{UnixConn: raw.(*net.UnixConn)}
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			_ = raw.Close()
		} else {
			_ = socket.Close()
		}
	})
	master := &connection{hop: h, stream: &stream{Conn: socket}, shared: true}
	conn, channels, requests, err := ssh.NewControlClientConn(master.stream)
	if err == nil {
		master.client = ssh.NewClient(masterConn{conn, socket}, channels, requests)
		err = master.ping()
	}
	interrupted := !stop()
	if interrupted || err != nil {
		_ = socket.Close()
		return nil
	}
	return master
}

// masterSocket leaves a master in the one way that does it no harm, for the user's
// other sessions end with it. OpenSSH 9.2's exits if a client leaves while a request
// for a channel is unanswered. If it cannot write to a client that has left, it keeps
// that client's channels, and may crash on their next message.
type masterSocket struct {
	*net.UnixConn
	// opening is held for reading by each request for a channel.
	opening sync.RWMutex
	// channels has the open ones as its keys.
	channels sync.Map
	leaving  atomic.Bool
}

// Read gives nothing once Close reads too, which would tear the messages.
func (s *masterSocket) Read(data []byte) (int, error) {
	n, err := s.UnixConn.Read(data)
	if s.leaving.Load() {
		return 0, net.ErrClosed
	}
	return n, err
}

func (s *masterSocket) Close() error {
	defer time.AfterFunc(masterCloseTimeout, func() { _ = s.UnixConn.Close() }).Stop()
	s.opening.Lock()
	defer s.opening.Unlock()
	// Left to itself, an idle master may keep them, and their programs, until its next traffic.
	for channel := range s.channels.Range {
		_ = channel.(ssh.Channel).Close()
	}
	s.leaving.Store(true)
	_ = s.CloseWrite()
	_, _ = io.Copy(io.Discard, s.UnixConn)
	return s.UnixConn.Close()
}

type masterConn struct {
	ssh.Conn
	socket *masterSocket
}

func (c masterConn) OpenChannel(kind string, data []byte) (ssh.Channel, <-chan *ssh.Request, error) {
	c.socket.opening.RLock()
	defer c.socket.opening.RUnlock()
	channel, requests, err := c.Conn.OpenChannel(kind, data)
	if err != nil {
		return nil, nil, err
	}
	c.socket.channels.Store(channel, nil)
	// Only the end of its requests tells that a channel has closed.
	passed := make(chan *ssh.Request)
	go func() {
		defer close(passed)
		defer c.socket.channels.Delete(channel)
		for request := range requests {
			passed <- request
		}
	}()
	return channel, passed, nil
}
