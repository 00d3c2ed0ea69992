package sshlink

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// A master outlives its network, as after a laptop's sleep, and then answers nothing.
const masterPatience = 10 * time.Second

// masterGrace is the longest that closing a master's socket waits for its server.
const masterGrace = 5 * time.Second

// joinMaster returns nil unless the hop has a ControlMaster that still reaches its server.
func (d *Dialer) joinMaster(ctx context.Context, h *hop) *leg {
	if h.get("controlpath") == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d.masterTime, min(h.connectTimeout(), masterPatience)))
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "unix", h.get("controlpath"))
	if err != nil {
		return nil
	}
	socket := &masterSocket{Conn: raw}
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			_ = raw.Close()
		} else {
			_ = socket.Close()
		}
	})
	master := &leg{hop: h, stream: &stream{Conn: socket}, shared: true}
	conn, channels, requests, err := ssh.NewControlClientConn(master.stream)
	if err == nil {
		master.client = ssh.NewClient(masterConn{conn, socket}, channels, requests)
		err = master.ping()
	}
	if !stop() || err != nil {
		_ = socket.Close()
		return nil
	}
	return master
}

// masterSocket closes only between requests for channels. If a client leaves while
// one is unanswered, OpenSSH 9.2's master exits ("chan_send_close2: no remote_id"),
// and the user's other sessions end with it.
type masterSocket struct {
	net.Conn
	// opening is held for reading by each such request.
	opening sync.RWMutex
}

func (s *masterSocket) Close() error {
	defer time.AfterFunc(masterGrace, func() { _ = s.Conn.Close() }).Stop()
	s.opening.Lock()
	defer s.opening.Unlock()
	return s.Conn.Close()
}

type masterConn struct {
	ssh.Conn
	socket *masterSocket
}

func (c masterConn) OpenChannel(kind string, data []byte) (ssh.Channel, <-chan *ssh.Request, error) {
	c.socket.opening.RLock()
	defer c.socket.opening.RUnlock()
	return c.Conn.OpenChannel(kind, data)
}
