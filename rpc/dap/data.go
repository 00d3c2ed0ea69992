package dap

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/rand/v2"

	godap "github.com/google/go-dap"

	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
)

// dataBreakpointInfo gives a gdb.Data as the id, in JSON, so that the id still has its meaning after a restart.
func dataBreakpointInfo(r *request, c *session, a *godap.DataBreakpointInfoArguments) work {
	in, err := r.dataContainer(c, a)
	if err != nil {
		return done(noData(err), nil)
	}
	wait := debug.Ask(c.Session, in.rank, relay.DescribeData, relay.DataParams{Container: in.Container, Name: a.Name})
	return func() (any, error) {
		data, err := wait(r.ctx)
		if errors.Is(err, gdb.ErrRunning) || r.ctx.Err() != nil {
			return nil, err
		}
		if err != nil {
			return noData(err), nil
		}
		if !data.Static {
			// A count would repeat the serials of an earlier session on the same ranks.
			data.Serial = int(rand.Int32())
		}
		id, err := json.Marshal(data)
		return object{
			"dataId":      string(id),
			"description": data.Expression,
			"accessTypes": []gdb.Access{gdb.Write, gdb.ReadWrite, gdb.Read},
			"canPersist":  data.Static,
		}, err
	}
}

// noData is the protocol's answer for what cannot be watched.
func noData(why error) object { return object{"dataId": nil, "description": why.Error()} }

// dataContainer returns what holds the variable, or else the frame in which its name is an expression.
func (s *server) dataContainer(c *session, a *godap.DataBreakpointInfoArguments) (reference, error) {
	if id := cmp.Or(a.VariablesReference, a.FrameId); id != 0 {
		return s.handles.referred(id)
	}
	rank, err := c.stoppedRank(0)
	return reference{rank: rank}, err
}

func setDataBreakpoints(r *request, c *session, a *breakpointArguments) work {
	return r.replace(c, "data", a, func(w requestedBreakpoint, b *debug.Breakpoint) {
		b.Function, b.Access = "", cmp.Or(w.AccessType, gdb.Write)
		if err := json.Unmarshal([]byte(w.DataID), &b.Data); err != nil || b.Data.Expression == "" {
			b.Mistake = "it needs a dataId that dataBreakpointInfo has given"
		}
	}, nil)
}
