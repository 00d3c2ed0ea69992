package control

import (
	"context"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// transition is what a control command does to the units that it applies to.
type transition struct {
	from   []lifecycle.State
	to     lifecycle.State
	advice string
}

var transitions = map[string]transition{
	definitions.Hold: {
		from:   []lifecycle.State{lifecycle.Queued},
		to:     lifecycle.Held,
		advice: "only a queued job can be held, and a running one suspended",
	},
	definitions.Release: {
		from:   []lifecycle.State{lifecycle.Held},
		to:     lifecycle.Queued,
		advice: "only a held job can be released",
	},
	definitions.Suspend: {
		from:   []lifecycle.State{lifecycle.Running},
		to:     lifecycle.Suspended,
		advice: "only a running job can be suspended, and a queued one held",
	},
	definitions.Resume: {
		from:   []lifecycle.State{lifecycle.Suspended},
		to:     lifecycle.Running,
		advice: "only a suspended job can be resumed",
	},
	definitions.Signal: {
		from:   []lifecycle.State{lifecycle.Running, lifecycle.Suspended},
		advice: "only a running job can be signalled",
	},
}

func (t transition) applies(u *lifecycle.Unit) bool { return slices.Contains(t.from, u.State) }

// count returns to how many of a job's units, or of its one task, the transition applies, and how many are past it.
func (t transition) count(r *records.Record, task int) (applicable, done int) {
	r.Each(task, func(u *lifecycle.Unit) {
		if t.applies(u) {
			applicable++
		} else if u.State == t.to {
			done++
		}
	})
	return applicable, done
}

// record changes a unit once the command has succeeded.
func (t transition) record(u *lifecycle.Unit, now time.Time) {
	switch {
	case !t.applies(u):
	case t.to != "":
		u.Enter(t.to, "", now)
	default:
		// A signal may stop or kill the unit, so the next query should include it.
		u.NativeState = ""
	}
}

// Apply holds, releases, suspends, resumes or signals a job, or one task of it.
// verb is the name of the definition's command.
func (c *Controller) Apply(ctx context.Context, verb, id string, task int, signal string) (records.Job, error) {
	if _, err := c.Queries.Wait(ctx, id, task, lifecycle.Queued); err != nil {
		return records.Job{}, err
	}
	m, r, err := c.Queries.Reach(ctx, id)
	if err != nil {
		return records.Job{}, err
	}
	if !m.SchedulerOf(r).Has(verb) {
		return records.Job{}, fault.New(fault.Unsupported,
			"the manager %s cannot %s a job: its definition %s has no such command", r.Manager, verb, m.Definition().Name)
	}
	r, err = c.confirmFor(ctx, m, verb, r, task)
	if err != nil {
		return records.Job{}, err
	}
	change := transitions[verb]
	if applicable, done := change.count(r, task); applicable == 0 {
		job, _ := c.Queries.ViewTask(r, task)
		if done > 0 {
			return job, nil
		}
		return records.Job{}, fault.New(fault.Conflict, "job %s is %s; %s", id, job.State, change.advice)
	}

	if verb == definitions.Signal {
		err = c.signal(ctx, m, r, task, signal)
	} else {
		err = act(ctx, m, verb, r, task, "")
	}
	if err != nil {
		return records.Job{}, err
	}
	now := time.Now().UTC()
	r, err = m.Update(r, func(r *records.Record) { r.Each(task, func(u *lifecycle.Unit) { change.record(u, now) }) })
	if err != nil {
		return records.Job{}, err
	}
	m.AskFresh()
	return c.Queries.ViewTask(r, task)
}

// confirmFor asks for a job's state before a command is refused because of it, and before a hold. The job may
// have been changed from outside since the last poll. One that was just submitted is given a moment to start.
func (c *Controller) confirmFor(
	ctx context.Context, m *monitor.Monitor, verb string, r *records.Record, task int,
) (*records.Record, error) {
	change := transitions[verb]
	applicable, _ := change.count(r, task)
	if r.State.Final() || r.NativeID == "" || !m.Sees(r) || (applicable > 0 && verb != definitions.Hold) {
		return r, nil
	}
	if r.State == lifecycle.Queued && slices.Contains(change.from, lifecycle.Running) {
		waiting, stop := context.WithDeadline(ctx, r.Submitted.Add(monitor.ConfirmDelay))
		defer stop()
		_, _ = c.Queries.Wait(waiting, r.ID, task, lifecycle.Running)
	}
	if err := m.Confirm(ctx, r); err != nil {
		return nil, err
	}
	return c.Records.Latest(r)
}
