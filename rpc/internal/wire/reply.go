package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
)

// origin is where a request came from, and so where its reply goes.
type origin struct {
	// id is as the client wrote it, and nil for a notification.
	id json.RawMessage
	// batch is nil for a request that came alone. place is the request's among the batch's replies.
	batch *batch
	place int
}

// reply queues a reply whose key is result or error. In a batch, it does so once all replies are there.
func (o origin) reply(out *outbox, key string, value json.RawMessage) {
	reply := slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), o.id, []byte(`,"`+key+`":`), value, []byte("}"))
	if o.batch == nil {
		out.put(reply, "")
		return
	}
	o.batch.add(out, o.place, reply)
}

// whenQueued calls f once the reply that has been given is in the outbox. f must not block.
func (o origin) whenQueued(f func()) {
	if o.batch == nil {
		f()
		return
	}
	o.batch.whenQueued(f)
}

// batch gathers replies in the order of their requests.
type batch struct {
	mu      sync.Mutex
	replies [][]byte
	missing int
	// waiting is called when the batch's reply has been queued.
	waiting []func()
}

// reserve returns the place of one more reply. All places are reserved before the first reply is added.
func (b *batch) reserve() int {
	b.replies = append(b.replies, nil)
	b.missing++
	return len(b.replies) - 1
}

func (b *batch) add(out *outbox, place int, reply []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.replies[place] = reply
	b.missing--
	if b.missing > 0 {
		return
	}
	out.put(slices.Concat([]byte("["), bytes.Join(b.replies, []byte(",")), []byte("]")), "")
	for _, f := range b.waiting {
		f()
	}
	// A call that goes on, such as a follow, would keep these alive.
	b.replies, b.waiting = nil, nil
}

func (b *batch) whenQueued(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.missing == 0 {
		f()
		return
	}
	b.waiting = append(b.waiting, f)
}
