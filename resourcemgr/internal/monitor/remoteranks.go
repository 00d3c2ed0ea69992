package monitor

import (
	"context"
	"slices"
	"strings"

	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// findRemoteRanks marks the units that the scheduler has ended while ranks of theirs still run on other nodes.
func (m *Monitor) findRemoteRanks(ctx context.Context, found *findings) error {
	if found.record.Ranks < 2 && !found.record.Opaque {
		return nil
	}
	isWatcher := func(name string) bool { return strings.HasPrefix(name, jobscript.RemoteWatcher) }
	for task, evidence := range found.units {
		ended := !evidence.Asked.IsZero() && (evidence.Report == nil || lifecycle.State(evidence.Report.State).Final())
		journal := evidence.Journal
		if !ended || journal == nil || journal.Attempts == 0 {
			continue
		}
		names, err := m.Host.List(ctx, jobscript.Path(m.JobDirectory(found.record), "ranks", task))
		if err != nil {
			return err
		}
		evidence.RemoteRanks = slices.ContainsFunc(names, isWatcher)
		found.units[task] = evidence
	}
	return nil
}
