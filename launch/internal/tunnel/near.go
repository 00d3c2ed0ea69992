package tunnel

import (
	"context"
	"io"
	"net"
	"sync/atomic"
)

// Near is the end of a tunnel at which the clients are.
type Near struct {
	*tunnel
	last atomic.Uint32
}

// Connect starts the near end on a stream. report gets the far end's Status at first and when it changes,
// and must not wait.
func Connect(stream io.ReadWriteCloser, report func(Status)) *Near {
	n := &Near{tunnel: newTunnel(stream)}
	go n.receive(nil, report)
	return n
}

// Carry joins a client to the server, and closes it once the connection has ended. ctx bounds only the wait for
// the server. After an error the client is untouched, so it can be given to another tunnel.
func (n *Near) Carry(ctx context.Context, client *net.TCPConn) error {
	c := n.add(n.last.Add(1))
	defer n.remove(c)
	asked := make(chan struct{})
	go func() {
		defer close(asked)
		n.send(open, c.number, 0)
	}()
	select {
	case <-c.answered:
	case <-ctx.Done():
		go func() {
			<-asked
			c.abort()
		}()
		return ctx.Err()
	}
	var isOpen bool
	c.change(func() { isOpen = c.opened })
	switch {
	case isOpen:
		c.join(client)
		n.send(reset, c.number, 0)
		return nil
	case n.ctx.Err() != nil:
		return ErrClosed
	}
	return ErrRefused
}
