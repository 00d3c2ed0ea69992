package lifecycle

import "slices"

// Task is one task of an array.
type Task struct {
	Index int `json:"task"`
	Unit
}

// Count returns the number of tasks in each state.
func Count(tasks []Task) map[State]int {
	if len(tasks) == 0 {
		return nil
	}
	counts := map[State]int{}
	for i := range tasks {
		counts[tasks[i].State]++
	}
	return counts
}

// Sum returns the status of an array as a whole. It is completed only if every
// task is; otherwise the first task in the array's state gives its reason and exit status.
func Sum(array Unit, tasks []Task) Status {
	counts := Count(tasks)
	precedence := []State{Running, Suspended, Queued, Held, Submitting, Failed, Lost, Cancelled, Completed}
	if array.Cancelling {
		precedence = []State{Running, Suspended, Queued, Held, Submitting, Cancelled, Lost, Failed, Completed}
	}
	state := precedence[slices.IndexFunc(precedence, func(s State) bool { return counts[s] > 0 })]
	first := &tasks[slices.IndexFunc(tasks, func(t Task) bool { return t.State == state })]
	sum := Status{
		NativeID:    array.NativeID,
		State:       state,
		NativeState: first.NativeState,
		Reason:      first.Reason,
		ExitCode:    first.ExitCode,
		Signal:      first.Signal,
		Rank:        first.Rank,
	}
	seen := map[string]bool{}
	for i := range tasks {
		task := &tasks[i]
		sum.Stale = sum.Stale || task.Stale
		if sum.NativeID == "" {
			sum.NativeID = task.NativeID
		}
		if !task.Started.IsZero() && (sum.Started.IsZero() || task.Started.Before(sum.Started)) {
			sum.Started = task.Started
		}
		if state.Final() && task.Ended.After(sum.Ended) {
			sum.Ended = task.Ended
		}
		for _, node := range task.Nodes {
			if !seen[node] {
				seen[node] = true
				sum.Nodes = append(sum.Nodes, node)
			}
		}
	}
	// A throttled array does not go back to the queue between two tasks.
	if state == Queued && !sum.Started.IsZero() {
		sum.State, sum.NativeState, sum.Reason = Running, "", ""
	}
	return sum
}
