package dap

import (
	"time"

	godap "github.com/google/go-dap"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/rankset"
)

// ranksInterval is how long further ranks get to stop or go on, before slipway/ranks tells of them all.
const ranksInterval = 100 * time.Millisecond

func rankStates(r *request, c *session, _ *struct{}) work {
	return func() (any, error) { return c.States(r.ctx), nil }
}

func (r *request) watchRanks() work {
	r.reply(nil, nil)
	r.watchingRanks.Do(func() { go r.sendRanks() })
	r.noteRanksChanged()
	return nil
}

func (s *server) noteRanksChanged() {
	select {
	case s.ranksChanged <- struct{}{}:
	default:
	}
}

func (s *server) sendRanks() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.ranksChanged:
		}
		time.Sleep(ranksInterval)
		select {
		case <-s.ranksChanged:
		default:
		}
		if c := s.currentSession(); c != nil {
			s.out.event("slipway/ranks", c.States(s.ctx))
		}
	}
}

type rankChoice struct {
	Ranks string `json:"ranks" jsonschema:"Such as 0,2-3, or all."`
}

func focus(r *request, c *session, a *rankChoice) work {
	set, err := rankset.Parse(a.Ranks)
	if err != nil {
		return done(nil, fault.At("ranks", "%v", err))
	}
	present, err := c.Focus(set)
	r.noteRanksChanged()
	return done(rankChoice{present.String()}, err)
}

// askedRanks is the ranks that a request is for.
type askedRanks struct {
	Ranks string `json:"ranks,omitempty" jsonschema:"Such as 0,2-3, or all. By default those in focus."`
}

func (a askedRanks) in(c *session) (rankset.Set, error) {
	if a.Ranks == "" {
		return c.Focused(), nil
	}
	set, err := rankset.Parse(a.Ranks)
	if err != nil {
		return nil, fault.At("ranks", "%v", err)
	}
	return set, nil
}

type valuesArguments struct {
	Expression string `json:"expression" jsonschema:"It may call functions, and assign."`
	Command    bool   `json:"command,omitempty" jsonschema:"The expression is a command for gdb, and its output is the value."`
	askedRanks
	FrameID int   `json:"frameId,omitempty" jsonschema:"The chosen frame. Other ranks answer from their innermost frame of its function."`
	Hex     *bool `json:"hex,omitempty" jsonschema:"Integers in hexadecimal. By default as the console's -hex has it."`
}

func mergedValues(r *request, c *session, a *valuesArguments) work {
	ranks, err := a.in(c)
	if err != nil {
		return done(nil, err)
	}
	if a.Expression == "" {
		return done(nil, fault.At("expression", "is required"))
	}
	var format *godap.ValueFormat
	if a.Hex != nil {
		format = &godap.ValueFormat{Hex: *a.Hex}
	}
	question := debug.Question{Ranks: ranks, Selected: r.selection(a.FrameID), Format: r.format(format)}
	wait := c.Values(question, a.Expression, a.Command)
	return func() (any, error) { return wait(r.ctx) }
}

type stacksArguments struct {
	askedRanks
	Variables bool `json:"variables,omitempty" jsonschema:"Add the variables of the user's innermost frame, merged over ranks."`
}

func mergedStacks(r *request, c *session, a *stacksArguments) work {
	ranks, err := a.in(c)
	if err != nil {
		return done(nil, err)
	}
	wait := c.Stacks(ranks, a.Variables)
	return func() (any, error) { return wait(r.ctx) }
}
