package rpc

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/launch"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

type launchParams struct{ launch.Request }

func (p *launchParams) check(r *request) fault.Problems {
	return fault.ProblemsOf(r.launches.Check(r.ctx, &p.Request))
}

func previewJob(r *request, p *launchParams) (launch.Preview, error) {
	return r.launches.Preview(r.ctx, &p.Request)
}

type submitParams struct {
	ID string `json:"id,omitempty" jsonschema:"The job's id, if the client wants to choose it. The same id and launch again give the same job."`
	launchParams
}

func submitJob(r *request, p *submitParams) (resourcemgr.Job, error) {
	ticket, err := r.register(p)
	if err != nil {
		return resourcemgr.Job{}, err
	}
	return ticket.Accepted(r.ctx)
}

func (r *request) register(p *submitParams) (*resourcemgr.Ticket, error) {
	defer r.registered()
	// A request that is cancelled, or whose client has gone, still makes its job.
	r.Progress("submitting")
	return r.launches.Register(context.WithoutCancel(r.ctx), p.ID, &p.Request, r.report)
}

type runParams struct {
	submitParams
	Follow bool `json:"follow,omitempty" jsonschema:"Meanwhile send all output as job/follow does."`
	Raw    bool `json:"raw,omitempty" jsonschema:"With follow, add data, the bytes as they are."`
}

type ran struct {
	Job       resourcemgr.Job `json:"job"`
	Stdout    string          `json:"stdout"`
	Stderr    string          `json:"stderr"`
	Build     string          `json:"build,omitempty" jsonschema:"The build's output, if the launch has one."`
	Truncated bool            `json:"truncated,omitempty" jsonschema:"An output is longer than this, or is only that of the last 100 tasks of an array on another host; job/output has all of it."`
}

func runJob(r *request, p *runParams) (result ran, err error) {
	ticket, err := r.register(&p.submitParams)
	if err != nil {
		return result, err
	}
	expecting, giveUp := context.WithCancel(r.ctx)
	defer giveUp()
	var following errgroup.Group
	defer func() {
		if err != nil || !result.Job.State.Final() {
			giveUp()
		}
		if lost := following.Wait(); lost != nil && expecting.Err() == nil {
			result.Job.Warnings = append(slices.Clip(result.Job.Warnings), "some output is missing: "+lost.Error())
		}
	}()
	if p.Follow {
		following.Go(func() error {
			return r.sendOutput(r.ctx, expecting, &followParams{taskParams: taskParams{jobParams: jobParams{ticket.ID()}}, Raw: p.Raw})
		})
	}
	job, err := ticket.Accepted(r.ctx)
	if err == nil {
		result.Job, err = r.await(r.ctx, job.ID, resourcemgr.NoTask, lifecycle.Completed)
		result.Job.Warnings = job.Warnings
	}
	if err != nil {
		failure := fault.Of(err)
		failure.Job = cmp.Or(failure.Job, job.ID)
		return result, failure
	}
	streams := map[resourcemgr.Stream]*string{resourcemgr.Stdout: &result.Stdout, resourcemgr.Stderr: &result.Stderr}
	if p.Launch.Build != nil || p.Launch.Profile != nil || p.Launch.Debug != nil {
		streams[resourcemgr.BuildOutput] = &result.Build
	}
	for stream, text := range streams {
		tail, cut, err := r.jobs.Tail(r.ctx, job.ID, stream)
		if err != nil {
			// The job's end is the answer, even if its output cannot be had.
			result.Job.Warnings = append(slices.Clip(result.Job.Warnings), err.Error())
		}
		*text, result.Truncated = tail, result.Truncated || cut
	}
	return result, nil
}
