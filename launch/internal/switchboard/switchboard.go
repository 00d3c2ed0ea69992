// Package switchboard puts the gdbserver of each rank behind an address on this machine, for one gdb.
//
// Each listener has a goroutine, and so has each connection. All end with Close and the ranks' streams.
package switchboard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"slipway/launch/debug/private"
)

// ErrUsed is for a rank that has, or has had, its gdb. Its gdbserver takes no second one.
var ErrUsed = errors.New("the rank has had its gdb")

// Board joins gdbs to ranks, whichever comes first.
type Board struct {
	ctx  context.Context
	stop context.CancelFunc

	mu    sync.Mutex
	lines map[int]*line
	// ends has a channel for each gdb that was given its rank, which closes when it has heard all.
	ends []chan struct{}
}

// line is one rank. The board's lock guards it.
type line struct {
	// arrived closes when there is a stream.
	arrived      chan struct{}
	stream       io.ReadWriteCloser
	socket, port net.Listener
	used         bool
}

// New returns a board that does not listen yet.
func New() *Board {
	b := &Board{lines: map[int]*line{}}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

func (b *Board) line(rank int) *line {
	if b.lines[rank] == nil {
		b.lines[rank] = &line{arrived: make(chan struct{})}
	}
	return b.lines[rank]
}

// Arrived takes the stream to a rank's gdbserver. A later one, as of a job that was requeued, takes its place.
func (b *Board) Arrived(rank int, stream io.ReadWriteCloser) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.line(rank)
	if l.stream == nil {
		close(l.arrived)
	} else {
		_ = l.stream.Close()
	}
	l.stream, l.used = stream, false
}

// Address returns where a rank's gdb is to connect: a private socket, or else a port on loopback.
func (b *Board) Address(rank int, tcp bool) (address string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.line(rank)
	listener, listen := &l.socket, func() (net.Listener, error) { return private.Socket(fmt.Sprint("rank", rank)) }
	if tcp {
		listener, listen = &l.port, func() (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:0") }
	}
	switch {
	case b.ctx.Err() != nil:
		return "", net.ErrClosed
	case l.used:
		return "", ErrUsed
	case *listener == nil:
		if *listener, err = listen(); err != nil {
			return "", err
		}
		go b.accept(l, *listener, tcp)
	}
	return (*listener).Addr().String(), nil
}

func (b *Board) accept(l *line, listener net.Listener, tcp bool) {
	private.AcceptAll(listener, func(conn net.Conn) {
		switch {
		case !tcp:
			go b.join(l, conn)
		case !sameUser(conn):
			_ = conn.Close()
		default:
			b.mu.Lock()
			if _ = listener.Close(); l.port == listener {
				l.port = nil
			}
			b.mu.Unlock()
			b.join(l, conn)
		}
	})
}

// claim returns the rank's stream to the first who asks.
func (b *Board) claim(l *line, ended chan struct{}) io.ReadWriteCloser {
	b.mu.Lock()
	defer b.mu.Unlock()
	if l.used {
		return nil
	}
	l.used, b.ends = true, append(b.ends, ended)
	l.deafen()
	return l.stream
}

func (l *line) deafen() {
	for _, listener := range []net.Listener{l.socket, l.port} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	l.socket, l.port = nil, nil
}

// Drain waits a while for the connections to end by themselves, so that each gdb hears how its rank has ended.
func (b *Board) Drain(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	b.mu.Lock()
	ends := slices.Clone(b.ends)
	b.mu.Unlock()
	for _, ended := range ends {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

// Close removes the sockets, and drops the gdbs that wait. The others end with their streams.
func (b *Board) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
	for _, l := range b.lines {
		l.deafen()
	}
}
