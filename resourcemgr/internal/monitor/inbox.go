package monitor

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// watchInbox reads the journal of each job that leaves a note, until the connection ends.
func (m *Monitor) watchInbox() {
	ctx := m.Context()
	expectsNotes := func() bool { return m.jobs.CountLive(m.Config.Name) > 0 }
	for ctx.Err() == nil {
		err := m.Host.Watch(ctx, m.Inbox, expectsNotes, m.readNotes)
		if m.Lost() {
			return
		}
		if err != nil {
			// Status queries find the same, only later.
			slog.Warn("the inbox cannot be read", "manager", m.Config.Name, "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(m.PollInterval()):
			}
		}
	}
}

// readNotes finishes even if the connection ends, since the notes are already gone from the inbox.
func (m *Monitor) readNotes(names []string) {
	tasksByFolder := map[string][]int{}
	var jobs []*records.Record
	for _, name := range names {
		folder, task := jobscript.ReadNote(name)
		if tasksByFolder[folder] == nil {
			id := folder[:max(strings.LastIndex(folder, "."), 0)]
			r, err := m.jobs.Peek(id)
			if err != nil || r.Folder != folder {
				continue
			}
			jobs = append(jobs, r)
		}
		tasksByFolder[folder] = append(tasksByFolder[folder], task)
	}
	noted := func(found *findings) unitEvidence {
		return func(yield func(int, lifecycle.Evidence) bool) {
			for _, task := range slices.Sorted(slices.Values(tasksByFolder[found.record.Folder])) {
				if !yield(task, lifecycle.Evidence{}) {
					return
				}
			}
		}
	}
	if err := m.gather(context.WithoutCancel(m.Context()), jobs, noted); err != nil {
		m.AskAll(ConfirmDelay)
	}
}
