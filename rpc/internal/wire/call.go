package wire

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// progressDelay keeps quick requests from flashing a progress bar.
const progressDelay = 250 * time.Millisecond

// Dispatch runs on the read loop, in order of arrival, also within a batch, and
// must not block. The Work that it returns always runs, even if already cancelled.
type Dispatch func(call *Call) Work

// Work computes a reply in its own goroutine.
type Work func(ctx context.Context) (result any, err error)

func succeed(context.Context) (any, error) { return nil, nil }

func fail(err error) Work { return func(context.Context) (any, error) { return nil, err } }

// Call is one request or notification from the client.
type Call struct {
	Method string
	// Params is nil if absent or null, and need not be an object.
	Params json.RawMessage

	id      json.RawMessage // as the client wrote it; nil for a notification
	token   json.RawMessage // names its progress
	refusal error           // why this is not a request at all
	batch   *batch
	place   int // among the batch's replies

	peer    *Peer
	seq     uint64
	ctx     context.Context
	cancel  context.CancelFunc
	lasting context.Context
	stop    context.CancelCauseFunc
	started time.Time

	mu       sync.Mutex
	after    []func(context.Context)
	message  string
	timer    *time.Timer
	begun    bool
	finished bool
}

var errWithdrawn = errors.New("the client has cancelled the request")

// Lasting returns a context like that of the call's Work, except that it goes on when the client is gone.
func (c *Call) Lasting() context.Context { return c.lasting }

// Withdrawn reports whether the client has cancelled this very call, with $/cancelRequest.
func (c *Call) Withdrawn() bool { return errors.Is(context.Cause(c.lasting), errWithdrawn) }

// AfterReply runs f in a goroutine once a successful reply, or its batch, is
// queued; Serve waits for it. Its context ends on shutdown, with Serve's, or when
// the client is gone, but not at end of input: f watches [Peer.InputEnded].
func (c *Call) AfterReply(f func(ctx context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.finished {
		c.after = append(c.after, f)
	}
}

// Progress tells the client what a slow request is doing, by $/progress.
// Quick work and notifications report nothing.
func (c *Call) Progress(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished || c.id == nil {
		return
	}
	c.message = message
	delay := progressDelay - time.Since(c.started)
	if delay <= 0 {
		c.advance()
	} else if c.timer == nil {
		c.timer = time.AfterFunc(delay, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if !c.finished && !c.begun {
				c.advance()
			}
		})
	}
}

func (c *Call) advance() {
	if c.begun {
		c.report("report")
		return
	}
	c.begun = true
	c.report("begin")
}

func (c *Call) report(kind string) {
	// The kind is in the key so that a report never replaces the beginning.
	c.peer.Notify("$/progress", kind+strconv.FormatUint(c.seq, 10),
		map[string]any{"token": c.token, "value": map[string]string{"kind": kind, "message": c.message}})
}

func (c *Call) start() {
	c.started = time.Now()
	var work Work
	if err := guard(c.Method, func() error { work = c.peer.dispatch(c); return nil }); err != nil {
		work = fail(err)
	}
	c.peer.running.Go(func() { c.run(work) })
}

// run does the work and sends its reply.
func (c *Call) run(work Work) {
	response := &jsonrpc2.Response{ID: jsonrpc2.ID{Num: c.seq}}
	// Describing an error calls its methods, so that is guarded too.
	if err := guard(c.Method, func() error {
		result, err := work(c.ctx)
		var encoded json.RawMessage
		if err == nil {
			encoded, err = encode(result)
		}
		if err != nil {
			response.Error = describe(err)
		} else {
			response.Result = &encoded
		}
		return nil
	}); err != nil {
		response.Error = describe(err)
	}
	c.cancel()
	c.stop(nil)

	c.mu.Lock()
	c.finished = true
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.begun {
		c.report("end")
	}
	if response.Error != nil {
		c.after = nil
	}
	c.mu.Unlock()
	// This cannot fail: the connection outlives every call, and writing only queues.
	_ = c.peer.conn.SendResponse(c.ctx, response)
}
