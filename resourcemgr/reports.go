package resourcemgr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/resourcemgr/lifecycle"
)

// reports is a scheduler's answer, indexed so that each job finds its part.
type reports struct {
	byID, byToken map[string][]*definitions.Record
	// tagged says whether a report names a job's folder.
	tagged map[*definitions.Record]bool
}

func newReports() *reports {
	return &reports{byID: map[string][]*definitions.Record{}, byToken: map[string][]*definitions.Record{}, tagged: map[*definitions.Record]bool{}}
}

func jobID(report *definitions.Record) string { return cmp.Or(report.ArrayID, report.NativeID) }

func (a *reports) add(report definitions.Record) {
	tokens := folderToken.FindAllStringSubmatch(report.Tag, -1)
	if id := jobID(&report); id != "" {
		a.byID[id], a.tagged[&report] = append(a.byID[id], &report), tokens != nil
	}
	if report.ArrayID != "" && report.NativeID != "" && report.NativeID != report.ArrayID {
		// One task may have been adopted by its own id.
		alone := report
		alone.ArrayID, alone.Task = "", ""
		a.byID[report.NativeID], a.tagged[&alone] = append(a.byID[report.NativeID], &alone), tokens != nil
	}
	for _, match := range tokens {
		a.byToken[match[1]] = append(a.byToken[match[1]], &report)
	}
}

// addMissing puts older reports before the present ones, which then win.
func (a *reports) addMissing(older *reports) {
	maps.Copy(a.tagged, older.tagged)
	for id, list := range older.byID {
		a.byID[id] = append(list, a.byID[id]...)
	}
	for token, list := range older.byToken {
		a.byToken[token] = append(list, a.byToken[token]...)
	}
}

// covers reports whether the answer speaks of every live unit of the job.
func (a *reports) covers(r *record) bool {
	about := a.about(r)
	for task, unit := range r.units() {
		if report, told := about.unit(task, unit); told && report == nil && !unit.State.Final() {
			return false
		}
	}
	return true
}

// account is what an answer says about one job.
type account struct {
	whole []*definitions.Record
	tasks map[int][]*definitions.Record
}

func (a *reports) about(r *record) account {
	relevant := slices.Clip(a.byToken[tokenOf(r.Folder)])
	for _, reference := range r.references() {
		for _, report := range a.byID[reference.NativeID] {
			// Ids come round again: a tag that names another folder belongs to another job.
			if r.Folder == "" || !a.tagged[report] {
				relevant = append(relevant, report)
			}
		}
	}
	var about account
	for _, report := range relevant {
		var array *definitions.Array
		if report.Task != "" {
			array, _ = definitions.ParseArray(strings.Trim(report.Task, "[]"))
		}
		if array == nil {
			about.whole = append(about.whole, report)
			continue
		}
		if about.tasks == nil {
			about.tasks = map[int][]*definitions.Record{}
		}
		for _, task := range array.Indices {
			about.tasks[task] = append(about.tasks[task], report)
		}
	}
	return about
}

// choose picks the latest report about the unit's own copy of the job. Another
// copy counts only while neither has started.
func choose(candidates []*definitions.Record, unit *lifecycle.Unit) (chosen *definitions.Record) {
	for _, report := range slices.Backward(candidates) {
		if id := jobID(report); id == unit.NativeID || id == "" {
			return report
		}
		if unit.Attempts == 0 && !lifecycle.State(report.State).Final() {
			chosen = report
		}
	}
	return chosen
}

// unit returns the report on one unit: nil if the scheduler does not know it.
// told is false if the answer leaves that open.
func (a account) unit(task int, unit *lifecycle.Unit) (report *definitions.Record, told bool) {
	whole := choose(a.whole, unit)
	if task == NoTask {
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
	summary := definitions.Record{NativeID: whole.NativeID, NativeState: whole.NativeState, State: whole.State, Reason: whole.Reason}
	switch state := lifecycle.State(whole.State); {
	case state == lifecycle.Completed, unit.Pending != nil && !state.Final():
		return nil, true
	case state.Final(), state.Waiting() && unit.State.Waiting():
		return &summary, true
	}
	return nil, unit.Cancelling
}

func (a account) all() []*definitions.Record {
	all := slices.Clone(a.whole)
	for _, list := range a.tasks {
		all = append(all, list...)
	}
	return all
}

// live reports whether the scheduler has yet to finish any part of the job.
func (a account) live() bool {
	return slices.ContainsFunc(a.all(), func(report *definitions.Record) bool { return !lifecycle.State(report.State).Final() })
}

// identity returns the id under which the scheduler has the job, or "".
func (a account) identity() (nativeID string, state lifecycle.State) {
	state = lifecycle.Queued
	for _, report := range a.all() {
		if nativeID = cmp.Or(jobID(report), nativeID); lifecycle.State(report.State) == lifecycle.Held {
			state = lifecycle.Held
		}
	}
	return nativeID, state
}
