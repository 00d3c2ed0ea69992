package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// await waits for a job, and reports as progress what it is waiting for.
func (r *request) await(ctx context.Context, id string, task int, until lifecycle.State) (resourcemgr.Job, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var last string
	return r.jobs.Observe(ctx, id, task, until, func(job resourcemgr.Job) {
		if job.Interactive && last == "" {
			go r.passOnEndOfInput(ctx, id)
		}
		message := fmt.Sprintf("job %s is %s", job.ID, job.State)
		if job.Reason != "" {
			message += ": " + job.Reason
		}
		if message != last {
			r.Progress(message)
		}
		last = message
	})
}

// passOnEndOfInput keeps an interactive job from waiting for keys that can no longer come.
func (r *request) passOnEndOfInput(ctx context.Context, id string) {
	reached := func(event <-chan struct{}) bool {
		select {
		case <-event:
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
	if !reached(r.peer.InputEnded()) || !reached(r.arrivals.last("")) || !reached(r.turns.last(inputKey(id))) {
		return
	}
	// A terminal needs a Ctrl-D for each read.
	for err := error(nil); err == nil; time.Sleep(200 * time.Millisecond) {
		_, err = r.jobs.Type(ctx, id, resourcemgr.Input{EOF: true})
	}
}

type jobParams struct {
	ID string `json:"id"`
}

type taskParams struct {
	jobParams
	Task *int `json:"task,omitempty" jsonschema:"One task of an array."`
}

// task returns an index that no array has for a negative one.
func (p *taskParams) task() int {
	switch {
	case p.Task == nil:
		return resourcemgr.NoTask
	case *p.Task == resourcemgr.NoTask:
		return *p.Task - 1
	}
	return *p.Task
}

type getParams struct {
	taskParams
	Refresh bool `json:"refresh,omitempty" jsonschema:"Ask the scheduler now."`
}

func getJob(r *request, p *getParams) (resourcemgr.Job, error) {
	if p.Refresh {
		if err := r.jobs.Confirm(r.ctx, p.ID); err != nil {
			return resourcemgr.Job{}, err
		}
	}
	return r.jobs.Get(r.ctx, p.ID, p.task())
}

func listJobs(r *request, p *resourcemgr.Filter) (resourcemgr.Listing, error) {
	return r.jobs.List(r.ctx, *p)
}

type tasksParams struct {
	jobParams
	State lifecycle.State `json:"state,omitempty"`
	resourcemgr.Page
}

func listTasks(r *request, p *tasksParams) (resourcemgr.TaskListing, error) {
	return r.jobs.Tasks(r.ctx, p.ID, p.State, p.Page)
}

type waitParams struct {
	taskParams
	Until   lifecycle.State    `json:"until,omitempty" jsonschema:"The states are in order. By default the wait is for a final one."`
	Timeout *document.Duration `json:"timeout,omitempty"`
}

func waitForJob(r *request, p *waitParams) (resourcemgr.Job, error) {
	ctx := r.ctx
	if p.Timeout != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(*p.Timeout))
		defer cancel()
	}
	job, err := r.await(ctx, p.ID, p.task(), cmp.Or(p.Until, lifecycle.Completed))
	if errors.Is(err, context.DeadlineExceeded) && job.ID != "" {
		err = nil
	}
	return job, err
}

// Requests that control one job take turns, and so do those that type into it.
func controlKey(id string) string { return "control " + id }
func inputKey(id string) string   { return "input " + id }

func cancelJob(r *request, p *taskParams) (resourcemgr.Job, error) {
	return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
		return r.jobs.Cancel(r.ctx, p.ID, p.task())
	})
}

func control(verb string) func(*request, *taskParams) (resourcemgr.Job, error) {
	return func(r *request, p *taskParams) (resourcemgr.Job, error) {
		return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
			return r.jobs.Control(r.ctx, verb, p.ID, p.task(), "")
		})
	}
}

type signalParams struct {
	taskParams
	Signal any `json:"signal" jsonschema:"A name such as USR1 or SIGUSR1, or its number on Linux."`
}

func signalJob(r *request, p *signalParams) (resourcemgr.Job, error) {
	signal := definitions.SignalName(fmt.Sprint(p.Signal))
	if signal == "" {
		return resourcemgr.Job{}, fault.At("signal", "%v", document.Mismatch("a signal such as TERM or USR1", p.Signal))
	}
	return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
		return r.jobs.Control(r.ctx, definitions.Signal, p.ID, p.task(), signal)
	})
}

type inputParams struct {
	jobParams
	resourcemgr.Input
}

func typeInput(r *request, p *inputParams) (resourcemgr.Job, error) {
	return inTurn(r, inputKey(p.ID), func() (resourcemgr.Job, error) {
		return r.jobs.Type(r.ctx, p.ID, p.Input)
	})
}

type forgetParams struct {
	jobParams
	Force bool `json:"force,omitempty" jsonschema:"Also forget a live job, which goes on and keeps its folder."`
}

func forgetJob(r *request, p *forgetParams) (resourcemgr.Job, error) {
	return inTurn(r, controlKey(p.ID), func() (resourcemgr.Job, error) {
		job, err := r.jobs.Forget(r.ctx, p.ID, p.Force)
		if err == nil {
			r.subscriptions.end(followKey(p.ID))
		}
		return job, err
	})
}

func pruneJobs(r *request, p *resourcemgr.Pruning) (resourcemgr.Pruned, error) {
	return r.jobs.Prune(r.ctx, *p, r.Progress)
}

func fetchFiles(r *request, p *launch.Fetching) (launch.Fetched, error) {
	return r.launches.Fetch(r.ctx, *p, r.report)
}

type adoptParams struct {
	Manager  string `json:"manager"`
	NativeID any    `json:"nativeId" jsonschema:"The scheduler's id, as text or a number."`
}

func adoptJob(r *request, p *adoptParams) (resourcemgr.Job, error) {
	return r.jobs.Adopt(r.ctx, p.Manager, fmt.Sprint(p.NativeID))
}

// Processes is the result of job/processes.
type Processes = launch.Processes

func jobProcesses(r *request, p *taskParams) (Processes, error) {
	return r.launches.Processes(r.ctx, p.ID, p.task())
}
