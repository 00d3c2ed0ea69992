package wire

import (
	"container/list"
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"slipway/definitions/fault"
)

const (
	streamBacklog = 1 << 20  // unsent bytes over which Stream blocks
	noticeBacklog = 4 << 20  // unsent bytes from Notify over which they replace each other
	replyBacklog  = 64 << 20 // unsent bytes over which no request starts

	// stallTimeout is how long a client that holds up the service may read nothing.
	stallTimeout = 10 * time.Second
	// writeSize is what a pipe frees at a time. Larger writes would hide a slow reader's progress.
	writeSize = 4 << 10
)

var errGone = fault.New(fault.Cancelled, "the client no longer reads")

// atOnce is a closed channel.
var atOnce = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// outbox queues messages, so that no sender blocks on a client that does not read.
type outbox struct {
	out   io.Writer
	alive context.Context // ends when output is abandoned
	kill  context.CancelFunc

	mu      sync.Mutex
	framing framing
	queue   list.List                // of queuedMessage
	latest  map[string]*list.Element // by key
	backlog int                      // bytes not yet written
	notices int                      // bytes in the queue that have a key
	writing bool
	moved   chan struct{} // closed by the next write, if anyone waits
}

type queuedMessage struct {
	text []byte
	key  string
}

func newOutbox(out io.Writer) *outbox {
	o := &outbox{out: out, latest: map[string]*list.Element{}}
	o.alive, o.kill = context.WithCancel(context.Background())
	return o
}

// use sets the framing of all further messages.
func (o *outbox) use(f framing) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.framing = f
}

// put queues a message. One with a key may be replaced by a later one with that key.
func (o *outbox) put(message []byte, key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.framing == undecided || o.alive.Err() != nil {
		return
	}
	text := o.framing.wrap(make([]byte, 0, len(message)+32), message)
	element := o.queue.PushBack(queuedMessage{text, key})
	o.backlog += len(text)
	if key != "" {
		if old := o.latest[key]; old != nil && o.notices > noticeBacklog {
			o.backlog -= len(o.remove(old))
		}
		o.latest[key] = element
		o.notices += len(text)
	}
	if !o.writing {
		o.writing = true
		go o.write()
	}
}

func (o *outbox) remove(element *list.Element) []byte {
	message := o.queue.Remove(element).(queuedMessage)
	if message.key != "" {
		o.notices -= len(message.text)
	}
	if o.latest[message.key] == element {
		delete(o.latest, message.key)
	}
	return message.text
}

// take returns the next messages to write together. If there are none, the writer must end.
func (o *outbox) take() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	var text []byte
	for o.queue.Len() > 0 && len(text) < 16*writeSize {
		next := o.remove(o.queue.Front())
		if text == nil {
			text = next
		} else {
			text = append(text, next...)
		}
	}
	o.writing = text != nil
	return text
}

func (o *outbox) write() {
	for text := o.take(); text != nil; text = o.take() {
		for part := range slices.Chunk(text, writeSize) {
			_, err := o.out.Write(part)
			if err != nil || o.alive.Err() != nil {
				o.abandon()
				return
			}
			o.mu.Lock()
			o.backlog -= len(part)
			if o.moved != nil {
				close(o.moved)
				o.moved = nil
			}
			o.mu.Unlock()
		}
	}
}

// await blocks while the backlog is over limit. Once deadlineStarts is closed, it abandons a client that reads
// nothing for stallTimeout.
func (o *outbox) await(ctx context.Context, limit int, deadlineStarts <-chan struct{}) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if o.alive.Err() != nil {
			return errGone
		}
		o.mu.Lock()
		if o.backlog <= limit {
			o.mu.Unlock()
			return nil
		}
		if o.moved == nil {
			o.moved = make(chan struct{})
		}
		moved := o.moved
		o.mu.Unlock()

		var stalled <-chan time.Time
		if deadlineStarts == nil {
			stalled = time.After(stallTimeout)
		}
		select {
		case <-moved:
		case <-ctx.Done():
		case <-o.alive.Done():
		case <-deadlineStarts:
			deadlineStarts = nil
		case <-stalled:
			slog.Warn("dropping output, because the client has stopped reading", "after", stallTimeout)
			o.abandon()
		}
	}
}

// abandon drops what is queued and all that follows.
func (o *outbox) abandon() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kill()
	for o.queue.Len() > 0 {
		o.remove(o.queue.Front())
	}
}
