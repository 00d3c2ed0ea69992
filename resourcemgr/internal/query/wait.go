package query

import (
	"context"
	"time"

	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Wait returns a job, or one task of it, once it is final or has reached a state,
// or at once if nobody is sending it. If ctx ends, the job as it is comes with the error.
func (j *Jobs) Wait(ctx context.Context, id string, task int, until lifecycle.State) (records.Job, error) {
	return j.Observe(ctx, id, task, until, func(records.Job) {})
}

// Observe is Wait, and meanwhile passes the job to see each time it may have changed.
func (j *Jobs) Observe(
	ctx context.Context, id string, task int, until lifecycle.State, see func(records.Job),
) (records.Job, error) {
	j.records.Follow()
	changed, stop := j.records.Watch(id)
	defer stop()
	r, err := j.monitored(ctx, id)
	for err == nil {
		var job records.Job
		job, err = j.ViewTask(r, task)
		if err != nil || job.State.Reached(until) || j.records.Interrupted(r) {
			return job, err
		}
		see(job)
		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-changed:
			r, err = j.records.Peek(id)
		case <-j.recheck(r):
			r, err = j.Current(ctx, id)
		}
	}
	return records.Job{}, err
}

// monitored is Current for a job that is to be waited for, so it also starts a manager that the user has stopped.
func (j *Jobs) monitored(ctx context.Context, id string) (*records.Record, error) {
	r, err := j.records.Peek(id)
	if err != nil {
		return nil, err
	}
	if !r.State.Final() && j.monitors.Paused(r.Manager) {
		if _, err := j.monitors.Connect(ctx, r.Manager, managers.OnRequest); err != nil {
			return nil, err
		}
	}
	if j.monitors.IsCurrent(r) && r.State != lifecycle.Lost {
		// This spares a look at the disk.
		return r, nil
	}
	return j.Current(ctx, id)
}

// recheck returns when to look for what changes no record, or nil.
func (j *Jobs) recheck(r *records.Record) <-chan time.Time {
	switch {
	case r.State == lifecycle.Submitting:
		// The job's sender may die.
		return time.After(200 * time.Millisecond)
	case j.monitors.Running(r.Manager) == nil:
		// A manager that could not start may be able to later.
		return time.After(10 * time.Second)
	}
	return nil
}
