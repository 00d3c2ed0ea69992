package dap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
)

// request is one message from the client.
type request struct {
	Seq       int
	Type      string
	Command   string
	Arguments json.RawMessage

	*server `json:"-"`
	ctx     context.Context
	cancel  context.CancelFunc
	replied sync.Once
}

// work is what is left of a request once later ones may start.
type work func() (body any, err error)

// done returns the work of a request whose outcome is known.
func done(body any, err error) work { return func() (any, error) { return body, err } }

func (r *request) run() {
	defer r.recoverPanic()
	handler := handlers[r.Command]
	if handler == nil {
		r.reply(nil, fault.New(fault.Unsupported, "Slipway has no request %.60q", r.Command))
		return
	}
	if r.starts() && r.ctx.Err() != nil {
		r.reply(nil, r.ctx.Err())
		return
	}
	if rest := handler(r); rest != nil {
		go func() {
			defer r.recoverPanic()
			r.reply(rest())
		}()
	}
}

// recoverPanic keeps a panic to the request that caused it.
func (r *request) recoverPanic() {
	if failure := recover(); failure != nil {
		slog.Error("a request panicked", "command", r.Command, "failure", failure, "stack", string(debug.Stack()))
		r.reply(nil, fault.New(fault.Internal, "Slipway failed at this request; its standard error has the details"))
	}
}

// reply answers the request, unless that has been done.
func (r *request) reply(body any, err error) {
	r.replied.Do(func() {
		response := object{"type": "response", "request_seq": r.Seq, "command": r.Command, "success": err == nil}
		if err != nil {
			response["message"], body = r.describe(err)
		}
		if body != nil {
			response["body"] = body
		}
		r.out.send(response)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.cancel != nil {
			r.cancel()
			delete(r.pending, r.Seq)
		}
	})
}

// describe returns the message and the body of an error response.
func (r *request) describe(err error) (message string, body any) {
	failure := fault.Of(err)
	message = err.Error()
	switch {
	case errors.Is(err, gdb.ErrRunning):
		return "notStopped", object{"error": object{"id": 1, "format": "the rank is running; pause it first"}}
	case failure.Kind == fault.Cancelled, r.starts() && r.ctx != nil && r.ctx.Err() != nil:
		return "cancelled", nil
	}
	// Braces in a format would be taken for its variables.
	variables := object{"_message": inert(message), "kind": fmt.Sprint(failure.Kind)}
	details := object{"error": object{"id": 1, "format": "{_message}", "variables": variables, "showUser": r.starts()}}
	if failure.Clash != nil {
		details["conflict"] = failure.Clash
	}
	if advice := failure.Advice(); advice != nil {
		details["advice"] = advice
	}
	return message, details
}

// starts reports whether the request starts a session, and so may wait in a queue.
func (r *request) starts() bool {
	return r.Command == "launch" || r.Command == "attach" || r.Command == "restart"
}
