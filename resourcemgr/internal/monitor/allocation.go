package monitor

import (
	"context"
	"log/slog"
	"path"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/lifecycle"
)

// SchedulerOf returns the scheduler that has a job. For one within an allocation, that is the allocation's keeper.
func (m *Monitor) SchedulerOf(r *records.Record) *scheduler.Scheduler {
	if r.Within != nil {
		return m.Scheduler().Keeper()
	}
	return m.Scheduler()
}

// SetHealthBy is SetHealth after a command about a job. A keeper's answer says nothing about the manager's scheduler.
func (m *Monitor) SetHealthBy(r *records.Record, err error) {
	if r.Within == nil {
		m.SetHealth(err)
	}
}

func isWithin(r *records.Record) bool { return r.Within != nil }

// byScheduler parts jobs into those of the manager's scheduler and those of its keepers, and leaves out an empty part.
// The keepers' come last, since it matters to them whether their allocations have ended.
func byScheduler(jobs []*records.Record) [][]*records.Record {
	var own, kept []*records.Record
	for _, r := range jobs {
		if isWithin(r) {
			kept = append(kept, r)
		} else {
			own = append(own, r)
		}
	}
	return slices.DeleteFunc([][]*records.Record{own, kept}, func(part []*records.Record) bool { return len(part) == 0 })
}

// endedAllocation returns the folder of a job's allocation if that is over, or "". Its keeper may have been killed
// before it could say so.
func (m *Monitor) endedAllocation(r *records.Record) string {
	if held := m.jobs.AllocationOf(r); held != nil && held.State.Final() {
		return held.Folder
	}
	return ""
}

// confirmEndingAllocations asks the scheduler about the allocations that their keepers say are ending, so that the jobs
// within them can be told the cause.
func (m *Monitor) confirmEndingAllocations(ctx context.Context, jobs []*records.Record, answer *reports.Answer) {
	isCutOff := func(report *definitions.Record) bool { return report.Reason == lifecycle.AllocationEnded }
	var ending []*records.Record
	for _, r := range jobs {
		held := m.jobs.AllocationOf(r)
		if held == nil || held.NativeID == "" || held.EndCause() != "" || slices.ContainsFunc(ending, held.SameJob) {
			continue
		}
		if slices.ContainsFunc(answer.About(r).All(), isCutOff) {
			ending = append(ending, held)
		}
	}
	if err := m.Confirm(ctx, ending...); err != nil {
		slog.Info("the cause of an allocation's end is not known", "manager", m.Config.Name, "error", err)
	}
}

// awaitsGrant reports whether a job is an allocation that runs, and whose keeper has yet to tell what it holds or
// when it ends.
func awaitsGrant(r *records.Record, attempt int) bool {
	if r.Allocation == nil || r.State.Final() || attempt == 0 {
		return false
	}
	return attempt > r.Allocation.Grant.Attempt || r.Allocation.Grant.Limit == 0
}

// readGrant adds to an allocation's findings what it holds, once its keeper has written that.
func (m *Monitor) readGrant(ctx context.Context, found *findings) error {
	journal := found.units[records.NoTask].Journal
	if journal == nil || !awaitsGrant(found.record, journal.Attempts) {
		return nil
	}
	directory := m.JobDirectory(found.record)
	files, err := m.Host.Read(ctx, path.Join(directory, allocation.NodesFile), path.Join(directory, allocation.EndsFile))
	if err != nil {
		return err
	}
	nodes, ends := files[0], files[1]
	if journal.Attempts > 1 && nodes.Modified.Before(journal.Started) {
		// It is from before a requeue.
		return nil
	}
	if grant, ok := allocation.ReadGrant(string(nodes.Data), string(ends.Data), journal.Started); ok {
		grant.Attempt = journal.Attempts
		found.grant = &grant
	}
	return nil
}

// noteAllocation completes a record that has been advanced: with what an allocation holds, or with the cause of its end.
func noteAllocation(r *records.Record, found *findings) {
	if found.grant != nil && found.grant.Attempt >= r.Allocation.Grant.Attempt && awaitsGrant(r, found.grant.Attempt) {
		holding := *r.Allocation
		holding.Grant = *found.grant
		r.Allocation = &holding
	}
	if r.Some(func(u *lifecycle.Unit) bool { return u.Reason == lifecycle.AllocationEnded }) {
		r.BlameAllocation(found.allocation)
	}
}

// askKeepers plans a status query about the jobs within allocations.
func (m *Monitor) askKeepers(delay time.Duration) {
	m.schedule.change(func(s *schedule, now time.Time) { s.within = earlier(s.within, now.Add(delay)) })
}

// keeperInterval is how often keepers are asked. That costs the scheduler nothing.
func (m *Monitor) keeperInterval() time.Duration {
	return min(m.Scheduler().Keeper().Definition.PollInterval.Or(m.PollInterval()), m.PollInterval())
}
