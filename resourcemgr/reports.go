package resourcemgr

import (
	"cmp"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/lifecycle"
)

// reports is a scheduler's answer, indexed so that each job finds its part.
type reports struct {
	byID, byToken map[string][]*definitions.Record
	// position grows from older reports to newer ones.
	position map[*definitions.Record]int
}

func newReports() *reports {
	return &reports{
		byID:     map[string][]*definitions.Record{},
		byToken:  map[string][]*definitions.Record{},
		position: map[*definitions.Record]int{},
	}
}

func jobID(report *definitions.Record) string { return cmp.Or(report.ArrayID, report.NativeID) }

func (a *reports) add(report definitions.Record) {
	id := jobID(&report)
	a.position[&report] = len(a.position)
	if id != "" {
		a.byID[id] = append(a.byID[id], &report)
	}
	// One task may have been adopted by an id of its own.
	for _, own := range []string{report.NativeID, report.Alias} {
		if own != "" && own != id {
			alone := report
			alone.NativeID, alone.ArrayID, alone.Task = own, "", ""
			a.position[&alone] = len(a.position)
			a.byID[own] = append(a.byID[own], &alone)
		}
	}
	for _, token := range identity.Tokens(&report) {
		a.byToken[token] = append(a.byToken[token], &report)
	}
}

// addMissing puts older reports before the present ones, which then win.
func (a *reports) addMissing(older *reports) {
	for report, position := range older.position {
		a.position[report] = position - len(older.position)
	}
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
	// untagged is whether some report lacks the job's tag.
	untagged bool
	// reassigned holds those of the job's native ids that now belong to other jobs.
	reassigned []string
}

// about picks out the reports that have the job's tag, or its native id and nothing that says otherwise.
func (a *reports) about(r *record) account {
	var about account
	relevant := slices.Clip(a.byToken[tokenOf(r.Folder)])
	for _, reference := range r.references() {
		untagged, reassigned := a.withID(r, reference.NativeID)
		relevant = append(relevant, untagged...)
		about.untagged = about.untagged || len(untagged) > 0
		if reassigned {
			about.reassigned = append(about.reassigned, reference.NativeID)
		}
	}
	if about.untagged {
		slices.SortFunc(relevant, func(x, y *definitions.Record) int { return a.position[x] - a.position[y] })
	}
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

// withID returns the reports that lack the job's tag, but are about its copy with the given id.
// reassigned is whether that id is now another job's.
func (a *reports) withID(r *record, nativeID string) (untagged []*definitions.Record, reassigned bool) {
	job := r.identity()
	var tagged, others []*definitions.Record
	for _, report := range a.byID[nativeID] {
		switch {
		case report.Cluster != r.Cluster:
			// Each cluster counts for itself.
		case job.Token != "" && slices.Contains(identity.Tokens(report), job.Token):
			tagged = append(tagged, report)
		default:
			others = append(others, report)
		}
	}
	if job.Marks.NativeID != nativeID {
		// Accounting may have the tag in only some of a job's rows.
		job.Marks = identity.Learn(nativeID, tagged)
	}
	for _, report := range others {
		if job.Compare(nativeID, report, lifecycle.State(report.State).Final()) != identity.Other {
			untagged = append(untagged, report)
		}
	}
	wasGivenOut := len(others) > 0 || (r.Superseded && nativeID == r.NativeID)
	return untagged, wasGivenOut && len(tagged)+len(untagged) == 0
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

// marks returns those of the job's copy with the given id, if it is live.
func (a account) marks(nativeID string) identity.Marks {
	live := slices.DeleteFunc(a.all(), func(report *definitions.Record) bool {
		return jobID(report) != nativeID || lifecycle.State(report.State).Final()
	})
	return identity.Learn(nativeID, live)
}

// live reports whether the scheduler has yet to finish any part of the job.
func (a account) live() bool {
	return slices.ContainsFunc(a.all(), func(report *definitions.Record) bool { return !lifecycle.State(report.State).Final() })
}

// nativeID returns the id under which the scheduler has the job, or "".
func (a account) nativeID() (nativeID string, state lifecycle.State) {
	state = lifecycle.Queued
	for _, report := range a.all() {
		if nativeID = cmp.Or(jobID(report), nativeID); lifecycle.State(report.State) == lifecycle.Held {
			state = lifecycle.Held
		}
	}
	return nativeID, state
}
