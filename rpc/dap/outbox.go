package dap

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// object is a message or a part of one. go-dap's types cannot say false where that is not the default.
type object = map[string]any

// outputBacklog is the number of unsent bytes over which a job's output waits.
const outputBacklog = 1 << 20

// outbox writes messages in order, and lets no sender wait for a client that has stopped reading.
type outbox struct {
	// ctx ends when nothing more can be written.
	ctx  context.Context
	fail context.CancelFunc

	mu      sync.Mutex
	changed *sync.Cond
	seq     int
	waiting []byte
	closing bool
}

func newOutbox(out io.Writer) *outbox {
	o := &outbox{}
	o.changed = sync.NewCond(&o.mu)
	o.ctx, o.fail = context.WithCancel(context.Background())
	go func() {
		defer o.stop()
		for data := o.take(); len(data) > 0; data = o.take() {
			if _, err := out.Write(data); err != nil {
				return
			}
		}
	}()
	return o
}

func (o *outbox) take() (data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.waiting) == 0 && !o.closing {
		o.changed.Wait()
	}
	data, o.waiting = o.waiting, nil
	o.changed.Broadcast()
	return data
}

func (o *outbox) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closing = true
	o.fail()
	o.changed.Broadcast()
}

func (o *outbox) send(message object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	message["seq"] = o.seq + 1
	text, err := json.Marshal(message)
	if err != nil || o.closing {
		return
	}
	o.seq++
	o.waiting = fmt.Appendf(o.waiting, "Content-Length: %d\r\n\r\n%s", len(text), text)
	o.changed.Broadcast()
}

func (o *outbox) event(name string, body any) {
	message := object{"type": "event", "event": name}
	if body != nil {
		message["body"] = body
	}
	o.send(message)
}

// awaitRoom waits for the client to catch up.
func (o *outbox) awaitRoom() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.waiting) > outputBacklog && !o.closing {
		o.changed.Wait()
	}
}

// close gives what is waiting a moment to be read.
func (o *outbox) close() {
	o.mu.Lock()
	o.closing = true
	o.changed.Broadcast()
	o.mu.Unlock()
	select {
	case <-o.ctx.Done():
	case <-time.After(5 * time.Second):
		o.stop()
	}
}
