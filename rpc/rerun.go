package rpc

import (
	"context"

	"slipway/launch/submission"
	"slipway/resourcemgr"
)

func rerunJob(r *request, p *submission.Rerun) (resourcemgr.Job, error) {
	r.Progress("submitting")
	// As with job/submit, a request that is cancelled still makes its job.
	ticket, err := r.launches.Submitter.Rerun(context.WithoutCancel(r.ctx), *p, r.report)
	r.registered()
	if err != nil {
		return resourcemgr.Job{}, err
	}
	return ticket.Accepted(r.ctx)
}
