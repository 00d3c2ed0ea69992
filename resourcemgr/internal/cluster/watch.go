package cluster

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"slipway/resourcemgr/internal/monitor"
)

// System is a manager's queues, nodes and jobs.
type System struct {
	Queues []Queue     `json:"queues,omitempty"`
	Nodes  []Node      `json:"nodes,omitempty"`
	Jobs   []SystemJob `json:"jobs,omitempty"`
}

// Update is what has changed in a system. The first has all of it.
type Update struct {
	Name string `json:"name" jsonschema:"The manager."`
	System
	Summary SystemSummary `json:"summary" jsonschema:"Always of the whole system."`
	Removed Removed       `json:"removed,omitzero"`
	Stale   bool          `json:"stale,omitempty" jsonschema:"The scheduler does not answer, so the view is the last one known."`
	Error   string        `json:"error,omitempty" jsonschema:"Why it is stale."`
}

// Removed names what a system no longer has.
type Removed struct {
	Queues []string `json:"queues,omitempty"`
	Nodes  []string `json:"nodes,omitempty"`
	Jobs   []string `json:"jobs,omitempty" jsonschema:"Their keys."`
}

// Snapshot returns the whole of a manager's system.
func (v *View) Snapshot(ctx context.Context, manager string) (Update, error) {
	s, err := v.connect(ctx, manager)
	if err != nil {
		return Update{}, err
	}
	system, err := s.system(ctx)
	return Update{Name: s.monitor.Config.Name, System: system, Summary: Summarize(system.Nodes)}, err
}

// soonestLook bounds how often the user's own jobs make a watch look again.
const soonestLook = 2 * time.Second

// look is when a watch last asked, through which monitor, and how many changes of the user's jobs that had counted.
type look struct {
	at      time.Time
	monitor *monitor.Monitor
	changes int64
}

func lookNow(m *monitor.Monitor) look {
	if m == nil {
		return look{}
	}
	return look{at: time.Now(), monitor: m, changes: m.Changes()}
}

func (l look) isRecent(m *monitor.Monitor) bool {
	return m == l.monitor && m.Changes() == l.changes && time.Since(l.at) < m.PollInterval()
}

// Watch passes each change since first to emit, or with whole all of the changed system, until ctx ends. It looks once
// in each poll interval, and sooner after one of the user's own jobs has changed.
func (v *View) Watch(ctx context.Context, first Update, whole bool, emit func(Update) error) error {
	shown, last := first, lookNow(v.monitors.Running(first.Name))
	for {
		pause := soonestLook
		if m := v.monitors.Running(first.Name); m != nil {
			pause = min(pause, m.PollInterval())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		m := v.monitors.Running(first.Name)
		if m != nil && last.isRecent(m) {
			continue
		}
		last = lookNow(m)
		now := v.next(ctx, m, shown)
		change := difference(shown, now)
		isNews := now.Stale != shown.Stale || !reflect.DeepEqual(change, difference(now, now))
		if whole {
			change = now
		}
		if isNews && ctx.Err() == nil {
			if err := emit(change); err != nil {
				return err
			}
		}
		shown = now
	}
}

// next returns the whole system as it is now, or as it was shown, and stale. m is nil if the manager does not run.
func (v *View) next(ctx context.Context, m *monitor.Monitor, shown Update) Update {
	stale := Update{Name: shown.Name, System: shown.System, Summary: shown.Summary, Stale: true}
	if m == nil {
		manager, _ := v.managers.Describe(shown.Name)
		stale.Error = cmp.Or(manager.Error, "the manager is stopped")
		return stale
	}
	system, err := (&snapshot{monitor: m}).system(ctx)
	m.SetHealth(err)
	if err != nil {
		stale.Error = err.Error()
		return stale
	}
	return Update{Name: shown.Name, System: system, Summary: Summarize(system.Nodes)}
}

func difference(before, after Update) Update {
	change := Update{Name: after.Name, Summary: after.Summary, Stale: after.Stale, Error: after.Error}
	change.Queues, change.Removed.Queues = changed(before.Queues, after.Queues, func(q *Queue) string { return q.Name })
	change.Nodes, change.Removed.Nodes = changed(before.Nodes, after.Nodes, func(n *Node) string { return n.Name })
	change.Jobs, change.Removed.Jobs = changed(before.Jobs, after.Jobs, func(j *SystemJob) string { return j.Key })
	return change
}

func changed[T any](before, after []T, key func(*T) string) (updated []T, removed []string) {
	old := make(map[string]*T, len(before))
	for i := range before {
		old[key(&before[i])] = &before[i]
	}
	for i := range after {
		if !reflect.DeepEqual(old[key(&after[i])], &after[i]) {
			updated = append(updated, after[i])
		}
		delete(old, key(&after[i]))
	}
	for i := range before {
		if name := key(&before[i]); old[name] != nil {
			removed = append(removed, name)
		}
	}
	return updated, removed
}
