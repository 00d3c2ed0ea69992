package resourcemgr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr/lifecycle"
)

var errGone = errors.New("the scheduler no longer knows it")

// control runs a command that acts on a job, or on one of its tasks, and never on another job that has its id.
func (c *session) control(ctx context.Context, name string, r *record, task int, signal string) error {
	if !c.sees(r) {
		return fault.New(fault.Unreachable, "job %s runs on %s, and can be reached only there, not from %s", r.ID, r.Machine, c.host.Node())
	}
	variables := definitions.Variables{
		Root:      r.root(),
		Folder:    r.Folder,
		Directory: shell.Word(c.jobDirectory(r)),
		Cluster:   r.Cluster,
		Signal:    signal,
	}
	references := r.references()
	if unit, _ := r.unit(task); task != NoTask {
		variables.Task, references = strconv.Itoa(task), []definitions.Reference{{NativeID: unit.NativeID}}
	}
	reassigned, err := c.reassignedIDs(ctx, r)
	if err != nil && name == definitions.Cancel {
		return fmt.Errorf("%w: %w", errCancelOwed, err)
	}
	if err != nil {
		return err
	}
	gone := true
	for _, reference := range references {
		if slices.Contains(reassigned, reference.NativeID) {
			continue
		}
		variables.NativeID = reference.NativeID
		verdict, err := c.ask(ctx, name, variables, func(definitions.Record) {})
		if err != nil {
			return err
		}
		gone = gone && verdict.Meaning == definitions.Gone
	}
	if gone && name != definitions.Cancel {
		c.askAll(0)
		if nativeID := references[0].NativeID; slices.Contains(reassigned, nativeID) {
			return errReassigned(r, nativeID)
		}
		return fault.New(fault.Conflict, "job %s has just ended: %w", r.ID, errGone)
	}
	return nil
}

// transition is what a control command does to the units that it applies to.
type transition struct {
	from   []lifecycle.State
	to     lifecycle.State
	advice string
}

var transitions = map[string]transition{
	definitions.Hold:    {[]lifecycle.State{lifecycle.Queued}, lifecycle.Held, "only a queued job can be held, and a running one suspended"},
	definitions.Release: {[]lifecycle.State{lifecycle.Held}, lifecycle.Queued, "only a held job can be released"},
	definitions.Suspend: {[]lifecycle.State{lifecycle.Running}, lifecycle.Suspended, "only a running job can be suspended, and a queued one held"},
	definitions.Resume:  {[]lifecycle.State{lifecycle.Suspended}, lifecycle.Running, "only a suspended job can be resumed"},
	definitions.Signal:  {[]lifecycle.State{lifecycle.Running, lifecycle.Suspended}, "", "only a running job can be signalled"},
}

func (t transition) applies(u *lifecycle.Unit) bool { return slices.Contains(t.from, u.State) }

// Control holds, releases, suspends, resumes or signals a job, or one task of it.
// verb is the name of the definition's command.
func (s *Service) Control(ctx context.Context, verb, id string, task int, signal string) (Job, error) {
	if _, err := s.Wait(ctx, id, task, lifecycle.Queued); err != nil {
		return Job{}, err
	}
	c, r, err := s.reach(ctx, id)
	if err != nil {
		return Job{}, err
	}
	if !c.definition().Commands.Has(verb) {
		return Job{}, fault.New(fault.Unsupported, "the manager %s cannot %s a job: its definition %s has no such command", r.Manager, verb, c.definition().Name)
	}
	change := transitions[verb]
	count := func() (applicable, already int) {
		r.each(task, func(u *lifecycle.Unit) {
			if change.applies(u) {
				applicable++
			} else if u.State == change.to {
				already++
			}
		})
		return applicable, already
	}
	// The job may have been changed from outside since the last poll, or have just started.
	if applicable, _ := count(); !r.State.Final() && r.NativeID != "" && c.sees(r) && (applicable == 0 || verb == definitions.Hold) {
		if r, err = c.awaitStart(ctx, r, task, change); err != nil {
			return Job{}, err
		}
	}
	if applicable, already := count(); applicable == 0 {
		job, _ := s.viewTask(r, task)
		if already > 0 {
			return job, nil
		}
		return Job{}, fault.New(fault.Conflict, "job %s is %s; %s", id, job.State, change.advice)
	}
	if verb == definitions.Signal && (signal == "TERM" || signal == c.definition().Script.StopSignal) {
		// This comes first, since another process may see the job's end at once.
		_, err := c.update(r, func(r *record) {
			r.each(task, func(u *lifecycle.Unit) { u.Signalled = u.Signalled || change.applies(u) })
		})
		if err != nil {
			return Job{}, err
		}
	}
	if verb == definitions.Signal {
		err = c.signal(ctx, r, task, signal)
	} else {
		err = c.control(ctx, verb, r, task, "")
	}
	if err != nil {
		return Job{}, err
	}
	r, err = c.update(r, func(r *record) {
		r.each(task, func(u *lifecycle.Unit) {
			if change.applies(u) && change.to != "" {
				u.Enter(change.to, "", time.Now().UTC())
			} else if change.applies(u) {
				// A signal may stop or kill it, so the next query should include it.
				u.NativeState = ""
			}
		})
	})
	if err != nil {
		return Job{}, err
	}
	c.askFresh()
	return s.viewTask(r, task)
}

// awaitStart confirms a job's state before a command is refused because of it. A
// job that was submitted a moment ago is given that moment to start.
func (c *session) awaitStart(ctx context.Context, r *record, task int, change transition) (*record, error) {
	if moment := time.Until(r.Submitted.Add(confirmDelay)); change.from[0] == lifecycle.Running && r.State == lifecycle.Queued {
		waiting, cancel := context.WithTimeout(ctx, moment)
		defer cancel()
		_, _ = c.service.Wait(waiting, r.ID, task, lifecycle.Running)
	}
	if err := c.confirm(ctx, []*record{r}); err != nil {
		return nil, err
	}
	return c.service.jobs.peek(r.ID)
}

// reach returns a job's session and its record.
func (s *Service) reach(ctx context.Context, id string) (*session, *record, error) {
	r, err := s.jobs.refresh(id, false)
	if err != nil {
		return nil, nil, err
	}
	c, err := s.hostOf(ctx, r, onRequest)
	return c, r, err
}
