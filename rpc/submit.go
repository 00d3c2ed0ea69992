package rpc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"slipway/definitions/fault"
	"slipway/launch/submission"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func previewJob(r *request, p *launchParams) (submission.Preview, error) {
	return r.launches.Submitter.Preview(r.ctx, &p.Request)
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

// register puts the job on record, and then lets later requests start.
func (r *request) register(p *submitParams) (*resourcemgr.Ticket, error) {
	defer r.registered()
	// A request that is cancelled, or whose client has gone, still makes its job.
	r.Progress("submitting")
	return r.launches.Submitter.Register(context.WithoutCancel(r.ctx), p.ID, &p.Request, r.report)
}

type runParams struct {
	submitParams
	Follow bool `json:"follow,omitempty" jsonschema:"Meanwhile send all output as job/follow does."`
	Raw    bool `json:"raw,omitempty" jsonschema:"With follow, add data, the bytes as they are."`
	followName
}

type runResult struct {
	Job       resourcemgr.Job `json:"job"`
	Stdout    string          `json:"stdout"`
	Stderr    string          `json:"stderr"`
	Build     string          `json:"build,omitempty" jsonschema:"The build's output, if the launch has one."`
	Truncated bool            `json:"truncated,omitempty" jsonschema:"An output is longer than this, or is only that of the last 100 tasks of an array on another host; job/output has all of it."`
}

func runJob(r *request, p *runParams) (result runResult, err error) {
	wanted, release := r.untilUnfollowed(p.followName)
	defer release()
	ticket, err := r.register(&p.submitParams)
	if err != nil {
		return result, err
	}
	if p.Follow {
		finish := r.followMeanwhile(wanted, ticket.ID(), p)
		defer func() { result.warn(finish(err == nil && result.Job.State.Final())) }()
	}
	if result.Job, err = r.awaitSubmitted(ticket); err != nil {
		return result, err
	}
	result.Stdout = r.tail(&result, resourcemgr.Stdout)
	result.Stderr = r.tail(&result, resourcemgr.Stderr)
	if p.Launch.Build != nil || p.Launch.Profile != nil || p.Launch.Debug != nil {
		result.Build = r.tail(&result, resourcemgr.BuildOutput)
	}
	return result, nil
}

// warn adds an error, if there is one, to the job's warnings. The job's end is the answer, whatever its output does.
func (result *runResult) warn(err error) {
	if err != nil {
		result.Job.Warnings = append(slices.Clip(result.Job.Warnings), err.Error())
	}
}

// followMeanwhile starts to send a job's output. finish waits for all of it if the job has ended, and else for what has
// been written so far.
func (r *request) followMeanwhile(ctx context.Context, id string, p *runParams) (finish func(ended bool) error) {
	expecting, expectNoMore := context.WithCancel(ctx)
	params := &followParams{taskParams: taskParams{jobParams: jobParams{id}}, Raw: p.Raw, followName: p.followName}
	var following errgroup.Group
	following.Go(func() error { return r.follower(params, expecting.Done()).sendAll(ctx, expecting) })
	return func(ended bool) error {
		defer expectNoMore()
		if !ended {
			expectNoMore()
		}
		err := following.Wait()
		if err == nil || expecting.Err() != nil {
			return nil //nolint:nilerr // The request's own outcome says why the output has ended.
		}
		return fmt.Errorf("some output is missing: %w", err)
	}
}

// awaitSubmitted waits for the end of a job that has been registered. Its error names the job, if there is one.
func (r *request) awaitSubmitted(ticket *resourcemgr.Ticket) (job resourcemgr.Job, err error) {
	accepted, err := ticket.Accepted(r.ctx)
	if err == nil {
		job, err = r.await(r.ctx, accepted.ID, resourcemgr.NoTask, lifecycle.Completed)
		job.Warnings = accepted.Warnings
	}
	if err != nil {
		failure := fault.Of(err)
		failure.Job = cmp.Or(failure.Job, accepted.ID)
		return job, failure
	}
	return job, nil
}

// tail returns the end of a stream, and notes in result if that is not all of it.
func (r *request) tail(result *runResult, stream resourcemgr.Stream) string {
	text, cut, err := r.rm.Output.Tail(r.ctx, result.Job.ID, stream)
	result.warn(err)
	result.Truncated = result.Truncated || cut
	return text
}
