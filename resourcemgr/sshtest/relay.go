package sshtest

import (
	"bytes"
	"net"
	"sync"
	"testing"
	"time"
)

// Relay passes TCP connections on, as well or as badly as a test wants.
type Relay struct {
	port int

	mu                 sync.Mutex
	wires              []*wire
	refuse, stall      bool
	delay              time.Duration
	chunks, roundTrips int
	trap               *trap
}

// trap is a failure that waits for more traffic from clients.
type trap struct {
	left int
	// inBytes says that left counts bytes and not chunks; silent, to freeze and not cut.
	inBytes, silent bool
}

// spring returns the part of data that gets through, and whether the failure follows it.
func (t *trap) spring(data []byte) ([]byte, bool) {
	switch {
	case t.left == 0:
		return nil, true
	case t.inBytes:
		data = data[:min(len(data), t.left)]
		t.left -= len(data)
	default:
		t.left--
	}
	return data, t.left == 0
}

// wire is one connection. The relay's mutex guards its flags.
type wire struct {
	client, server *net.TCPConn
	// asked says that the client was the last to speak.
	frozen, asked bool
}

// chunk is what one read returned, on its way.
type chunk struct {
	data []byte
	due  time.Time
	// last says that the cut follows it.
	last bool
}

func newRelay(t testing.TB, target int) *Relay {
	r := &Relay{}
	t.Cleanup(r.Cut)
	r.port = listen(t, func(client *net.TCPConn) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.refuse {
			_ = client.Close()
			return
		}
		server, err := net.DialTCP("tcp", nil, loopback(target))
		if err != nil {
			_ = client.Close()
			return
		}
		w := &wire{client: client, server: server, frozen: r.stall}
		r.wires = append(r.wires, w)
		go r.pass(w, client, server)
		go r.pass(w, server, client)
	})
	return r
}

// pass reads ahead of its writes, so that a delay does not limit throughput.
func (r *Relay) pass(w *wire, from, to *net.TCPConn) {
	queue := make(chan chunk, 4096)
	go func() {
		defer close(queue)
		buffer := make([]byte, 256<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			if c := r.admit(w, from, bytes.Clone(buffer[:n])); len(c.data) > 0 || c.last {
				queue <- c
			}
		}
	}()
	for c := range queue {
		time.Sleep(time.Until(c.due))
		_, _ = to.Write(c.data)
		if c.last {
			r.Cut()
		}
	}
	r.locked(func() {
		if !w.frozen {
			_ = to.CloseWrite()
		}
	})
}

func (r *Relay) admit(w *wire, from *net.TCPConn, data []byte) chunk {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := chunk{data: data, due: time.Now().Add(r.delay / 2)}
	switch {
	case w.frozen:
		c.data = nil
	case from == w.client:
		w.asked = true
		r.chunks++
		if r.trap == nil {
			break
		}
		// Freezing also keeps a quick reply from getting in before a cut.
		if c.data, w.frozen = r.trap.spring(data); w.frozen {
			c.last, r.trap = !r.trap.silent, nil
		}
	case w.asked:
		w.asked = false
		r.roundTrips++
	}
	return c
}

func (r *Relay) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// Cut resets all open connections, frozen ones too. New ones work.
func (r *Relay) Cut() {
	r.locked(func() {
		for _, w := range r.wires {
			w.frozen = true
			_ = w.client.SetLinger(0)
			_ = w.client.Close()
			// A full close could reset the connection, and lose what the server has yet to read.
			_ = w.server.CloseWrite()
		}
		r.wires = nil
	})
}

// Freeze makes the open connections swallow all traffic, even their end, until
// Cut. New ones work.
func (r *Relay) Freeze() {
	r.locked(func() {
		for _, w := range r.wires {
			w.frozen = true
		}
	})
}

// Refuse says whether to close new connections at once.
func (r *Relay) Refuse(refuse bool) { r.locked(func() { r.refuse = refuse }) }

// Delay adds half of roundTrip to the way of each chunk, in both directions.
func (r *Relay) Delay(roundTrip time.Duration) { r.locked(func() { r.delay = roundTrip }) }

// Stall says whether new connections are frozen from the start.
func (r *Relay) Stall(stall bool) { r.locked(func() { r.stall = stall }) }

// CutAfter cuts once, when n more chunks from clients have been delivered and
// before any reply to the last. With 0 the next chunk is lost in the cut.
func (r *Relay) CutAfter(n int) { r.set(trap{left: n}) }

// CutAfterBytes is CutAfter with a count of bytes, so it can cut inside a packet.
func (r *Relay) CutAfterBytes(n int) { r.set(trap{left: n, inBytes: true}) }

// FreezeAfter is CutAfter, but freezes the connection that sent the last chunk.
func (r *Relay) FreezeAfter(n int) { r.set(trap{left: n, silent: true}) }

// FreezeAfterBytes is FreezeAfter with a count of bytes.
func (r *Relay) FreezeAfterBytes(n int) { r.set(trap{left: n, inBytes: true, silent: true}) }

func (r *Relay) set(t trap) { r.locked(func() { r.trap = &t }) }

// Restore ends Refuse and Stall, and calls off a cut or freeze that is yet to
// come, which it reports. Frozen connections have lost data, so they stay frozen.
func (r *Relay) Restore() (calledOff bool) {
	r.locked(func() { calledOff, r.refuse, r.stall, r.trap = r.trap != nil, false, false, nil })
	return calledOff
}

// Chunks counts the reads from clients. Writes in quick succession may be one chunk.
func (r *Relay) Chunks() (n int) {
	r.locked(func() { n = r.chunks })
	return n
}

// RoundTrips counts the times that a server spoke after its client had.
func (r *Relay) RoundTrips() (n int) {
	r.locked(func() { n = r.roundTrips })
	return n
}
