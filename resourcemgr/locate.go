package resourcemgr

import (
	"context"
	"log/slog"
	"slices"

	"slipway/definitions"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/lifecycle"
)

// relocate looks on the site's other clusters for the jobs that the status query has never shown: only the reply
// to a submission names the cluster, and that may have been lost. It returns the jobs that the answer is good for.
func (c *session) relocate(ctx context.Context, jobs []*record, answer *reports) []*record {
	mayBeElsewhere := func(r *record) bool {
		return r.Folder != "" && r.Cluster == "" && r.Marks.NativeID == "" && len(answer.about(r).all()) == 0
	}
	if !c.definition().Commands.Has(definitions.Locate) || !slices.ContainsFunc(jobs, mayBeElsewhere) {
		return jobs
	}
	clusters := map[string]string{}
	err := c.query(ctx, definitions.Locate, definitions.Variables{}, func(report definitions.Record) {
		for _, token := range identity.Tokens(&report) {
			clusters[token] = report.Cluster
		}
	})
	if err != nil {
		slog.Info("the other clusters cannot be searched", "manager", c.config.Name, "error", err)
	}
	var here []*record
	for _, r := range jobs {
		cluster := clusters[tokenOf(r.Folder)]
		if cluster == "" || !mayBeElsewhere(r) {
			here = append(here, r)
			continue
		}
		// If this fails, the next status query leads here again.
		_, _ = c.update(r, func(r *record) { r.moveTo(cluster) })
		c.askAll(0)
	}
	return here
}

// moveTo notes the cluster that has the job. That has not heard of the cancels that were sent so far.
func (r *record) moveTo(cluster string) {
	r.Cluster, r.Superseded = cluster, false
	if r.Cancelling {
		r.oweCancel(NoTask, anyone)
		return
	}
	r.each(NoTask, func(u *lifecycle.Unit) {
		if u.Cancelling {
			u.Canceller = anyone
		}
	})
}
