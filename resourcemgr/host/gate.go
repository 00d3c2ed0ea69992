package host

import (
	"io"
	"sync"
)

// Gate passes writes on until it is shut, and drops them after that. It keeps a command
// that has been given up on from writing to its caller's buffer.
type Gate struct {
	mu sync.Mutex
	to io.Writer
}

// NewGate returns an open gate to a writer, which may be nil.
func NewGate(to io.Writer) *Gate { return &Gate{to: to} }

func (g *Gate) Write(data []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.to == nil {
		return len(data), nil
	}
	return g.to.Write(data)
}

// Shut waits for a write that is under way.
func (g *Gate) Shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.to = nil
}
