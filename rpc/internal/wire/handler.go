package wire

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

// handler is the library's Handler. It starts a Call for each request, and keeps the calls that can be cancelled.
type handler struct {
	dispatch Dispatch
	stream   *stream
	out      *outbox
	// lasting ends on shutdown, and with Serve's context. ctx also ends when the client is gone.
	lasting, ctx context.Context
	stop, cancel context.CancelFunc
	// running counts the goroutines of Work and of AfterReply.
	running sync.WaitGroup

	// Only the read loop changes these. shutdowns holds the functions that reply to shutdown requests.
	lastCall  uint64
	shutdowns []func()

	mu      sync.Mutex
	pending map[*Call]bool
}

func newHandler(ctx context.Context, dispatch Dispatch, stream *stream, out *outbox) *handler {
	h := &handler{dispatch: dispatch, stream: stream, out: out, pending: map[*Call]bool{}}
	h.lasting, h.stop = context.WithCancel(ctx)
	h.ctx, h.cancel = context.WithCancel(h.lasting)
	context.AfterFunc(out.alive, h.cancel)
	return h
}

// Handle starts a request or a notification. It runs on the read loop, and does not block.
func (h *handler) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	call := h.newCall(request)
	serve := func(work Work) { h.serve(request, call, work) }
	switch {
	case request.Method == "shutdown":
		h.shutdowns = append(h.shutdowns, func() { serve(succeed) })
		h.stop()
		h.stream.endInput(nil)
	case request.Method == "$/cancelRequest":
		h.cancelRequest(call.Params)
		serve(succeed)
	case request.Notif && strings.HasPrefix(request.Method, "$/"):
		serve(succeed)
	default:
		work := h.workOf(call)
		h.running.Go(func() { serve(work) })
	}
}

func (h *handler) newCall(request *jsonrpc2.Request) *Call {
	if h.out.alive.Err() != nil {
		// The AfterFunc does this too, but may not have run yet.
		h.cancel()
	}
	h.lastCall++
	from := h.stream.originOf(request)
	params, token := takeToken(request.Params, from.id)
	call := &Call{
		Method:   request.Method,
		Params:   params,
		origin:   from,
		progress: newReporter(h.out, token, h.lastCall),
	}
	call.ctx, call.cancel = context.WithCancel(h.ctx)
	call.lasting, call.stop = context.WithCancelCause(h.lasting)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pending[call] = true
	return call
}

func (h *handler) workOf(call *Call) (work Work) {
	err := guard(call.Method, func() error {
		work = h.dispatch(call)
		return nil
	})
	if err != nil {
		return func(context.Context) (any, error) { return nil, err }
	}
	return work
}

// serve does a call's work, replies, and starts what is to run after the reply.
func (h *handler) serve(request *jsonrpc2.Request, call *Call, work Work) {
	var result any
	err := guard(call.Method, func() (err error) {
		result, err = work(call.ctx)
		return err
	})
	after := call.end()
	h.mu.Lock()
	delete(h.pending, call)
	h.mu.Unlock()

	if err == nil && !request.Notif {
		err = h.stream.reply(request.ID, "result", result)
	}
	switch {
	case err == nil:
		call.origin.whenQueued(func() { h.startAll(after) })
	case !request.Notif:
		_ = h.stream.reply(request.ID, "error", describeSafely(call.Method, err)) // Its data is already JSON.
	}
}

func (h *handler) startAll(functions []func(context.Context)) {
	for _, function := range functions {
		h.running.Go(func() {
			_ = guard("the work after a reply", func() error {
				function(h.ctx)
				return nil
			})
		})
	}
}

// cancelRequest cancels every pending request with the id in params.
func (h *handler) cancelRequest(params json.RawMessage) {
	var target struct{ ID json.RawMessage }
	if json.Unmarshal(params, &target) != nil || target.ID == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for call := range h.pending {
		if sameID(call.origin.id, target.ID) {
			call.stop(errWithdrawn)
			call.cancel()
		}
	}
}

// finish waits for all work, and then answers the requests for shutdown. The read loop must be past its last request.
func (h *handler) finish() {
	h.running.Wait()
	for _, reply := range h.shutdowns {
		reply()
	}
	// Such a reply may have completed a batch, whose AfterReply functions start only then.
	h.running.Wait()
}
