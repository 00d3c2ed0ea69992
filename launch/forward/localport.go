package forward

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/internal/loopback"
	"slipway/launch/internal/tunnel"
	"slipway/resourcemgr/private"
)

// connectTimeout is how long a new connection waits for a link that is down. What a client
// has sent must not reach the server long after the client has given up.
const connectTimeout = time.Minute

// localPort is a forward's port on this machine. It outlasts the tunnels that its connections go through.
type localPort struct {
	// warn is told of a connection that is refused.
	warn func(string)

	mu        sync.Mutex
	listeners []net.Listener
	closed    bool
	tunnel    *tunnel.Near
	// changed closes, and is replaced, when there is a new tunnel.
	changed chan struct{}
}

// checkFree fails if a port that the user has asked for cannot be had.
func checkFree(port int) error {
	listeners, err := listenOn(port)
	for _, listener := range listeners {
		_ = listener.Close()
	}
	return err
}

func listenOn(port int) ([]net.Listener, error) {
	listeners, err := loopback.Listen(port)
	if err != nil {
		return nil, fault.New(fault.Conflict,
			"cannot listen on port %d of this machine (%v); give another local port, or none", port, err)
	}
	return listeners, nil
}

// choose listens on the port that was asked for, or else on the best one. isHere is whether the server is on this
// machine, where its port must be left to it, even if it does not listen yet.
func choose(ports Ports, isHere bool) ([]net.Listener, error) {
	switch {
	case isHere && ports.LocalPort == ports.Port:
		return nil, fault.At("localPort", "the job runs on this machine, and needs port %d itself", ports.Port)
	case ports.LocalPort != 0:
		return listenOn(ports.LocalPort)
	case !isHere:
		if listeners, err := listenOn(ports.Port); err == nil {
			return listeners, nil
		}
	}
	return listenOn(0)
}

// open starts to listen, and returns the address. The connections are reset when ctx ends.
func (l *localPort) open(ctx context.Context, ports Ports, isHere bool) (address string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return "", net.ErrClosed
	}
	l.listeners, err = choose(ports, isHere)
	if err != nil {
		return "", err
	}
	for _, listener := range l.listeners {
		go private.AcceptAll(listener, func(client net.Conn) { go l.serve(ctx, client.(*net.TCPConn)) })
	}
	return l.listeners[0].Addr().String(), nil
}

// port returns 0 before open.
func (l *localPort) port() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.listeners == nil {
		return 0
	}
	return l.listeners[0].Addr().(*net.TCPAddr).Port
}

// close stops listening.
func (l *localPort) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for _, listener := range l.listeners {
		_ = listener.Close()
	}
}

// use sends the connections through a tunnel, from now on.
func (l *localPort) use(near *tunnel.Near) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tunnel = near
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *localPort) serve(ctx context.Context, client *net.TCPConn) {
	refuse := func() {
		_ = client.SetLinger(0)
		_ = client.Close()
	}
	defer context.AfterFunc(ctx, refuse)()
	err := loopback.CheckPeer(client)
	if other, ok := errors.AsType[loopback.OtherUser](err); ok {
		l.warn(fmt.Sprintf("a connection from %v was refused", other))
	}
	if err == nil {
		err = l.carry(ctx, client)
	}
	if err != nil {
		refuse()
	}
}

// carry takes a client through the tunnel, or through the next if that ends before the server is reached.
func (l *localPort) carry(ctx context.Context, client *net.TCPConn) error {
	ctx, stop := context.WithTimeout(ctx, connectTimeout)
	defer stop()
	for {
		l.mu.Lock()
		near, changed := l.tunnel, l.changed
		l.mu.Unlock()
		if err := near.Carry(ctx, client); !errors.Is(err, tunnel.ErrClosed) {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
