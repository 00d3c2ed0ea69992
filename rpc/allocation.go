package rpc

import (
	"slipway/launch/description"
	"slipway/launch/submission"
)

func findAllocation(r *request, p *description.Request) (submission.Found, error) {
	return r.launches.Submitter.FindAllocation(r.ctx, p)
}
