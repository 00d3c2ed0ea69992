package rpc

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch"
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

// report is a launch.Progress.
func (r *request) report(activity launch.Activity) { r.Progress(activity.Message) }

// method is one row of the method table.
type method struct {
	name, summary  string
	params, result reflect.Type
	run            func(*request) (any, error)
	// ordered makes later requests wait until this one has called registered, or has ended.
	ordered bool
}

// checker is params that can say what else is wrong with them when they could be read only in part.
type checker interface {
	check(*request) fault.Problems
}

func handle[P, R any](name, summary string, handler func(*request, *P) (R, error)) method {
	return method{name: name, summary: summary, params: reflect.TypeFor[P](), result: reflect.TypeFor[R](), run: func(r *request) (any, error) {
		params, text := new(P), r.Params
		if text == nil || string(text) == "[]" {
			text = []byte("{}")
		}
		problems := document.DecodeJSON(text, params)
		if len(problems) == 0 {
			return handler(r, params)
		}
		if more, ok := any(params).(checker); ok {
			problems = append(problems, slices.DeleteFunc(more.check(r), func(p fault.Problem) bool {
				// A value that could not be read would be reported again as a missing one.
				return slices.ContainsFunc(problems, func(known fault.Problem) bool { return strings.HasPrefix(p.Key, known.Key) || known.Key == "" })
			})...)
		}
		return nil, problems.Err()
	}}
}

func (m method) inOrder() method {
	m.ordered = true
	return m
}

func (s *server) dispatch(call *wire.Call) wire.Work {
	table := methods()
	i := slices.IndexFunc(table, func(m method) bool { return m.name == call.Method })
	if i < 0 {
		return func(context.Context) (any, error) {
			return nil, fmt.Errorf("%w %.100q%s; rpc.discover lists the methods", wire.ErrNoMethod, call.Method, fault.Suggest(call.Method, Methods()))
		}
	}
	earlier, registered := s.arrivals.last(""), func() {}
	if table[i].ordered {
		earlier, registered = s.arrivals.join("")
	}
	waits := !isClosed(earlier)
	return func(ctx context.Context) (any, error) {
		defer registered()
		// Even a cancelled request waits, so that those behind it keep their order.
		<-earlier
		if waits && isCalledOff(call) {
			return nil, context.Canceled
		}
		if slices.Contains(needNoListener, call.Method) {
			ctx = call.Lasting()
		}
		return table[i].run(&request{server: s, Call: call, ctx: ctx, registered: registered})
	}
}

// needNoListener holds the methods that are called for their effect, and so go on when the client is gone.
var needNoListener = []string{
	"manager/add", "job/cancel", "job/hold", "job/release", "job/suspend", "job/resume", "job/signal", "job/forget",
}

// isCalledOff reports whether a request that has not begun must not begin. A submission survives a shutdown.
func isCalledOff(call *wire.Call) bool {
	if call.Method == "job/submit" || call.Method == "job/run" {
		return call.Withdrawn()
	}
	return call.Lasting().Err() != nil
}
