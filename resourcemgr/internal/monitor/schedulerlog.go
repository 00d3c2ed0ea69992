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
	definition := m.SchedulerOf(found.record).Definition
	if definition.Forgotten.Parser == "" {
		return nil
	}
	var tasks []int
	var paths []string
	for task, evidence := range found.units {
		if !needsSchedulerLog(evidence, definition.Forgotten.Always) {
			continue
		}
		file := jobscript.Path(m.JobDirectory(found.record), string(records.SchedulerOutput), task)
		if evidence.Journal.Script == nil {
			tasks, paths = append(tasks, task), append(paths, file)
			continue
		}
		if err := m.readScriptLog(ctx, found, task, file); err != nil {
			return err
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
		if err := m.addLog(found, task, log, ""); err != nil {
			return fmt.Errorf("%s cannot be read: %w", paths[i], err)
		}
	}
	return nil
}

// scriptLogTail is how much of a script's output is searched for the scheduler's last words.
const scriptLogTail = 1 << 20

// readScriptLog is readSchedulerLogs for a user's script, where the file leads to the script's own output. That may be
// large, hold the words about other jobs, or be gone.
func (m *Monitor) readScriptLog(ctx context.Context, found *findings, task int, file string) error {
	script := found.units[task].Journal.Script
	log, size, err := m.Host.ReadAt(ctx, file, -scriptLogTail, scriptLogTail)
	if err != nil && (ctx.Err() != nil || m.Lost()) {
		return err
	}
	if err != nil || size == 0 {
		return nil //nolint:nilerr // A file that its user has made unreadable must not keep the job live.
	}
	// A file that has shrunk was replaced, and is all new.
	if older := script.LogStart - (size - int64(len(log))); older > 0 && script.LogStart <= size {
		log = log[min(older, int64(len(log))):]
	}
	return m.addLog(found, task, log, script.LogID)
}

func (m *Monitor) addLog(found *findings, task int, log []byte, nativeID string) error {
	definition := m.SchedulerOf(found.record).Definition
	last, err := definition.ReadLog(log, nativeID)
	if err != nil {
		return err
	}
	evidence := found.units[task]
	evidence.Log, evidence.StoppedIsCancelled = &last, definition.Forgotten.StoppedIsCancelled
	found.units[task] = evidence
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
