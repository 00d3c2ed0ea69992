package monitor

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/lifecycle"
)

// Ask runs the status, history or find command for jobs. It changes no record.
func (m *Monitor) Ask(ctx context.Context, command string, jobs ...*records.Record) (*reports.Answer, error) {
	answer := reports.NewAnswer()
	for _, part := range byScheduler(jobs) {
		named := make([]scheduler.Job, len(part))
		for i, r := range part {
			named[i] = inQuery(r)
			named[i].Owner, named[i].EndedAllocation = r.User, m.endedAllocation(r)
			if r.Folder != "" {
				named[i].Owner = m.Host.User()
			}
		}
		if err := m.SchedulerOf(part[0]).Report(ctx, command, named, answer.Add); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

// inQuery names a job by its ids, whoever has them now.
func inQuery(r *records.Record) scheduler.Job {
	return scheduler.Job{Root: r.Root(), Cluster: r.Cluster, References: r.References()}
}

// Confirm runs the status query for jobs that have a native id, and applies its answer.
func (m *Monitor) Confirm(ctx context.Context, jobs ...*records.Record) error {
	for _, part := range byScheduler(jobs) {
		if err := m.confirm(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// confirm is Confirm for the jobs of one scheduler.
func (m *Monitor) confirm(ctx context.Context, jobs []*records.Record) error {
	asked := time.Now().UTC()
	answer, err := m.Ask(ctx, definitions.Status, jobs...)
	if err != nil {
		return err
	}
	m.confirmEndingAllocations(ctx, jobs, answer)
	jobs = m.relocate(ctx, jobs, answer)
	historyFailed := m.addHistory(ctx, jobs, answer)
	if historyFailed && ctx.Err() != nil {
		// Taken for a failure of the query, this would start the grace period of missing jobs again.
		return ctx.Err()
	}
	applyAnswer := func(jobs []*records.Record) {
		// One job's unreadable files make that job stale, not the manager.
		_ = m.gather(ctx, jobs, func(found *findings) unitEvidence { return m.newsIn(answer, found, asked, historyFailed) })
	}
	dropped, others := splitDropped(jobs, answer)
	applyAnswer(others)
	if err := m.Confirm(ctx, m.stillAwaited(dropped)...); err != nil {
		return err
	}
	for _, generation := range generations(dropped) {
		applyAnswer(generation)
	}
	return nil
}

// addHistory adds what the scheduler's accounting knows of the jobs that the answer lacks.
func (m *Monitor) addHistory(ctx context.Context, jobs []*records.Record, answer *reports.Answer) (failed bool) {
	missing := slices.DeleteFunc(slices.Clone(jobs), answer.Covers)
	if len(missing) == 0 || !m.SchedulerOf(missing[0]).Has(definitions.History) {
		return false
	}
	history, err := m.Ask(ctx, definitions.History, missing...)
	if err != nil {
		return !fault.Is(err, fault.Unsupported)
	}
	answer.AddHistory(history)
	return false
}

// newsIn gives those units of a job of which the answer has news, or says nothing. Only their files are read.
// It adds the job's marks to its findings.
func (m *Monitor) newsIn(answer *reports.Answer, found *findings, asked time.Time, historyFailed bool) unitEvidence {
	r := found.record
	about, doomed, now := answer.About(r), m.jobs.Doomed(r), time.Now().UTC()
	if r.Marks.NativeID != r.NativeID {
		found.marks = about.Marks(r.NativeID)
	}
	return func(yield func(int, lifecycle.Evidence) bool) {
		for task, unit := range r.Units() {
			if unit.State.Final() {
				continue
			}
			report, told := about.Unit(task, unit)
			if report == nil && historyFailed && unit.Pending == nil && !unit.Cancelling {
				// The unit must not be called lost while the history that may know it cannot be asked.
				report = &definitions.Record{NativeState: unit.NativeState}
			}
			evidence := lifecycle.Evidence{Now: now, Report: report, Untagged: about.Untagged, Doomed: doomed}
			if told {
				evidence.Asked = asked
			}
			mustRead := report == nil || unit.Stale || awaitsGrant(r, unit.Attempts)
			if (mustRead || !reflect.DeepEqual(*unit, m.Advance(r, *unit, evidence))) && !yield(task, evidence) {
				return
			}
		}
	}
}

// Recover looks for jobs whose submission had no known outcome, at the scheduler and in their folders.
// It returns those that it has found. With an error, the others may have been queued too.
func (m *Monitor) Recover(ctx context.Context, jobs ...*records.Record) (found []*records.Record, _ error) {
	answer := reports.NewAnswer()
	var errFind error
	cannotBeFound := func(r *records.Record) bool { return !m.SchedulerOf(r).Has(definitions.Find) }
	if findable := slices.DeleteFunc(slices.Clone(jobs), cannotBeFound); len(findable) > 0 {
		var listed *reports.Answer
		listed, errFind = m.Ask(ctx, definitions.Find, findable...)
		answer = cmp.Or(listed, answer)
	}
	if err := m.Reread(ctx, jobs...); err != nil {
		return nil, err
	}
	for _, job := range jobs {
		nativeID, state := answer.About(job).Accepted()
		r, err := m.Update(job, func(r *records.Record) { r.Accept(nativeID, state) })
		if err == nil && r.State != lifecycle.Submitting {
			found = append(found, r)
			m.RemoveSibling(ctx, r)
		}
	}
	return found, errFind
}

// RemoveSibling takes away the file that a job's sender may have left beside the user's script.
func (m *Monitor) RemoveSibling(ctx context.Context, job *records.Record) {
	if r, err := m.jobs.Peek(job.ID); err == nil && r.SameJob(job) && r.Sibling != "" {
		// If this fails, the job does it when it starts.
		_ = m.Host.Remove(context.WithoutCancel(ctx), r.Sibling)
	}
}
