package dap

import (
	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
)

// setVariable changes one rank. The console changes all.
func setVariable(r *request, c *session, a *godap.SetVariableArguments) work {
	return r.assign(c, a.VariablesReference, relay.Assign, relay.Assignment{
		Name:   a.Name,
		Value:  a.Value,
		Format: r.format(a.Format),
	})
}

// setExpression changes the rank of a frame. Without a frame, it would not be clear which ranks are meant.
func setExpression(r *request, c *session, a *godap.SetExpressionArguments) work {
	if a.FrameId == 0 {
		return done(nil, fault.New(fault.Invalid,
			"no frame is chosen; to change all ranks, type the assignment in the console"))
	}
	return r.assign(c, a.FrameId, relay.AssignExpression, relay.Assignment{
		Name:   a.Expression,
		Value:  a.Value,
		Format: r.format(a.Format),
	})
}

// assign makes an assignment within the frame or the container that has an id.
func (r *request) assign(c *session, id int, call relay.AssignCall, assignment relay.Assignment) work {
	in, err := r.handles.referred(id)
	if err != nil {
		return done(nil, err)
	}
	assignment.Container = in.Container
	wait := debug.Ask(c.Session, in.rank, call, assignment)
	return func() (any, error) {
		v, err := wait(r.ctx)
		body := object{"value": v.Value, "type": v.Type, "variablesReference": r.parts(in.rank, v)}
		if v.Indexed > 0 {
			body["indexedVariables"] = v.Indexed
		}
		if v.Address != 0 {
			body["memoryReference"] = memoryReference(in.rank, v.Address)
		}
		return body, err
	}
}
