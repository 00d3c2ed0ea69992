package channel

import (
	"crypto/tls"
	"io"
	"net"
	"sync"
)

// A forwarded port passes through four processes, and each piece of data costs each of them system calls and
// wake-ups, whatever its size. So this file keeps large writes whole. Buffers start small, since a hub may have
// thousands of ranks that say little, and grow to maxBatch while they are filled.
const minBatch, maxBatch = 4 << 10, 256 << 10

// grown returns the buffer for the next read, after one of some size.
func grown(buffer []byte, size int) []byte {
	if size == len(buffer) && size < maxBatch {
		return make([]byte, max(2*size, minBatch))
	}
	return buffer
}

// Copy copies until either side fails.
func Copy(to io.Writer, from io.Reader) {
	for buffer := grown(nil, 0); ; {
		size, err := from.Read(buffer)
		if size > 0 {
			if _, err := to.Write(buffer[:size]); err != nil {
				return
			}
		}
		if err != nil {
			return
		}
		buffer = grown(buffer, size)
	}
}

// Secure is a TLS connection that reads and writes many records at once. By itself, TLS passes on 16 KiB at a time.
type Secure struct {
	*tls.Conn
	socket *batchSocket
}

// NewSecure starts TLS on a socket. side is tls.Client or tls.Server.
func NewSecure(socket net.Conn, config *tls.Config, side func(net.Conn, *tls.Config) *tls.Conn) *Secure {
	batching := &batchSocket{Conn: socket}
	return &Secure{Conn: side(batching, config), socket: batching}
}

// Read waits for one record, and adds those that have come with it.
func (s *Secure) Read(data []byte) (size int, err error) {
	for {
		more, err := s.Conn.Read(data[size:])
		size += more
		if err != nil || size == len(data) || len(s.socket.unread) == 0 {
			return size, err
		}
	}
}

// Write sends all records of data at once. Only one goroutine may write.
func (s *Secure) Write(data []byte) (int, error) {
	s.socket.hold()
	size, err := s.Conn.Write(data)
	if err := s.socket.flush(); err != nil {
		return 0, err
	}
	return size, err
}

// Close closes the socket without TLS's farewell, which would wait for a write that is stuck. A Stream marks its
// own end.
func (s *Secure) Close() error { return s.socket.Close() }

// batchSocket is the socket beneath TLS.
type batchSocket struct {
	net.Conn
	// unread is the end of the last read, which had lastSize bytes.
	buffer, unread []byte
	lastSize       int

	mu      sync.Mutex
	holding bool
	held    []byte
}

func (b *batchSocket) Read(data []byte) (int, error) {
	if len(b.unread) == 0 {
		b.buffer = grown(b.buffer, b.lastSize)
		size, err := b.Conn.Read(b.buffer)
		if size == 0 {
			return 0, err
		}
		b.unread, b.lastSize = b.buffer[:size], size
	}
	size := copy(data, b.unread)
	b.unread = b.unread[size:]
	return size, nil
}

func (b *batchSocket) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.holding {
		return b.Conn.Write(data)
	}
	b.held = append(b.held, data...)
	return len(data), nil
}

func (b *batchSocket) hold() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holding = true
}

func (b *batchSocket) flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err := b.Conn.Write(b.held)
	b.holding, b.held = false, b.held[:0]
	return err
}
