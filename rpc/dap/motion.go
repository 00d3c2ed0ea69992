package dap

import (
	"slices"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
	"slipway/launch/rankset"
)

// motionArguments has SingleThread for pause too, which the protocol lacks. Ranks is Slipway's own.
type motionArguments struct {
	ThreadID     int
	SingleThread bool
	Granularity  string
	Ranks        string
}

func (r *request) aim(c *session, a *motionArguments) (debug.Aim, error) {
	t := r.handles.thread(a.ThreadID)
	if a.Ranks != "" {
		return aimAtRanks(c, a.Ranks, t)
	}
	ranks := c.Ranks()
	if slices.ContainsFunc(ranks, func(rank debug.Rank) bool { return rank.Number == t.rank }) {
		return debug.Aim{Rank: t.rank, Thread: t.number, Alone: a.SingleThread}, nil
	}
	// Some clients name no thread, or one that has just ended, when they mean all.
	if !a.SingleThread && len(ranks) > 0 {
		return debug.Aim{Rank: anyRank}, nil
	}
	return debug.Aim{}, fault.New(fault.NotFound, "no rank under the debugger has the thread %d", a.ThreadID)
}

// aimAtRanks aims at the ranks that a request names, whatever the focus. Its thread counts only if it is among them.
func aimAtRanks(c *session, written string, t thread) (debug.Aim, error) {
	set, err := rankset.Parse(written)
	if err != nil {
		return debug.Aim{}, fault.At("ranks", "%v", err)
	}
	present, err := c.Present(set)
	if err != nil {
		return debug.Aim{}, err
	}
	if !present.Covers(t.rank) {
		return debug.Aim{Rank: anyRank, Ranks: present}, nil
	}
	return debug.Aim{Rank: t.rank, Thread: t.number, Ranks: present}, nil
}

func move(byLine, byInstruction gdb.Motion) func(*request, *session, *motionArguments) work {
	return func(r *request, c *session, a *motionArguments) work {
		aim, err := r.aim(c, a)
		if err != nil {
			return done(nil, err)
		}
		motion := byLine
		if a.Granularity == "instruction" {
			motion = byInstruction
		}
		c.Resume(motion, aim, func(all bool) {
			if motion == gdb.Continue {
				r.expect(anyRank)
				r.reply(object{"allThreadsContinued": all}, nil)
			} else {
				r.expect(aim.Rank)
				r.reply(nil, nil)
			}
		})
		return nil
	}
}

func pause(r *request, c *session, a *motionArguments) work {
	aim, err := r.aim(c, a)
	if err != nil {
		return done(nil, err)
	}
	c.Pause(aim, func() {
		r.expect(aim.Rank)
		r.reply(nil, nil)
	})
	return nil
}
