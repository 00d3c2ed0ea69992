// Package gdbproxy puts the gdbserver of each rank behind an address on this machine, for one gdb.
//
// Each listener has a goroutine, and so has each connection. All end with Close and the ranks' streams.
package gdbproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"slipway/launch/internal/loopback"
	"slipway/resourcemgr/private"
)

// ErrUsed is for a rank that has, or has had, its gdb. Its gdbserver takes no second one.
var ErrUsed = errors.New("the rank has had its gdb")

// Proxy joins gdbs to ranks, whichever comes first.
type Proxy struct {
	ctx  context.Context
	stop context.CancelFunc

	mu    sync.Mutex
	ranks map[int]*rank
	// ends has a channel for each gdb that was given its rank, which closes when its connection has ended.
	ends []chan struct{}
}

// rank is one rank's stream and listeners. The proxy's lock guards it.
type rank struct {
	// arrived closes when there is a stream.
	arrived      chan struct{}
	stream       io.ReadWriteCloser
	socket, port net.Listener
	used         bool
}

// New returns a proxy that does not listen yet.
func New() *Proxy {
	p := &Proxy{ranks: map[int]*rank{}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

func (p *Proxy) rank(number int) *rank {
	if p.ranks[number] == nil {
		p.ranks[number] = &rank{arrived: make(chan struct{})}
	}
	return p.ranks[number]
}

// Arrived takes the stream to a rank's gdbserver. A later one, as of a job that was requeued, takes its place.
func (p *Proxy) Arrived(number int, stream io.ReadWriteCloser) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.rank(number)
	if r.stream == nil {
		close(r.arrived)
	} else {
		_ = r.stream.Close()
	}
	r.stream, r.used = stream, false
}

// Address returns where a rank's gdb is to connect: a private socket, or else a port on loopback.
func (p *Proxy) Address(number int, tcp bool) (address string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.rank(number)
	if p.ctx.Err() != nil {
		return "", net.ErrClosed
	}
	if r.used {
		return "", ErrUsed
	}
	listener := &r.socket
	if tcp {
		listener = &r.port
	}
	if *listener == nil {
		*listener, err = listen(number, tcp)
		if err != nil {
			return "", err
		}
		go p.accept(r, *listener, tcp)
	}
	return (*listener).Addr().String(), nil
}

func listen(number int, tcp bool) (net.Listener, error) {
	if tcp {
		return net.Listen("tcp4", "127.0.0.1:0")
	}
	return private.Socket(fmt.Sprint("rank", number))
}

// accept serves a listener. A port takes one connection, and only from this user.
func (p *Proxy) accept(r *rank, listener net.Listener, tcp bool) {
	private.AcceptAll(listener, func(conn net.Conn) {
		switch {
		case !tcp:
			go p.join(r, conn)
		case loopback.CheckPeer(conn) != nil:
			_ = conn.Close()
		default:
			p.mu.Lock()
			_ = listener.Close()
			if r.port == listener {
				r.port = nil
			}
			p.mu.Unlock()
			p.join(r, conn)
		}
	})
}

// claim returns the rank's stream to the first who asks.
func (p *Proxy) claim(r *rank, ended chan struct{}) io.ReadWriteCloser {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.used {
		return nil
	}
	r.used = true
	p.ends = append(p.ends, ended)
	r.stopListening()
	return r.stream
}

func (r *rank) stopListening() {
	for _, listener := range []net.Listener{r.socket, r.port} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	r.socket, r.port = nil, nil
}

// Drain waits a while for the connections to end by themselves, so that each gdb hears how its rank has ended.
func (p *Proxy) Drain(ctx context.Context) {
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	p.mu.Lock()
	ends := slices.Clone(p.ends)
	p.mu.Unlock()
	for _, ended := range ends {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

// Close removes the sockets, and drops the gdbs that wait. The others end with their streams.
func (p *Proxy) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
	for _, r := range p.ranks {
		r.stopListening()
	}
}
