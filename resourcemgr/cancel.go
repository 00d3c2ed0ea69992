package resourcemgr

import (
	"cmp"
	"context"
	"errors"
	"path"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// anyone is the Canceller of a job whose cancel is left to whichever process next can send it.
const anyone = "-"

// errCancelOwed marks a cancel that was not sent, since the scheduler could not be asked whose the job's id is.
var errCancelOwed = errors.New("the cancel is on record, and is sent once Slipway can ask for the job's status again")

// Cancel ends a job, or one task of it. It waits a moment for the job to be
// final; one that resists takes as long as the scheduler allows it.
func (s *Service) Cancel(ctx context.Context, id string, task int) (Job, error) {
	if r, err := s.jobs.refresh(id, false); err == nil && r.Unsent && task == NoTask {
		// What keeps this from the record also shows below.
		_, _ = s.jobs.update(r, func(r *record) {
			if r.Unsent {
				r.endUnsent(lifecycle.Cancelled, "")
			}
		})
	}
	if job, err := s.Get(ctx, id, task); err != nil || job.State.Final() {
		job.Launch = nil
		return job, err
	}
	if task != NoTask {
		if job, err := s.Wait(ctx, id, task, lifecycle.Queued); err != nil || job.State == lifecycle.Submitting {
			return Job{}, cmp.Or(err, error(fault.New(fault.Conflict, "job %s was interrupted; submit it again first, or cancel all of it", id)))
		}
	}
	c, r, err := s.reach(ctx, id)
	if err != nil {
		return Job{}, err
	}
	if err := c.requestCancel(s.ctx, r, task); err != nil {
		return Job{}, err
	}
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	job, err := s.Wait(waiting, id, task, lifecycle.Completed)
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return job, err
}

// requestCancel puts the intent on record first, so that the job's end is read rightly
// whoever sees it, and so that another process goes on with it if this one dies.
func (c *session) requestCancel(ctx context.Context, r *record, task int) error {
	s, self := c.service, c.service.canceller()
	var before *record
	r, err := c.update(r, func(r *record) {
		if u, err := r.unit(task); err == nil && !u.State.Final() {
			if !u.Cancelling {
				before = r.clone()
			}
			r.setCancelling(task)
			if u.Canceller = self; r.State == lifecycle.Submitting {
				u.Canceller = anyone
			}
		}
	})
	if err != nil {
		return err
	}
	switch t := s.terminal(r); {
	case r.State != lifecycle.Submitting:
		// The caller hears of a failure, so only an earlier request still holds after one.
		err = c.cancel(ctx, r, task, before)
	case s.interrupted(r):
		err = c.cancelInterrupted(ctx, r)
	case t != nil:
		t.close()
	}
	return err
}

// canceller names this process, if the disk has room for that.
func (s *Service) canceller() string {
	owner, _ := s.store.Owner()
	return cmp.Or(owner, anyone)
}

func (r *record) setCancelling(task int) {
	if task == NoTask && !r.State.Final() {
		r.Cancelling = true
	}
	r.each(task, func(u *lifecycle.Unit) { u.Cancelling = u.Cancelling || !u.State.Final() })
}

// callOff takes back setCancelling, except for the tasks that were being cancelled before.
func (r *record) callOff(task int, before *record) {
	if task == NoTask && !r.State.Final() {
		r.Cancelling = false
	}
	for index, u := range r.units() {
		if was, err := before.unit(index); err == nil && !u.State.Final() && (task == NoTask || task == index) {
			u.Cancelling = was.Cancelling
		}
	}
}

// cancel tells the scheduler, as the Canceller. If its command fails, the cancel is called off, given the record from
// before it. Without that, or if it never came to the command, it is owed, and is left for later.
func (c *session) cancel(ctx context.Context, r *record, task int, before *record) error {
	err := c.control(ctx, definitions.Cancel, r, task, "")
	self, owed := c.service.canceller(), errors.Is(err, errCancelOwed)
	// If this fails, the scheduler is at worst told twice.
	_, _ = c.update(r, func(r *record) {
		if err == nil {
			// Another request may have failed meanwhile, and called it off.
			r.setCancelling(task)
		}
		switch u, absent := r.unit(task); {
		case absent != nil || u.Canceller != self:
		case err == nil:
			u.Canceller = ""
		case before == nil || owed:
			u.Canceller = anyone
		default:
			u.Canceller = ""
			r.callOff(task, before)
		}
	})
	if task == NoTask && (err == nil || owed) {
		// A full disk must not keep a job from being cancelled.
		_ = c.bar(ctx, r)
	}
	if err != nil {
		return err
	}
	c.askUnsettled()
	return nil
}

// owedCancels returns the tasks, or NoTask, whose cancel the scheduler has not been told of, and nobody is sending.
func (s *Service) owedCancels(r *record) (tasks []int) {
	owed := func(u *lifecycle.Unit) bool {
		return u.Canceller != "" && !u.State.Final() && !s.store.Alive(u.Canceller)
	}
	if owed(&r.Unit) {
		return []int{NoTask}
	}
	for i := range r.Tasks {
		if owed(&r.Tasks[i].Unit) {
			tasks = append(tasks, r.Tasks[i].Index)
		}
	}
	return tasks
}

// finishCancels sends the cancels that a job is owed. What fails stays owed, for after the next status query.
func (c *session) finishCancels(ctx context.Context, r *record) {
	s := c.service
	if r = s.jobs.cached(r.ID); r == nil || len(s.owedCancels(r)) == 0 {
		return
	}
	if r.State == lifecycle.Submitting {
		if s.interrupted(r) {
			_ = c.cancelInterrupted(ctx, r)
		}
		return
	}
	var tasks []int
	self := s.canceller()
	r, _ = c.update(r, func(r *record) {
		tasks = s.owedCancels(r)
		for _, task := range tasks {
			r.oweCancel(task, self)
		}
	})
	for _, task := range tasks {
		_ = c.cancel(ctx, r, task, nil)
	}
}

func (r *record) oweCancel(task int, canceller string) {
	if u, err := r.unit(task); err == nil {
		u.Canceller = canceller
	}
}

// bar keeps a copy of the job that Slipway does not know of from ever starting.
func (c *session) bar(ctx context.Context, r *record) error {
	if r.Folder == "" {
		return nil
	}
	return c.host.Write(ctx, host.File{Path: path.Join(c.jobDirectory(r), jobscript.Cancelled)})
}

// unbar takes back the bar of a withdrawal that was cut short, for a job that is now sent again.
func (c *session) unbar(ctx context.Context, r *record) error {
	if r.Cancelling {
		return nil
	}
	return c.host.Remove(ctx, path.Join(c.jobDirectory(r), jobscript.Cancelled))
}

// withdraw makes sure that a job which may have been sent never starts, or else returns it as it was found.
func (c *session) withdraw(ctx context.Context, r *record) (*record, error) {
	barred := c.bar(ctx, r)
	found, err := c.recover(ctx, r)
	if len(found) > 0 {
		return found[0], nil
	}
	if barred != nil && !c.definition().Commands.Has(definitions.Find) {
		return nil, barred
	}
	if err == nil || barred != nil {
		return nil, err
	}
	// The bar stands in for the scheduler's word, but not for the job's own: it may have run already.
	if err := c.reread(ctx, r); err != nil {
		return nil, err
	}
	if r, err = c.service.jobs.latest(r); err != nil || r.State == lifecycle.Submitting {
		return nil, err
	}
	return r, nil
}

func (c *session) cancelInterrupted(ctx context.Context, r *record) error {
	found, err := c.withdraw(ctx, r)
	switch {
	case err != nil:
		return err
	case found == nil:
		return c.endUnsent(r, lifecycle.Cancelled, "")
	}
	c.finishCancels(ctx, found)
	return nil
}
