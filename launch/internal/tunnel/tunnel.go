// Package tunnel carries many TCP connections over one byte stream, from clients at its near end to one loopback
// port at its far end. Each direction of a connection ends by itself, and has a window of its own, so that a
// slow reader holds up no other connection. Nothing times out, since the stream may stall while a link is down.
//
// One goroutine reads the stream, and waits for nothing else. Each connection has two. All end with the tunnel.
package tunnel

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
)

// A frame has a kind, the number of its connection, and a size. Only data and status have a body, of that size.
type kind byte

const (
	// open asks the far end to connect to the server. It answers with opened or with reset.
	open kind = iota
	opened
	data
	// credit says that size more bytes have been passed on.
	credit
	// end follows the last data in one direction, and reset breaks off both. A reset is also how
	// the near end says that it is done with a connection.
	end
	reset
	// status has a Status as JSON, and belongs to no connection.
	status
)

const (
	headerSize = 9
	maxFrame   = 64 << 10
	// window is the most bytes that are on their way in one direction of a connection. It is that of OpenSSH.
	window = 2 << 20
)

// The errors of Near.Carry.
var (
	ErrClosed  = errors.New("the tunnel has closed")
	ErrRefused = errors.New("the server cannot be reached")
)

// tunnel is what both ends have in common.
type tunnel struct {
	// ctx ends when the stream has.
	ctx    context.Context
	cancel context.CancelFunc

	writing sync.Mutex
	stream  io.ReadWriteCloser

	mu          sync.Mutex
	connections map[uint32]*connection
	// idle is closed while there is no connection.
	idle chan struct{}
}

func newTunnel(stream io.ReadWriteCloser) *tunnel {
	t := &tunnel{stream: stream, connections: map[uint32]*connection{}, idle: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	close(t.idle)
	return t
}

// Done is closed once the tunnel is.
func (t *tunnel) Done() <-chan struct{} { return t.ctx.Done() }

// Close closes the stream, and resets the connections. One that has received all of its data still passes that on.
func (t *tunnel) Close() {
	t.cancel()
	_ = t.stream.Close()
	for _, c := range t.all() {
		c.breakOff()
	}
}

// Idle returns a channel that is closed once there is no connection.
func (t *tunnel) Idle() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.idle
}

// Busy reports whether a connection has reached the server, and has not ended.
func (t *tunnel) Busy() bool { return len(t.sockets()) > 0 }

// sockets returns this end's sockets of the connections that have reached the server.
func (t *tunnel) sockets() (sockets []*net.TCPConn) {
	for _, c := range t.all() {
		if socket := c.joined(); socket != nil {
			sockets = append(sockets, socket)
		}
	}
	return sockets
}

func (t *tunnel) all() []*connection {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.connections))
}

func (t *tunnel) add(number uint32) *connection {
	c := newConnection(t, number)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.connections) == 0 {
		t.idle = make(chan struct{})
	}
	t.connections[number] = c
	if t.ctx.Err() != nil {
		c.breakOff()
	}
	return c
}

func (t *tunnel) remove(c *connection) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.connections, c.number)
	if len(t.connections) == 0 {
		close(t.idle)
	}
}

// send writes a frame that has no body.
func (t *tunnel) send(k kind, number uint32, size int) {
	t.sendFrame(make([]byte, headerSize), k, number, size)
}

// sendFrame fills in the header at the start of a frame, and writes it. It waits while the stream is full.
func (t *tunnel) sendFrame(frame []byte, k kind, number uint32, size int) {
	frame[0] = byte(k)
	binary.BigEndian.PutUint32(frame[1:], number)
	binary.BigEndian.PutUint32(frame[5:], uint32(size))
	t.writing.Lock()
	defer t.writing.Unlock()
	// If the stream has ended, receive learns of it, after the frames that have arrived.
	_, _ = t.stream.Write(frame)
}

// receive reads frames until the stream ends, or makes no sense. Each end gives one of the two functions.
func (t *tunnel) receive(accept func(*connection), report func(Status)) {
	defer t.Close()
	header, buffer := make([]byte, headerSize), make([]byte, maxFrame)
	for {
		if _, err := io.ReadFull(t.stream, header); err != nil {
			return
		}
		k, number, size := kind(header[0]), binary.BigEndian.Uint32(header[1:]), binary.BigEndian.Uint32(header[5:])
		var body []byte
		if k == data || k == status {
			if size > maxFrame {
				return
			}
			body = buffer[:size]
			if _, err := io.ReadFull(t.stream, body); err != nil {
				return
			}
		}
		t.mu.Lock()
		c := t.connections[number]
		t.mu.Unlock()
		switch {
		case k == status && report != nil:
			var news Status
			if json.Unmarshal(body, &news) != nil {
				return
			}
			report(news)
		case k == open && accept != nil && c == nil:
			go accept(t.add(number))
		case c == nil:
			// The frame has crossed the connection's end.
		case !c.take(k, int(size), body):
			return
		}
	}
}
