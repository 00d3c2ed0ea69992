package monitor

import (
	"context"
	"log/slog"
	"strings"
	"time"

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
	byFolder := map[string]*findings{}
	var all []*findings
	for _, name := range names {
		folder, task := jobscript.ReadNote(name)
		if byFolder[folder] == nil {
			id := folder[:max(strings.LastIndex(folder, "."), 0)]
			r, err := m.jobs.Peek(id)
			if err != nil || r.Folder != folder {
				continue
			}
			byFolder[folder] = newFindings(r)
			all = append(all, byFolder[folder])
		}
		byFolder[folder].units[task] = lifecycle.Evidence{}
	}
	if err := m.apply(context.WithoutCancel(m.Context()), all); err != nil {
		m.AskAll(ConfirmDelay)
	}
}
