package resourcemgr

import (
	"context"
	"fmt"

	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// schedulerLog is the file in a job's folder for the scheduler's own output.
const schedulerLog = "scheduler"

// readSchedulerLogs adds to the findings what the scheduler wrote as it ended the units that it has since forgotten.
func (c *session) readSchedulerLogs(ctx context.Context, found *findings) error {
	definition := c.definition()
	if definition.Forgotten.Parser == "" {
		return nil
	}
	var tasks []int
	var paths []string
	for task, evidence := range found.units {
		if needsSchedulerLog(evidence, definition.Forgotten.Always) {
			tasks = append(tasks, task)
			paths = append(paths, jobscript.Path(c.jobDirectory(found.record), schedulerLog, task))
		}
	}
	if len(paths) == 0 {
		return nil
	}
	files, err := c.host.Read(ctx, paths...)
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
