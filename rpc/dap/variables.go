package dap

import (
	"strings"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
)

func scopes(r *request, c *session, a *godap.ScopesArguments) work {
	frame, err := r.handles.referred(a.FrameId)
	if err != nil {
		return done(nil, err)
	}
	offered := []gdb.Scope{gdb.Locals, gdb.Globals}
	if c.HasRegisters() {
		offered = append(offered, gdb.Registers)
	}
	var list []godap.Scope
	for _, scope := range offered {
		frame.Scope = scope
		name := strings.ToUpper(string(scope[:1])) + string(scope[1:])
		list = append(list, godap.Scope{
			Name:               name,
			PresentationHint:   string(scope),
			VariablesReference: r.handles.refer(frame),
			Expensive:          scope != gdb.Locals,
		})
	}
	return done(object{"scopes": list}, nil)
}

// parts returns the reference to what a variable holds, or 0.
func (s *server) parts(rank int, v gdb.Variable) int {
	if v.Handle == 0 {
		return 0
	}
	return s.handles.refer(reference{
		rank:      rank,
		Container: gdb.Container{Handle: v.Handle},
		indexed:   v.Indexed > 0,
		span:      span{count: v.Indexed},
	})
}

func variables(r *request, c *session, a *godap.VariablesArguments) work {
	in, err := r.handles.referred(a.VariablesReference)
	if err != nil {
		return done(nil, err)
	}
	wanted, some := in.span.within(a.Start, a.Count)
	// A container has either elements or names, and editors ask for both.
	if !some || (a.Filter == "named" && in.indexed) || (a.Filter == "indexed" && !in.indexed) {
		return done(object{"variables": []godap.Variable{}}, nil)
	}
	page := relay.PageParams{Container: in.Container, Start: wanted.first, Count: wanted.count}
	paged := wanted.count == toTheEnd || wanted.count > largestPage || a.Count <= 0 && wanted.count > pageSize
	if paged {
		// The one beyond the page shows that there are more.
		page.Count = pageSize + 1
	}
	page.Format = r.format(a.Format)
	wait := debug.Ask(c.Session, in.rank, relay.Variables, page)
	return func() (any, error) {
		found, err := wait(r.ctx)
		list := make([]godap.Variable, len(found))
		for i, v := range found {
			list[i] = godap.Variable{
				Name:               v.Name,
				Value:              v.Value,
				Type:               v.Type,
				EvaluateName:       v.Expression,
				VariablesReference: r.parts(in.rank, v),
				IndexedVariables:   v.Indexed,
				MemoryReference:    memoryReference(in.rank, v.Address),
			}
		}
		if paged && len(list) > pageSize {
			list = append(list[:pageSize], r.furtherPages(in, wanted)...)
		}
		return object{"variables": list}, err
	}
}

// evaluate asks all ranks for the console, and otherwise the rank of the frame.
func evaluate(r *request, c *session, a *godap.EvaluateArguments) work {
	if a.Context == "repl" || a.FrameId == 0 {
		return r.console(c, a, r.selection(a.FrameId))
	}
	frame, err := r.handles.referred(a.FrameId)
	if err != nil {
		return done(nil, err)
	}
	question := relay.EvaluateParams{Place: &frame.Place, Text: a.Expression, MayCall: a.Context != "hover"}
	question.Format = r.format(a.Format)
	wait := debug.Ask(c.Session, frame.rank, relay.Evaluate, question)
	return func() (any, error) {
		v, err := wait(r.ctx)
		return godap.EvaluateResponseBody{
			Result:             v.Value,
			Type:               v.Type,
			VariablesReference: r.parts(frame.rank, v),
			IndexedVariables:   v.Indexed,
			MemoryReference:    memoryReference(frame.rank, v.Address),
		}, err
	}
}

func (r *request) console(c *session, a *godap.EvaluateArguments, selected *debug.Selection) work {
	if a.Context == "hover" {
		return done(nil, fault.New(fault.NotFound, "no frame is chosen"))
	}
	if own := r.adapterCommand(c, a.Expression); own != nil {
		return own
	}
	wait := c.Console(a.Expression, selected, r.format(a.Format))
	return func() (any, error) {
		reply, err := wait(r.ctx)
		body := godap.EvaluateResponseBody{Result: reply.Text}
		if v := reply.Variable; v != nil {
			body.Type, body.VariablesReference, body.IndexedVariables = v.Type, r.parts(reply.Rank, *v), v.Indexed
			body.MemoryReference = memoryReference(reply.Rank, v.Address)
		}
		r.reply(body, err)
		// The line may have changed the focus, a frame, or a value that a client shows beside the ranks.
		r.noteRanksChanged()
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.client.SupportsInvalidatedEvent && err == nil && a.Context == "repl" {
			// It may have been an assignment.
			r.out.event("invalidated", object{"areas": []string{"variables"}})
		}
		return nil, nil
	}
}
