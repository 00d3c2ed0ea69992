package tunnel

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// lastWords is how long a socket gets to take the data that came before a reset.
const lastWords = 5 * time.Second

// connection is one TCP connection at one end of a tunnel.
type connection struct {
	tunnel *tunnel
	number uint32
	// answered closes when opened or broken is set.
	answered chan struct{}
	answer   func()

	mu      sync.Mutex
	changed *sync.Cond
	socket  *net.TCPConn
	// credit is how much may be sent, and received what has yet to be written to the socket.
	credit   int
	received bytes.Buffer
	// opened and ended are whether those frames have come, and broken whether a reset has, or the tunnel has closed.
	opened, ended, broken bool
	// unwritable is whether the socket has refused data, and finished whether nothing more is read from it.
	unwritable, finished bool
}

func newConnection(t *tunnel, number uint32) *connection {
	c := &connection{tunnel: t, number: number, answered: make(chan struct{}), credit: window}
	c.changed = sync.NewCond(&c.mu)
	c.answer = sync.OnceFunc(func() { close(c.answered) })
	return c
}

// change runs edit under the lock, and wakes both directions.
func (c *connection) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	c.changed.Broadcast()
}

// joined returns the socket, or nil before join.
func (c *connection) joined() *net.TCPConn {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.socket
}

// take acts on a frame from the other end, and never waits. It returns false if that end breaks the rules.
func (c *connection) take(k kind, size int, body []byte) (ok bool) {
	ok = true
	switch k {
	case opened:
		c.change(func() { c.opened = true })
		c.answer()
	case data:
		c.change(func() {
			c.received.Write(body)
			ok = c.received.Len() <= window
		})
	case credit:
		c.change(func() { c.credit += size })
	case end:
		c.change(func() { c.ended = true })
	case reset:
		c.breakOff()
	default:
		ok = false
	}
	return ok
}

// breakOff is for a connection whose other end is gone.
func (c *connection) breakOff() {
	c.change(func() {
		c.broken = true
		if c.socket == nil {
			return
		}
		_ = c.socket.SetReadDeadline(time.Now())
		if !c.ended {
			_ = c.socket.SetWriteDeadline(time.Now().Add(lastWords))
		}
	})
	c.answer()
}

// join carries a socket's data until both directions have ended, and closes it. Unless the socket has got all
// that was sent to it, it is reset, so that its program does not take a part for the whole.
func (c *connection) join(socket *net.TCPConn) {
	c.change(func() { c.socket = socket })
	var sending sync.WaitGroup
	sending.Go(c.sendAll)
	whole := c.deliverAll()
	sending.Wait()
	if !whole {
		_ = socket.SetLinger(0)
	}
	_ = socket.Close()
}

// abort resets the other end, and this one.
func (c *connection) abort() {
	c.breakOff()
	c.tunnel.send(reset, c.number, 0)
}

// sendAll reads the socket, as far as the other end has room, until it ends or fails.
func (c *connection) sendAll() {
	frame := make([]byte, maxFrame)
	var err error
	for err == nil {
		room := min(c.awaitCredit(), maxFrame-headerSize)
		if room == 0 {
			break
		}
		var size int
		size, err = c.socket.Read(frame[headerSize:][:room])
		if size > 0 {
			c.change(func() { c.credit -= size })
			c.tunnel.sendFrame(frame[:headerSize+size], data, c.number, size)
		}
	}
	var broken, unwritable bool
	c.change(func() { c.finished, broken, unwritable = true, c.broken, c.unwritable })
	switch {
	case broken:
	case errors.Is(err, io.EOF) && !unwritable:
		c.tunnel.send(end, c.number, 0)
	default:
		c.abort()
	}
}

// awaitCredit returns 0 if nothing more is to be sent.
func (c *connection) awaitCredit() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.credit == 0 && !c.broken && !c.unwritable {
		c.changed.Wait()
	}
	if c.broken {
		return 0
	}
	return c.credit
}

// deliverAll writes to the socket what the other end sends, and reports whether that was all of it.
func (c *connection) deliverAll() (whole bool) {
	buffer := make([]byte, maxFrame)
	passed := 0
	for {
		size, ended := c.awaitData(buffer)
		if size == 0 {
			return ended && c.socket.CloseWrite() == nil
		}
		if _, err := c.socket.Write(buffer[:size]); err != nil {
			// A server may answer and close before it has read a request. Its answer goes before the reset.
			var finished bool
			c.change(func() { c.unwritable, finished = true, c.finished })
			if finished {
				c.abort()
			}
			return false
		}
		passed += size
		if passed >= window/8 {
			// The stream may be full, which must not keep the data that has arrived from its reader.
			go c.tunnel.send(credit, c.number, passed)
			passed = 0
		}
	}
}

// awaitData fills a buffer. It returns 0 if nothing more will come.
func (c *connection) awaitData(buffer []byte) (size int, ended bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.received.Len() == 0 && !c.ended && !c.broken {
		c.changed.Wait()
	}
	size, _ = c.received.Read(buffer)
	return size, c.ended
}
