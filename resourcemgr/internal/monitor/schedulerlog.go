package monitor

import (
	"context"
	"fmt"

	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// readSchedulerLogs adds to the findings what the scheduler wrote as it ended the units that it has since forgotten.
func (m *Monitor) readSchedulerLogs(ctx context.Context, found *findings) error {
	definition := m.Definition()
	if definition.Forgotten.Parser == "" {
		return nil
	}
	var tasks []int
	var paths []string
	for task, evidence := range found.units {
		if needsSchedulerLog(evidence, definition.Forgotten.Always) {
			tasks = append(tasks, task)
			paths = append(paths, jobscript.Path(m.JobDirectory(found.record), string(records.SchedulerOutput), task))
		}
	}
	if len(paths) == 0 {
		return nil
	}
	files, err := m.Host.Read(ctx, paths...)
	if err != nil {
		return err
	}
	for i, task := range tasks {
		evidence := found.units[task]
		if files[i].Modified.IsZero() {
			continue
		}
		log := files[i].Data
		if evidence.Journal.Attempts > 1 && files[i].Modified.Before(evidence.Journal.Started) {
			// All of it is about an earlier attempt.
			log = nil
		}
		last, err := definition.ReadLog(log)
		if err != nil {
			return fmt.Errorf("%s cannot be read: %w", paths[i], err)
		}
		evidence.Log, evidence.StoppedIsCancelled = &last, definition.Forgotten.StoppedIsCancelled
		found.units[task] = evidence
	}
	return nil
}

// needsSchedulerLog reports whether the scheduler has forgotten a unit that started, and did not end by itself.
// With always, it is enough that the scheduler calls the unit final.
func needsSchedulerLog(evidence lifecycle.Evidence, always bool) bool {
	journal, report := evidence.Journal, evidence.Report
	if evidence.Asked.IsZero() || journal == nil || journal.Attempts == 0 {
		return false
	}
	if report != nil && (!always || !lifecycle.State(report.State).Final()) {
		return false
	}
	return journal.End == nil || !journal.End.Quiet()
}
