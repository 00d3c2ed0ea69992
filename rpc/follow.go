package rpc

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

type followParams struct {
	taskParams
	Raw     bool             `json:"raw,omitempty" jsonschema:"Add data, the bytes as they are."`
	Offsets map[string]int64 `json:"offsets,omitempty" jsonschema:"Where to start, by stream. A negative one counts from the end."`
}

func followJob(r *request, p *followParams) (resourcemgr.Job, error) {
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	expecting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var job resourcemgr.Job
	var waiting errgroup.Group
	waiting.Go(func() (err error) {
		if job, err = r.await(ctx, p.ID, p.task(), lifecycle.Completed); err != nil {
			stop()
		} else if !job.State.Final() {
			// Nobody is sending it, so no more output will come.
			giveUp()
		}
		return err
	})
	if err := r.sendOutput(ctx, expecting, p); err != nil && ctx.Err() == nil {
		stop()
		_ = waiting.Wait()
		return resourcemgr.Job{}, err
	}
	err := waiting.Wait()
	return job, cmp.Or(err, r.ctx.Err())
}

// sendOutput passes on the build's output, and then the program's: for a whole array, task after task.
// Once expecting ends, it passes on what has been written by then, and returns.
func (r *request) sendOutput(ctx, expecting context.Context, p *followParams) error {
	sent := map[resourcemgr.Stream]map[string]int64{resourcemgr.BuildOutput: {}, resourcemgr.Stdout: {}, resourcemgr.Stderr: {}}
	send := func(task *int, streams ...resourcemgr.Stream) error {
		all, ctx := errgroup.WithContext(ctx)
		for _, stream := range streams {
			extent := resourcemgr.Extent{Stream: stream, Offset: p.Offsets[string(stream)], Raw: p.Raw}
			all.Go(func() error {
				return r.sendStream(ctx, taskParams{p.jobParams, task}, extent, expecting.Done(), sent[stream])
			})
		}
		return all.Wait()
	}
	if err := send(p.Task, resourcemgr.BuildOutput); err != nil {
		return err
	}
	job, err := r.jobs.Wait(expecting, p.ID, p.task(), lifecycle.Queued)
	switch {
	case job.State == lifecycle.Submitting, err != nil && expecting.Err() != nil:
		return ctx.Err()
	case err != nil:
		return err
	case job.Tasks == nil:
		return send(p.Task, resourcemgr.Stdout, resourcemgr.Stderr)
	}
	for page := (resourcemgr.Page{}); ; {
		listing, err := r.jobs.Tasks(ctx, p.ID, "", page)
		for _, task := range listing.Tasks {
			if err == nil {
				err = send(&task.Task, resourcemgr.Stdout, resourcemgr.Stderr)
			}
		}
		if page.Cursor = listing.Next; err != nil || page.Cursor == "" {
			return err
		}
	}
}

var errSent = errors.New("an earlier task has the same file")

// sendStream leaves out what sent says has gone out for earlier tasks, which may share a file.
func (r *request) sendStream(ctx context.Context, unit taskParams, extent resourcemgr.Extent, finish <-chan struct{}, sent map[string]int64) error {
	first := true
	for {
		err := r.jobs.Follow(ctx, unit.ID, unit.task(), extent, finish, func(page resourcemgr.Output) error {
			if repeats := first && page.Offset < sent[page.Path] && sent[page.Path] <= page.Size; repeats {
				extent.Offset = sent[page.Path]
				return errSent
			}
			if first, sent[page.Path] = false, page.Next; page.Next == page.Offset {
				return nil
			}
			return r.peer.Stream(ctx, jobOutputted, Outputted{ID: unit.ID, Task: unit.Task, Stream: extent.Stream, Output: page})
		})
		if !errors.Is(err, errSent) {
			return err
		}
	}
}
