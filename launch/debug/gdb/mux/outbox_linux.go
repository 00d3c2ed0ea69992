package mux

import (
	"io"
	"sync"

	"slipway/launch/debug/gdb/internal/mi"
)

// outbox holds a rank's records, so that a rank that does not read holds up no other.
type outbox struct {
	mu   sync.Mutex
	text []byte
	// filled has a value after a push.
	filled chan struct{}
	closed chan struct{}
}

func newOutbox() *outbox { return &outbox{filled: make(chan struct{}, 1), closed: make(chan struct{})} }

func (o *outbox) push(r mi.Record) {
	line := r.Line()
	o.mu.Lock()
	o.text = append(o.text, line...)
	o.mu.Unlock()
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

// deliver writes the records, until the outbox is closed or gdb has ended. Those of a rank that has gone are dropped.
func (o *outbox) deliver(to io.Writer, ended <-chan struct{}) {
	for last := false; !last; {
		select {
		case <-o.filled:
		case <-o.closed:
			last = true
		case <-ended:
			last = true
		}
		o.mu.Lock()
		text := o.text
		o.text = nil
		o.mu.Unlock()
		_, _ = to.Write(text)
	}
}
