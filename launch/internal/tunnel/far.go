package tunnel

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"slipway/launch/internal/loopback"
)

const (
	// serverTimeout is how long a connection waits for a server that is just starting.
	serverTimeout = 5 * time.Second
	// The far end looks for its server this often while it is absent, and while it is there.
	absentInterval, presentInterval = 100 * time.Millisecond, time.Second
)

// Status is what the far end finds at its port.
type Status struct {
	// Network is the far end's loopback.Network.
	Network string `json:"network"`
	// Serving is whether the user's server is there. If not, Owner may name another user, who has the port.
	Serving bool   `json:"serving"`
	Owner   string `json:"owner,omitempty"`
}

// Far is the end of a tunnel at which the server is.
type Far struct {
	*tunnel
	port int
}

// Serve starts the far end on a stream. It connects only to this user's server on one loopback port.
func Serve(stream io.ReadWriteCloser, port int) *Far {
	f := &Far{tunnel: newTunnel(stream), port: port}
	go f.receive(f.accept, nil)
	go f.watchServer()
	return f
}

// Status looks at the port. A server that takes only one client, as ParaView's does, counts while it has that.
func (f *Far) Status() Status {
	_, err := loopback.Servers(f.port)
	isHeld := func(socket *net.TCPConn) bool { return loopback.CheckPeer(socket) == nil }
	if other, ok := errors.AsType[loopback.OtherUser](err); ok {
		return Status{Owner: other.Error()}
	}
	return Status{Serving: err == nil || slices.ContainsFunc(f.sockets(), isHeld)}
}

// watchServer tells the near end of each change. It makes no connection, which a server might take for its client.
func (f *Far) watchServer() {
	network := loopback.Network()
	var told *Status
	for {
		found := f.Status()
		found.Network = network
		if told == nil || found != *told {
			body, _ := json.Marshal(found)
			f.sendFrame(append(make([]byte, headerSize), body...), status, 0, len(body))
			told = &found
		}
		interval := absentInterval
		if found.Serving {
			interval = presentInterval
		}
		select {
		case <-f.Done():
			return
		case <-time.After(interval):
		}
	}
}

func (f *Far) accept(c *connection) {
	defer f.remove(c)
	server, err := f.dial(c)
	if err != nil {
		c.abort()
		return
	}
	f.send(opened, c.number, 0)
	c.join(server)
	// The last data may still be in the stream. Until the near end has it, the connection counts.
	<-c.answered
}

// dial waits a moment for a server that does not listen yet, unless the near end gives up.
func (f *Far) dial(c *connection) (*net.TCPConn, error) {
	deadline := time.Now().Add(serverTimeout)
	ctx, stop := context.WithCancel(f.ctx)
	defer stop()
	go func() {
		select {
		case <-c.answered:
			stop()
		case <-ctx.Done():
		}
	}()
	for {
		server, err := loopback.Dial(ctx, f.port)
		if !errors.Is(err, loopback.ErrNoServer) || time.Now().After(deadline) {
			return server, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(absentInterval):
		}
	}
}
