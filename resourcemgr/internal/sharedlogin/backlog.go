package sharedlogin

import (
	"io"
	"sync"
)

// backlog passes writes on without waiting for them. So a user that is suspended, as by Ctrl-Z, does not keep a shell
// from the others once its command has ended.
type backlog struct {
	to      io.Writer
	sending sync.WaitGroup

	mu      sync.Mutex
	pending []byte
	busy    bool
}

func newBacklog(to io.Writer) *backlog { return &backlog{to: to} }

func (b *backlog) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending = append(b.pending, data...)
	if !b.busy {
		b.busy = true
		b.sending.Go(b.send)
	}
	return len(data), nil
}

func (b *backlog) send() {
	for {
		b.mu.Lock()
		data := b.pending
		b.pending, b.busy = nil, len(data) > 0
		b.mu.Unlock()
		if len(data) == 0 {
			return
		}
		// This fails only if the user has gone.
		_, _ = b.to.Write(data)
	}
}

// drain waits until all that was written has been passed on.
func (b *backlog) drain() { b.sending.Wait() }
