package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Records is what cancelling needs of the job records.
type Records interface {
	Refresh(id string) (*records.Record, error)
	Latest(job *records.Record) (*records.Record, error)
	LiveRecord(id string) *records.Record
	Update(job *records.Record, change func(*records.Record)) (*records.Record, error)
	SaveError(r *records.Record) error
	Interrupted(r *records.Record) bool
	Canceller() string
	OwedCancels(r *records.Record) []int
}

// Canceller takes a cancel from a job's record to its scheduler. All its state is in the records.
type Canceller struct{ Records Records }

// request puts a cancel on record first, so that the job's end is read rightly whoever sees it, and so that another
// process goes on with it if this one dies. beingSent is whether the rest is left to the job's sender.
func (c *Canceller) request(ctx context.Context, m *monitor.Monitor, r *records.Record, task int) (beingSent bool, _ error) {
	self := c.Records.Canceller()
	var before *records.Record
	r, err := m.Update(r, func(r *records.Record) {
		unit, err := r.UnitOf(task)
		if err != nil || unit.State.Final() {
			return
		}
		if !unit.Cancelling {
			before = r.Clone()
		}
		r.SetCancelling(task)
		r.OweCancel(task, self)
		if r.State == lifecycle.Submitting {
			r.OweCancel(task, records.Anyone)
		}
	})
	switch {
	case err != nil:
		return false, err
	case r.State.Final() && r.NativeID == "":
		// It has just ended, and the scheduler never had it.
		return false, nil
	case r.State != lifecycle.Submitting:
		// The caller hears of a failure, so only an earlier request still holds after one.
		return false, c.send(ctx, m, r, task, before)
	case c.Records.Interrupted(r):
		return false, c.CancelInterrupted(ctx, m, r)
	}
	// The sender, which may be another process, learns of the cancel only from the disk.
	if err := c.Records.SaveError(r); err != nil {
		return false, fmt.Errorf("job %s is being submitted, and its cancel cannot be put on record: %w", r.ID, err)
	}
	return true, nil
}

// send tells the scheduler of a cancel that is on record in this process's name. If the command fails, the cancel is
// called off, given the record from before it. Without that, or if it never came to the command, the cancel stays owed.
func (c *Canceller) send(
	ctx context.Context, m *monitor.Monitor, r *records.Record, task int, before *records.Record,
) error {
	err := act(ctx, m, definitions.Cancel, r, task, "")
	self, owed := c.Records.Canceller(), errors.Is(err, errCancelOwed)
	// If this fails, the scheduler is at worst told twice.
	_, _ = m.Update(r, func(r *records.Record) {
		if err == nil {
			// Another request may have failed meanwhile, and called the cancel off.
			r.SetCancelling(task)
		}
		switch unit, absent := r.UnitOf(task); {
		case absent != nil || unit.Canceller != self:
		case err == nil:
			r.OweCancel(task, "")
		case before == nil || owed:
			r.OweCancel(task, records.Anyone)
		default:
			r.OweCancel(task, "")
			r.CallOffCancel(task, before)
		}
	})
	if task == records.NoTask && (err == nil || owed) {
		// A full disk must not keep a job from being cancelled.
		_ = Bar(ctx, m, r)
	}
	if err != nil {
		return err
	}
	m.AskUnsettled()
	return nil
}

// SendOwed sends the cancels that a job is owed. What fails stays owed, for after the next status query.
func (c *Canceller) SendOwed(ctx context.Context, m *monitor.Monitor, job *records.Record) {
	r := c.Records.LiveRecord(job.ID)
	if r == nil || len(c.Records.OwedCancels(r)) == 0 {
		return
	}
	if r.State == lifecycle.Submitting {
		if c.Records.Interrupted(r) {
			_ = c.CancelInterrupted(ctx, m, r)
		}
		return
	}
	var tasks []int
	self := c.Records.Canceller()
	r, _ = m.Update(r, func(r *records.Record) {
		tasks = c.Records.OwedCancels(r)
		for _, task := range tasks {
			r.OweCancel(task, self)
		}
	})
	for _, task := range tasks {
		_ = c.send(ctx, m, r, task, nil)
	}
}

// DropDoomed takes a job whose dependency has failed out of the queue, where some schedulers would leave it for ever.
// If a step fails, the next status query leads here again.
func (c *Canceller) DropDoomed(ctx context.Context, m *monitor.Monitor, job *records.Record) {
	r, err := c.Records.Latest(job)
	if err != nil || !r.State.Waiting() {
		return
	}
	if err := act(ctx, m, definitions.Cancel, r, records.NoTask, ""); err != nil {
		return
	}
	if err := m.Reread(ctx, r); err != nil {
		return
	}
	now := time.Now().UTC()
	_, _ = m.Update(r, func(r *records.Record) {
		r.Each(records.NoTask, func(u *lifecycle.Unit) {
			if u.Attempts == 0 {
				u.Enter(lifecycle.Failed, lifecycle.Dependency, now)
			}
		})
	})
}
