package rpc

import "slipway/resourcemgr"

func pruneJobs(r *request, p *resourcemgr.Pruning) (resourcemgr.Pruned, error) {
	return r.jobs.Prune(r.ctx, *p, r.Progress)
}
