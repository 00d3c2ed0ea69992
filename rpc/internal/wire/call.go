package wire

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
)

// Dispatch chooses the work for a call. It runs on the read loop, in order of arrival, also within a batch, and must
// not block. The Work that it returns always runs, even if the call is already cancelled.
type Dispatch func(call *Call) Work

// Work computes a reply in its own goroutine.
type Work func(ctx context.Context) (result any, err error)

func succeed(context.Context) (any, error) { return nil, nil }

// Call is one request or notification from the client.
type Call struct {
	Method string
	// Params is nil if absent or null, and need not be an object.
	Params json.RawMessage

	origin   origin
	progress *reporter
	ctx      context.Context
	cancel   context.CancelFunc
	lasting  context.Context
	stop     context.CancelCauseFunc

	mu    sync.Mutex
	after []func(context.Context)
}

var errWithdrawn = errors.New("the client has cancelled the request")

// Lasting returns a context like that of the call's Work, except that it goes on when the client is gone.
func (c *Call) Lasting() context.Context { return c.lasting }

// Withdrawn reports whether the client has cancelled this very call, with $/cancelRequest.
func (c *Call) Withdrawn() bool { return errors.Is(context.Cause(c.lasting), errWithdrawn) }

// SetTitle gives the heading of the call's progress. It is for a Dispatch, before the work starts.
func (c *Call) SetTitle(title string) { c.progress.title = title }

// Progress tells the client what a slow request is doing, by $/progress. Quick work and notifications report nothing.
func (c *Call) Progress(message string) { c.Report(Activity{Message: message}) }

// Report is Progress with the typed fields too.
func (c *Call) Report(activity Activity) { c.progress.report(activity) }

// AfterReply runs f in a goroutine once a successful reply, or its batch, is queued, and Serve waits for it.
// The context of f ends on shutdown, with Serve's, or when the client is gone. It does not end with the input:
// for that, f watches [Peer.InputEnded].
func (c *Call) AfterReply(f func(ctx context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.after = append(c.after, f)
}

// end releases the call's contexts, ends its progress, and returns the functions that were given to AfterReply.
func (c *Call) end() []func(context.Context) {
	c.cancel()
	c.stop(nil)
	c.progress.end()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.after
}
