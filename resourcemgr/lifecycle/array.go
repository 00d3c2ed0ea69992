package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// total is the part of an array's status that all of its tasks add to.
type total struct {
	nativeID       string
	stale          bool
	started, ended time.Time
	nodes          []string
}

// add takes in later tasks. seen holds the nodes so far.
func (t *total) add(more total, seen map[string]bool) {
	t.nativeID, t.stale = cmp.Or(t.nativeID, more.nativeID), t.stale || more.stale
	if !more.started.IsZero() && (t.started.IsZero() || more.started.Before(t.started)) {
		t.started = more.started
	}
	if more.ended.After(t.ended) {
		t.ended = more.ended
	}
	for _, node := range more.nodes {
		if !seen[node] {
			seen[node] = true
			t.nodes = append(t.nodes, node)
		}
	}
}

// Count returns the number of tasks in each state, or nil if there are none.
func (t Tasks) Count() map[State]int {
	if t.IsZero() {
		return nil
	}
	counts := map[State]int{}
	for _, b := range t.blocks {
		for state, count := range b.counts {
			counts[state] += count
		}
	}
	return counts
}

// first returns the first task that is in a state, of which there must be one.
func (t Tasks) first(state State) *Unit {
	tasks := t.blocks[slices.IndexFunc(t.blocks, func(b *block) bool { return b.counts[state] > 0 })].tasks
	return tasks[slices.IndexFunc(tasks, func(t task) bool { return t.State == state })].Unit
}

// Sum returns the status of an array as a whole. It is completed only if every
// task is; otherwise the first task in the array's state gives its reason and exit status.
func Sum(array Unit, tasks Tasks) Status {
	counts := tasks.Count()
	precedence := []State{Running, Suspended, Queued, Held, Submitting, Failed, Lost, Cancelled, Completed}
	if array.Cancelling {
		precedence = []State{Running, Suspended, Queued, Held, Submitting, Cancelled, Lost, Failed, Completed}
	}
	state := precedence[slices.IndexFunc(precedence, func(s State) bool { return counts[s] > 0 })]
	first := tasks.first(state)
	all, seen := total{nativeID: array.NativeID}, map[string]bool{}
	for _, b := range tasks.blocks {
		all.add(b.total, seen)
	}
	sum := Status{
		NativeID:    all.nativeID,
		State:       state,
		NativeState: first.NativeState,
		Reason:      first.Reason,
		ExitCode:    first.ExitCode,
		Signal:      first.Signal,
		Rank:        first.Rank,
		Stale:       all.stale,
		Nodes:       all.nodes,
		Started:     all.started,
	}
	if state.Final() {
		sum.Ended = all.ended
	}
	// A throttled array does not go back to the queue between two tasks.
	if state == Queued && !sum.Started.IsZero() {
		sum.State, sum.NativeState, sum.Reason = Running, "", ""
	}
	return sum
}
