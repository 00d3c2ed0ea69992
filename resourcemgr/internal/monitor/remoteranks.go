package monitor

import (
	"context"
	"slices"
	"strings"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// findRemoteRanks marks the units that the scheduler has ended while ranks of theirs still run on other nodes.
func (m *Monitor) findRemoteRanks(ctx context.Context, found *findings) error {
	if found.record.Ranks < 2 && !found.record.Opaque {
		return nil
	}
	for task, evidence := range found.units {
		ended := !evidence.Asked.IsZero() && (evidence.Report == nil || lifecycle.State(evidence.Report.State).Final())
		journal := evidence.Journal
		if !ended || journal == nil || journal.Attempts == 0 {
			continue
		}
		watched, err := m.hasRemoteWatcher(ctx, jobscript.Path(m.JobDirectory(found.record), "ranks", task))
		if err != nil {
			return err
		}
		evidence.RemoteRanks = watched
		found.units[task] = evidence
	}
	return nil
}

// hasRemoteWatcher looks in a job's folder of ranks.
func (m *Monitor) hasRemoteWatcher(ctx context.Context, folder string) (bool, error) {
	names, err := m.Host.List(ctx, folder)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, jobscript.RemoteWatcher) }) {
		return true, nil
	}
	if !slices.Contains(names, jobscript.Watchers) {
		return false, nil
	}
	watchers, err := host.ReadSparse(ctx, m.Host, folder+"/"+jobscript.Watchers)
	isRemote := func(words []string) bool { return slices.Contains(words, "remote") }
	return slices.ContainsFunc(jobscript.Slots(watchers), isRemote), err
}
