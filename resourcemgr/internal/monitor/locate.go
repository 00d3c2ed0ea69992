package monitor

import (
	"context"
	"log/slog"
	"slices"

	"slipway/definitions"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/lifecycle"
)

// relocate looks on the site's other clusters for the jobs that the status query has never shown: only the reply
// to a submission names the cluster, and that may have been lost. It returns the jobs that the answer is good for.
func (m *Monitor) relocate(ctx context.Context, jobs []*records.Record, answer *reports.Answer) []*records.Record {
	mayBeElsewhere := func(r *records.Record) bool {
		return !r.Adopted() && r.Cluster == "" && r.Marks.NativeID == "" && len(answer.About(r).All()) == 0
	}
	if !m.SchedulerOf(jobs[0]).Has(definitions.Locate) || !slices.ContainsFunc(jobs, mayBeElsewhere) {
		return jobs
	}
	clusters := map[string]string{}
	err := m.Scheduler().List(ctx, definitions.Locate, func(report definitions.Record) {
		for _, token := range identity.Tokens(&report) {
			clusters[token] = report.Cluster
		}
	})
	if err != nil && ctx.Err() == nil {
		slog.Info("the other clusters cannot be searched", "manager", m.Config.Name, "error", err)
	}
	var here []*records.Record
	for _, r := range jobs {
		elsewhere := clusters[r.Token()]
		if elsewhere == "" || !mayBeElsewhere(r) {
			here = append(here, r)
			continue
		}
		// If this fails, the next status query leads here again.
		_, _ = m.Update(r, func(r *records.Record) { moveTo(r, elsewhere) })
		m.AskAll(0)
	}
	return here
}

// moveTo notes the cluster that has a job. That cluster has not heard of the cancels that were sent so far.
func moveTo(r *records.Record, cluster string) {
	r.Cluster, r.Superseded = cluster, false
	if r.Cancelling {
		r.OweCancel(records.NoTask, records.Anyone)
		return
	}
	r.Each(records.NoTask, func(u *lifecycle.Unit) {
		if u.Cancelling {
			u.Canceller = records.Anyone
		}
	})
}
