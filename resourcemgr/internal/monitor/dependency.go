package monitor

import (
	"slices"

	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/lifecycle"
)

// A scheduler may drop a job whose dependency has failed without saying why. Only the awaited job's end tells that from
// a cancel, so it must be on record first.

// splitDropped sets apart the jobs that await others, and that the answer calls cancelled.
func splitDropped(jobs []*records.Record, answer *reports.Answer) (dropped, others []*records.Record) {
	for _, r := range jobs {
		if len(r.After) > 0 && !r.Cancelling && r.State.Waiting() && callsCancelled(answer, r) {
			dropped = append(dropped, r)
		} else {
			others = append(others, r)
		}
	}
	return dropped, others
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

// stillAwaited returns the jobs whose success the dropped ones need, and that have neither ended nor been dropped too.
func (m *Monitor) stillAwaited(dropped []*records.Record) (awaited []*records.Record) {
	seen := idsOf(dropped)
	for _, r := range dropped {
		for _, dependency := range r.After {
			if seen[dependency.ID] || dependency.On == records.Any {
				continue
			}
			parent, err := m.jobs.Peek(dependency.ID)
			// A later job may have been given the awaited one's id.
			if err == nil && !parent.State.Final() && parent.NativeID != "" && !parent.Submitted.After(r.Submitted) {
				awaited, seen[parent.ID] = append(awaited, parent), true
			}
		}
	}
	return awaited
}

// generations groups jobs, so that each comes after those of them that it awaits.
func generations(jobs []*records.Record) (groups [][]*records.Record) {
	for len(jobs) > 0 {
		left := idsOf(jobs)
		var first, later []*records.Record
		for _, r := range jobs {
			if slices.ContainsFunc(r.After, func(d records.Dependency) bool { return left[d.ID] }) {
				later = append(later, r)
			} else {
				first = append(first, r)
			}
		}
		if len(first) == 0 {
			// They seem to await each other, since an id has been given out again.
			return append(groups, later)
		}
		groups, jobs = append(groups, first), later
	}
	return groups
}

func idsOf(jobs []*records.Record) map[string]bool {
	ids := map[string]bool{}
	for _, r := range jobs {
		ids[r.ID] = true
	}
	return ids
}
