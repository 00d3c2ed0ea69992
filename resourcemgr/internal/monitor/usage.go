package monitor

import (
	"context"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
	"slipway/resourcemgr/usage"
)

// accountingLag is how long after a job's end its scheduler may still come up with its figures.
const accountingLag = time.Hour

// LearnUsage puts on record what the ended units of a job have used, by their journals and by the scheduler.
// If only the scheduler fails, the journals' figures are kept.
func (m *Monitor) LearnUsage(ctx context.Context, r *records.Record) error {
	found := newFindings(r)
	for task, unit := range r.Units() {
		if r.AwaitsUsage(unit) {
			found.units[task] = lifecycle.Evidence{}
		}
	}
	if err := m.readMeasuredJournals(ctx, found); err != nil {
		return err
	}
	hasAccounting, errAsk := m.addUsageReports(ctx, found)
	// A script may start processes on other nodes, or through the scheduler, and an allocation's jobs are not its own.
	seesAll := r.Allocation == nil && (!r.Opaque || m.Scheduler().Detaches())
	_, err := m.Update(r, func(r *records.Record) {
		r.Change(found.tasks(), func(task int, unit *lifecycle.Unit) {
			evidence := found.units[task]
			unit.Used = unit.Used.With(ownFigures(evidence.Journal, seesAll)).With(reportedFigures(evidence.Report))
			isComplete := !isMeasuring(evidence.Journal) && (evidence.Report != nil || !hasAccounting)
			unit.Accounted = errAsk == nil && (isComplete || time.Since(unit.Ended) > accountingLag)
		})
	})
	if err != nil {
		return err
	}
	return errAsk
}

func isMeasuring(journal *jobscript.Journal) bool { return journal != nil && journal.Measuring }

// readMeasuredJournals gives a job that has only just ended a moment to add its figures, which come after its end.
func (m *Monitor) readMeasuredJournals(ctx context.Context, found *findings) error {
	for {
		if err := m.readJournals(ctx, found); err != nil {
			return err
		}
		waits := false
		for task, evidence := range found.units {
			unit, _ := found.record.UnitOf(task)
			waits = waits || (isMeasuring(evidence.Journal) && time.Since(unit.Ended).Abs() < BriefWait)
		}
		if !waits {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// addUsageReports adds the scheduler's account of each unit that it has finished with.
func (m *Monitor) addUsageReports(ctx context.Context, found *findings) (hasAccounting bool, _ error) {
	r := found.record
	if !m.SchedulerOf(r).Has(definitions.Usage) {
		return false, nil
	}
	answer, err := m.Ask(ctx, definitions.Usage, r)
	if fault.Is(err, fault.Unsupported) {
		return false, nil
	}
	if err != nil {
		return true, err
	}
	about := answer.About(r)
	for task, evidence := range found.units {
		unit, _ := r.UnitOf(task)
		if report, _ := about.Unit(task, unit); report != nil && lifecycle.State(report.State).Final() {
			evidence.Report = report
			found.units[task] = evidence
		}
	}
	return true, nil
}

// ownFigures returns a journal's figures. seesAll is whether the job script has waited for all of the job's processes.
func ownFigures(journal *jobscript.Journal, seesAll bool) (figures usage.Figures) {
	if journal == nil || journal.End == nil || journal.Started.IsZero() {
		return figures
	}
	figures.Elapsed = max(journal.End.At.Sub(journal.Started), 0).Round(time.Millisecond).Seconds()
	if seesAll {
		figures.CPUTime, figures.PeakMemory, figures.PeakOf = journal.CPUTime, journal.PeakMemory, usage.Process
	}
	return figures
}

func reportedFigures(report *definitions.Record) (figures usage.Figures) {
	if report == nil {
		return figures
	}
	figures = usage.Figures{
		Elapsed:    report.Elapsed,
		Walltime:   report.Walltime,
		CPUTime:    report.CPUTime,
		PeakMemory: report.PeakMemory,
		Memory:     report.Memory,
		MemoryOf:   usage.Job,
	}
	if slices.Contains(usage.Job.Choices(), report.PeakOf) {
		figures.PeakOf = usage.Scope(report.PeakOf)
	}
	if report.Cores != nil {
		figures.Cores = *report.Cores
	}
	return figures
}
