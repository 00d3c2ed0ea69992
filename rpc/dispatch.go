package rpc

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/rpc/internal/wire"
)

// request is one call of a method.
type request struct {
	*server
	*wire.Call
	ctx context.Context
	// registered lets the requests that came after this one start.
	registered func()
}

// report is an activity.Progress that tells the client.
func (r *request) report(a activity.Activity) {
	r.Report(wire.Activity{Message: a.Message, Copying: (*wire.Copying)(a.Copying), Blocked: a.Blocked})
}

// method is one row of the method table.
type method struct {
	name, summary  string
	params, result reflect.Type
	run            func(*request) (any, error)
	policy         policy
}

// policy is a set of rules for when a method's requests run.
type policy int

const (
	// concurrent requests wait for the ordered ones that came before them, and for nothing else.
	concurrent policy = 0
	// ordered makes later requests wait until this one has called registered, or has ended.
	ordered policy = 1 << iota
	// outlivesClient is for a method that is called for its effect, and so goes on when the client is gone.
	outlivesClient
	// outlivesShutdown is for a submission, which still begins after a shutdown unless the client has cancelled it.
	outlivesShutdown
)

func (p policy) has(rule policy) bool { return p&rule != 0 }

// handle makes a row of the method table. The handler's types give the method's schemas.
func handle[P, R any](name string, handler func(*request, *P) (R, error), policy policy, summary string) method {
	return method{
		name:    name,
		summary: summary,
		params:  reflect.TypeFor[P](),
		result:  reflect.TypeFor[R](),
		policy:  policy,
		run: func(r *request) (any, error) {
			params := new(P)
			if err := r.decodeParams(params); err != nil {
				return nil, err
			}
			return handler(r, params)
		},
	}
}

// checker is params that can say what else is wrong with them when they could be read only in part.
type checker interface {
	check(*request) fault.Problems
}

// completer is params that stand for more than they say, as the name of a saved launch does.
type completer interface {
	complete(*request) error
}

func (r *request) decodeParams(params any) error {
	text := r.Params
	if text == nil || string(text) == "[]" {
		text = []byte("{}")
	}
	unread := document.DecodeJSON(text, params)
	if more, canComplete := params.(completer); canComplete && len(unread) == 0 {
		return more.complete(r)
	}
	if more, canCheck := params.(checker); canCheck && len(unread) > 0 {
		return unread.Beside(more.check(r)).Err()
	}
	return unread.Err()
}

// dispatch is a wire.Dispatch. It takes the call's place in the order of arrival.
func (s *server) dispatch(call *wire.Call) wire.Work {
	index := slices.IndexFunc(methods(), func(m method) bool { return m.name == call.Method })
	if index < 0 {
		return func(context.Context) (any, error) { return nil, unknownMethod(call.Method) }
	}
	method := methods()[index]
	call.SetTitle(progressTitle(method.name))
	earlier, registered := s.arrivals.last(""), func() {}
	if method.policy.has(ordered) {
		earlier, registered = s.arrivals.join("")
	}
	waits := !isClosed(earlier)
	return func(ctx context.Context) (any, error) {
		defer registered()
		// Even a cancelled request waits, so that those behind it keep their order.
		<-earlier
		if waits && !method.policy.mayBegin(call) {
			return nil, context.Canceled
		}
		if method.policy.has(outlivesClient) {
			ctx = call.Lasting()
		}
		return method.run(&request{server: s, Call: call, ctx: ctx, registered: registered})
	}
}

// mayBegin reports whether a request that has waited for earlier ones is still wanted.
func (p policy) mayBegin(call *wire.Call) bool {
	if p.has(outlivesShutdown) {
		return !call.Withdrawn()
	}
	return call.Lasting().Err() == nil
}

func unknownMethod(name string) error {
	return fmt.Errorf("%w %.100q%s; rpc.discover lists the methods", wire.ErrNoMethod, name, fault.Suggest(name, Methods()))
}
