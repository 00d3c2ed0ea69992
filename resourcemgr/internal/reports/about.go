package reports

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// About is what an Answer says about one job.
type About struct {
	// Untagged is whether some report lacks the job's tag.
	Untagged bool
	// Reassigned holds those of the job's native ids that now belong to other jobs.
	Reassigned []string

	whole []*definitions.Record
	tasks map[int][]*definitions.Record
}

func (a *About) add(report *definitions.Record) {
	var array *definitions.Array
	if report.Task != "" {
		array, _ = definitions.ParseArray(strings.Trim(report.Task, "[]"))
	}
	if array == nil {
		a.whole = append(a.whole, report)
		return
	}
	if a.tasks == nil {
		a.tasks = map[int][]*definitions.Record{}
	}
	for _, task := range array.Indices {
		a.tasks[task] = append(a.tasks[task], report)
	}
}

// Tasks returns the indices of the tasks that have reports, in order.
func (a About) Tasks() []int { return slices.Sorted(maps.Keys(a.tasks)) }

// Unit returns the report on one unit: nil if the scheduler does not know it.
// told is false if the answer leaves that open.
func (a About) Unit(task int, unit *lifecycle.Unit) (report *definitions.Record, told bool) {
	whole := choose(a.whole, unit)
	if task == records.NoTask {
		if whole == nil && len(a.tasks) > 0 {
			// It is an array by a directive that Slipway did not understand.
			return &definitions.Record{NativeState: "array"}, true
		}
		return whole, true
	}
	if report = choose(a.tasks[task], unit); report != nil || whole == nil {
		return report, true
	}
	// An array's own state says little about a task, and its exit code nothing.
	summary := definitions.Record{
		NativeID:    whole.NativeID,
		NativeState: whole.NativeState,
		State:       whole.State,
		Reason:      whole.Reason,
	}
	switch state := lifecycle.State(whole.State); {
	case state == lifecycle.Completed, unit.Pending != nil && !state.Final():
		return nil, true
	case state.Final(), state.Waiting() && unit.State.Waiting():
		return &summary, true
	}
	return nil, unit.Cancelling
}

// choose picks the latest report about the unit's own copy of the job. Another
// copy counts only while neither has started.
func choose(candidates []*definitions.Record, unit *lifecycle.Unit) (chosen *definitions.Record) {
	for _, report := range slices.Backward(candidates) {
		if id := JobID(report); id == unit.NativeID || id == "" {
			return report
		}
		if unit.Attempts == 0 && !lifecycle.State(report.State).Final() {
			chosen = report
		}
	}
	return chosen
}

// All returns the reports on the job and on its tasks.
func (a About) All() []*definitions.Record {
	all := slices.Clone(a.whole)
	for _, list := range a.tasks {
		all = append(all, list...)
	}
	return all
}

// Marks returns those of the job's copy with the given id, if that is live.
func (a About) Marks(nativeID string) identity.Marks {
	live := slices.DeleteFunc(a.All(), func(report *definitions.Record) bool {
		return JobID(report) != nativeID || isFinal(report)
	})
	return identity.Learn(nativeID, live)
}

// Live reports whether the scheduler has yet to finish any part of the job.
func (a About) Live() bool {
	return slices.ContainsFunc(a.All(), func(report *definitions.Record) bool { return !isFinal(report) })
}

// Accepted returns the id under which the scheduler has the job, or "", and whether it was queued or held.
func (a About) Accepted() (nativeID string, state lifecycle.State) {
	state = lifecycle.Queued
	for _, report := range a.All() {
		nativeID = cmp.Or(JobID(report), nativeID)
		if lifecycle.State(report.State) == lifecycle.Held {
			state = lifecycle.Held
		}
	}
	return nativeID, state
}
