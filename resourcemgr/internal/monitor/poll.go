package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// pollScheduler runs each status query that falls due, until the connection ends.
func (m *Monitor) pollScheduler(afterFirst func()) {
	ctx := m.Context()
	for first := true; m.schedule.await(ctx); first = false {
		due := m.schedule.take(first, m.PollInterval())
		if first {
			// Another process may have taken a job's note, and died.
			_ = m.Reread(ctx, m.jobs.Live(m.Config.Name)...)
		}
		m.poll(ctx, slices.DeleteFunc(m.LiveJobs(), func(r *records.Record) bool { return !m.isDue(r, due) }))
		if first {
			close(m.firstPoll)
			afterFirst()
		}
		if slices.ContainsFunc(m.LiveJobs(), isUnsettled) {
			m.askUnsettledAgain()
		}
		if slices.ContainsFunc(m.LiveJobs(), isWithin) {
			m.askKeepers(m.keeperInterval())
		}
	}
}

func (m *Monitor) isDue(r *records.Record, due dueJobs) bool {
	isUnconfirmed := func(u *lifecycle.Unit) bool { return !u.State.Final() && u.NativeState == "" }
	if due.all || (due.within && isWithin(r)) {
		return true
	}
	return (due.fresh && r.Some(isUnconfirmed)) || (due.unsettled && (isUnsettled(r) || m.jobs.Doomed(r)))
}

func isUnsettled(r *records.Record) bool { return r.Some((*lifecycle.Unit).Unsettled) }

// poll asks the scheduler about jobs, in one query for each cluster, and then their keepers about those within allocations.
func (m *Monitor) poll(ctx context.Context, jobs []*records.Record) {
	var withID, withoutID []*records.Record
	for _, r := range jobs {
		switch {
		case r.NativeID != "":
			withID = append(withID, r)
		case r.Interactive || m.jobs.Interrupted(r):
			withoutID = append(withoutID, r)
		}
	}
	if len(withoutID) > 0 {
		// They stay as they are if this fails, and that state claims nothing.
		found, _ := m.Recover(ctx, withoutID...)
		withID = append(withID, found...)
		for _, r := range withoutID {
			m.canceller.SendOwed(ctx, m, r)
		}
	}
	// A cluster that is down must not make the jobs of another stale.
	byCluster := map[string][]*records.Record{}
	var kept []*records.Record
	for _, r := range withID {
		if isWithin(r) {
			kept = append(kept, r)
		} else {
			byCluster[r.Cluster] = append(byCluster[r.Cluster], r)
		}
	}
	var failure error
	for _, name := range slices.Sorted(maps.Keys(byCluster)) {
		err := m.Confirm(ctx, byCluster[name]...)
		failure = cmp.Or(failure, err)
		m.SetHealth(failure)
		m.followUp(ctx, byCluster[name], err)
	}
	m.followUp(ctx, kept, m.Confirm(ctx, kept...))
}

// followUp does what jobs need after a status query, which failed with err or else was applied.
func (m *Monitor) followUp(ctx context.Context, jobs []*records.Record, err error) {
	for _, r := range jobs {
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			m.jobs.MarkStale(r)
		case m.jobs.Doomed(r):
			m.canceller.DropDoomed(ctx, m, r)
		default:
			m.canceller.SendOwed(ctx, m, r)
		}
	}
}
