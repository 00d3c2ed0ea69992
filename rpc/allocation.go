package rpc

import (
	"slipway/launch/submission"
)

func findAllocation(r *request, p *launchParams) (submission.Found, error) {
	return r.launches.Submitter.FindAllocation(r.ctx, &p.Request)
}
