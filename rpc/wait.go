package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"slipway/definitions/document"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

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

// await waits for a job, and reports as progress what it is waiting for.
func (r *request) await(ctx context.Context, id string, task int, until lifecycle.State) (resourcemgr.Job, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var last string
	job, err := r.rm.Jobs.Observe(ctx, id, task, until, func(job resourcemgr.Job) {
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
	if err != nil {
		return job, err
	}
	return r.launches.Checkers.Complete(ctx, job, false, r.report), nil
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
	// What the client has typed before the end of its input comes first.
	if !reached(r.peer.InputEnded()) || !reached(r.arrivals.last("")) || !reached(r.turns.last(inputKey(id))) {
		return
	}
	// A terminal needs a Ctrl-D for each read.
	for {
		if _, err := r.rm.Terminals.Type(ctx, id, resourcemgr.Input{EOF: true}); err != nil {
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}
