package sshlink

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"slipway/definitions/fault"
)

// Link is a login, with the hops that lead to it. It dies as a whole.
//
// Each hop has a goroutine that waits for its end and one that keeps it alive,
// with at most one more for a keepalive on its way. All end with the link.
type Link struct {
	host string
	last *connection
	// ctx ends with the link, and its cause is the link's error.
	ctx    context.Context
	cancel context.CancelCauseFunc
	ending sync.Once

	mu sync.Mutex
	// connections begins with the hop nearest to this machine.
	connections []*connection
	// root is the socket or command that carries all the hops.
	root io.Closer
}

// connection is the SSH connection to one hop.
type connection struct {
	hop    *hop
	stream *stream
	carrier
	// shared says that it goes through a ControlMaster.
	shared  bool
	pinging atomic.Bool
}

// stream notes what happens under an SSH connection, which x/crypto does not tell.
type stream struct {
	net.Conn
	// received says that data has come since the last keepalive tick.
	received atomic.Bool
	broken   atomic.Bool
	// failed says that it broke in some other way than by an orderly close.
	failed atomic.Bool
}

func (s *stream) Read(data []byte) (int, error) {
	n, err := s.Conn.Read(data)
	if n > 0 {
		s.received.Store(true)
	}
	return n, s.note(err)
}

func (s *stream) Write(data []byte) (int, error) {
	n, err := s.Conn.Write(data)
	return n, s.note(err)
}

func (s *stream) note(err error) error {
	if err != nil {
		s.failed.CompareAndSwap(false, !errors.Is(err, io.EOF))
		s.broken.Store(true)
	}
	return err
}

func newLink(ctx context.Context, host string) *Link {
	l := &Link{host: host}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	return l
}

// Done is closed when the link has died or been closed.
func (l *Link) Done() <-chan struct{} { return l.ctx.Done() }

// Err is nil until Done is closed, and then says why it was.
func (l *Link) Err() error { return context.Cause(l.ctx) }

// Close ends all hops and any ProxyCommand. A ControlMaster goes on.
func (l *Link) Close() error {
	l.fail(fault.New(fault.Unreachable, "the link to %s is closed: %w", l.host, net.ErrClosed))
	return nil
}

// fail ends the link, unless it has ended. Closing the root is enough to end every
// hop at both ends, and unlike closing a channel, it needs no answer from a server.
func (l *Link) fail(err error) {
	l.ending.Do(func() {
		l.mu.Lock()
		l.cancel(err)
		root := l.root
		l.mu.Unlock()
		if root != nil {
			_ = root.Close()
		}
	})
}

// setRoot makes conn the root, if the link has none yet.
func (l *Link) setRoot(conn io.Closer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Err() != nil {
		_ = conn.Close()
	} else if l.root == nil {
		l.root = conn
	}
}

func (l *Link) add(c *connection) {
	l.setRoot(c.stream)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.connections = append(l.connections, c)
	go func() { _ = l.lost(c, c.wait()) }()
	go l.keepAlive(c)
}

// firstFailingHop returns the nearest hop that is failing, since all behind it fail too.
func (l *Link) firstFailingHop(otherwise *hop, failing func(*connection) bool) *hop {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.connections, failing); i >= 0 {
		return l.connections[i].hop
	}
	return otherwise
}

// lost ends the link because a connection has broken, and returns the link's error.
func (l *Link) lost(c *connection, cause error) error {
	h := l.firstFailingHop(c.hop, func(c *connection) bool { return c.stream.broken.Load() })
	l.fail(fault.New(fault.Unreachable,
		"lost the connection to %s: %s; check your network or VPN, and that the host is up", h, describe(cause)))
	return l.Err()
}

func describe(err error) string {
	if err == nil || errors.Is(err, io.EOF) {
		return "it was closed at the other end"
	}
	return printable(err.Error())
}

// keepAlive takes any traffic for a sign of life, as ssh does, because on a slow
// link an answer can wait behind much data.
func (l *Link) keepAlive(c *connection) {
	interval := time.Duration(c.hop.number("serveraliveinterval", 15)) * time.Second
	limit := c.hop.number("serveralivecountmax", 3)
	// A ping through a ControlMaster starts a shell, so it is sent only after a silent interval.
	quiet := 0
	if c.shared {
		quiet, limit = 1, max(limit, 2)
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for missed := 0; ; missed++ {
		select {
		case <-l.Done():
			return
		case <-ticker.C:
		}
		if c.stream.received.Swap(false) {
			missed = 0
		}
		if missed == limit {
			break
		}
		if missed >= quiet && c.pinging.CompareAndSwap(false, true) {
			go func() {
				defer c.pinging.Store(false)
				_ = c.ping()
			}()
		}
	}
	h := l.firstFailingHop(c.hop, func(c *connection) bool { return c.pinging.Load() && !c.stream.received.Load() })
	l.fail(fault.New(fault.Unreachable,
		"%s has not answered for %s; check your network or VPN, and that the host is up",
		h, interval*time.Duration(limit)))
}
