package monitor

import (
	"context"
	"slices"

	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/lifecycle"
)

// confirmAwaited brings up to date the jobs that were awaited by those which the answer calls cancelled. A scheduler
// may drop a job whose dependency has failed without saying why, and only the awaited job's end tells that from a cancel.
func (m *Monitor) confirmAwaited(ctx context.Context, jobs []*records.Record, answer *reports.Answer) error {
	var awaited []*records.Record
	for _, r := range jobs {
		if len(r.After) == 0 || r.Cancelling || !r.State.Waiting() || !callsCancelled(answer, r) {
			continue
		}
		for _, dependency := range r.After {
			parent, err := m.jobs.Peek(dependency.ID)
			if err != nil || dependency.On == records.Any || parent.State.Final() || parent.NativeID == "" {
				continue
			}
			// A later job may have been given the awaited one's id.
			if !parent.Submitted.After(r.Submitted) && !slices.ContainsFunc(awaited, parent.SameJob) {
				awaited = append(awaited, parent)
			}
		}
	}
	return m.Confirm(ctx, awaited...)
}

func callsCancelled(answer *reports.Answer, r *records.Record) bool {
	about := answer.About(r)
	for task, unit := range r.Units() {
		if report, _ := about.Unit(task, unit); report != nil && report.State == string(lifecycle.Cancelled) {
			return true
		}
	}
	return false
}
