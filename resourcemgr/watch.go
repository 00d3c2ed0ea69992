package resourcemgr

import (
	"context"
	"reflect"
	"time"

	"slipway/definitions"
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
	Removed Removed `json:"removed,omitzero"`
	Stale   bool    `json:"stale,omitempty" jsonschema:"The scheduler does not answer, so the view is the last one known."`
	Error   string  `json:"error,omitempty" jsonschema:"Why it is stale."`
}

// Removed names what a system no longer has.
type Removed struct {
	Queues []string `json:"queues,omitempty"`
	Nodes  []string `json:"nodes,omitempty"`
	Jobs   []string `json:"jobs,omitempty" jsonschema:"The nativeId, with [task] after it for tasks of an array."`
}

func (v *surveyor) system(ctx context.Context) (system System, err error) {
	commands := &v.definition().Commands
	if commands.Has(definitions.Queues) {
		system.Queues, err = v.queues(ctx)
	}
	if err == nil && commands.Has(definitions.Nodes) {
		system.Nodes, err = v.nodes(ctx)
	}
	if err == nil && commands.Has(definitions.Jobs) {
		system.Jobs, err = v.jobs(ctx)
	}
	return system, err
}

// Survey returns the whole of a manager's system.
func (s *Service) Survey(ctx context.Context, manager string) (Update, error) {
	return survey(ctx, s, manager, func(v *surveyor, ctx context.Context) (Update, error) {
		system, err := v.system(ctx)
		return Update{Name: v.config.Name, System: system}, err
	})
}

// Watch passes each change since first to emit, until ctx ends. It looks once
// in each poll interval, and sooner after one of the user's own jobs has changed.
func (s *Service) Watch(ctx context.Context, first Update, emit func(Update) error) error {
	const soonest = 2 * time.Second
	last, looked, looking, activity := first, time.Now(), s.running(first.Name), int64(-1)
	for {
		pause := soonest
		if c := s.running(first.Name); c != nil {
			pause = min(pause, c.pollInterval())
			if activity < 0 {
				activity = c.activity.Load()
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		now := Update{Name: first.Name, System: last.System, Stale: true, Error: "the manager is stopped"}
		c := s.running(first.Name)
		if manager, _ := s.Manager(first.Name); c == nil && manager.Error != "" {
			now.Error = manager.Error
		}
		if c != nil {
			if time.Since(looked) < c.pollInterval() && c.activity.Load() == activity && c == looking {
				continue
			}
			looked, looking, activity = time.Now(), c, c.activity.Load()
			system, err := (&surveyor{session: c}).system(ctx)
			if c.setHealth(err); err != nil {
				now.Error = err.Error()
			} else {
				now = Update{Name: first.Name, System: system}
			}
		}
		if change := difference(last, now); ctx.Err() == nil && (now.Stale != last.Stale || !reflect.DeepEqual(change, difference(now, now))) {
			if err := emit(change); err != nil {
				return err
			}
		}
		last = now
	}
}

func difference(before, after Update) Update {
	change := Update{Name: after.Name, Stale: after.Stale, Error: after.Error}
	change.Queues, change.Removed.Queues = changed(before.Queues, after.Queues, func(q *Queue) string { return q.Name })
	change.Nodes, change.Removed.Nodes = changed(before.Nodes, after.Nodes, func(n *Node) string { return n.Name })
	change.Jobs, change.Removed.Jobs = changed(before.Jobs, after.Jobs, func(j *SystemJob) string {
		if j.Task == "" {
			return j.NativeID
		}
		return j.NativeID + "[" + j.Task + "]"
	})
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
