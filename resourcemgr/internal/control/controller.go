package control

import (
	"context"
	"errors"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/ranks"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Queries is what a Controller needs to know of jobs.
type Queries interface {
	Get(ctx context.Context, id string, task int) (records.Job, error)
	Wait(ctx context.Context, id string, task int, until lifecycle.State) (records.Job, error)
	Reach(ctx context.Context, id string) (*monitor.Monitor, *records.Record, error)
	ViewTask(r *records.Record, task int) (records.Job, error)
}

// Ranks finds the processes of a running job.
type Ranks interface {
	Processes(ctx context.Context, id string, task int) ([]ranks.Process, error)
}

// Terminals closes the terminal of an interactive job, if this process has it.
type Terminals interface {
	HangUp(r *records.Record)
}

// Controller serves the requests that act on a job. It has no state of its own.
type Controller struct {
	// Lifetime ends when Slipway closes. A cancel is sent under it, so that it does not end with its request.
	Lifetime  context.Context
	Catalog   *definitions.Catalog
	Records   Records
	Queries   Queries
	Ranks     Ranks
	Terminals Terminals
	Canceller *Canceller
}

// Cancel ends a job, or one task of it. It waits a moment for the job to be
// final; one that resists takes as long as the scheduler allows it.
func (c *Controller) Cancel(ctx context.Context, id string, task int) (records.Job, error) {
	if task == records.NoTask {
		c.cancelUnsent(id)
	}
	if job, err := c.Queries.Get(ctx, id, task); err != nil || job.State.Final() {
		job.Launch = nil
		return job, err
	}
	if task != records.NoTask {
		job, err := c.Queries.Wait(ctx, id, task, lifecycle.Queued)
		if err != nil {
			return records.Job{}, err
		}
		if job.State == lifecycle.Submitting {
			return records.Job{}, fault.New(fault.Conflict,
				"job %s was interrupted; submit it again first, or cancel all of it", id)
		}
	}
	m, r, err := c.Queries.Reach(ctx, id)
	if err != nil {
		return records.Job{}, err
	}
	beingSent, err := c.Canceller.request(c.Lifetime, m, r, task)
	if err != nil {
		return records.Job{}, err
	}
	if beingSent {
		// The sender of an interactive job waits on its terminal, and would not see the request.
		c.Terminals.HangUp(r)
	}
	waiting, stop := context.WithTimeout(ctx, monitor.BriefWait)
	defer stop()
	job, err := c.Queries.Wait(waiting, id, task, lifecycle.Completed)
	if errors.Is(err, context.DeadlineExceeded) {
		return job, nil
	}
	return job, err
}

// cancelUnsent ends a job that has never reached its host, without trying that host. Cancel reports any error itself.
func (c *Controller) cancelUnsent(id string) {
	r, err := c.Records.Refresh(id)
	if err != nil || !r.Unsent {
		return
	}
	_, _ = c.Records.Update(r, func(r *records.Record) {
		if r.Unsent {
			r.EndUnsent(lifecycle.Cancelled, "")
		}
	})
}
