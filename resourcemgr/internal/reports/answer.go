// Package reports finds, in a scheduler's answer about many jobs, the reports that are about one job or task.
package reports

import (
	"cmp"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Answer is what a scheduler has reported, indexed so that each job finds its part.
type Answer struct {
	byID, byToken map[string][]*definitions.Record
	// position grows from older reports to newer ones.
	position map[*definitions.Record]int
}

// NewAnswer returns an Answer that speaks of no job.
func NewAnswer() *Answer {
	return &Answer{
		byID:     map[string][]*definitions.Record{},
		byToken:  map[string][]*definitions.Record{},
		position: map[*definitions.Record]int{},
	}
}

// JobID returns the native id of the job that a report is about. For a task that is its array's.
func JobID(report *definitions.Record) string { return cmp.Or(report.ArrayID, report.NativeID) }

// Add takes a report that is newer than those so far.
func (a *Answer) Add(report definitions.Record) {
	id := JobID(&report)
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

// AddHistory puts older reports before the present ones, which then win.
func (a *Answer) AddHistory(older *Answer) {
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

// WithID returns the reports that have a native id, whichever job they are about, oldest first.
func (a *Answer) WithID(nativeID string) []*definitions.Record { return a.byID[nativeID] }

// FullID returns the scheduler's own spelling of a native id, or "" if there is no report on it. PBS takes 12 for 12.server.
func (a *Answer) FullID(nativeID string) string {
	if len(a.byID[nativeID]) > 0 {
		return nativeID
	}
	for id := range a.byID {
		if strings.HasPrefix(id, nativeID+".") {
			return id
		}
	}
	return ""
}

// Covers reports whether the answer speaks of every live unit of the job.
func (a *Answer) Covers(r *records.Record) bool {
	about := a.About(r)
	for task, unit := range r.Units() {
		if report, told := about.Unit(task, unit); told && report == nil && !unit.State.Final() {
			return false
		}
	}
	return true
}

// About picks out the reports that have the job's tag, or its native id and nothing that says otherwise.
func (a *Answer) About(r *records.Record) About {
	var about About
	relevant := slices.Clip(a.byToken[r.Token()])
	for _, reference := range r.References() {
		untagged, reassigned := a.untagged(r, reference.NativeID)
		relevant = append(relevant, untagged...)
		about.Untagged = about.Untagged || len(untagged) > 0
		if reassigned {
			about.Reassigned = append(about.Reassigned, reference.NativeID)
		}
	}
	if about.Untagged {
		slices.SortFunc(relevant, func(x, y *definitions.Record) int { return a.position[x] - a.position[y] })
	}
	for _, report := range relevant {
		about.add(report)
	}
	return about
}

// untagged returns the reports that lack the job's tag, but are about its copy with the given id.
// reassigned is whether that id is now another job's.
func (a *Answer) untagged(r *records.Record, nativeID string) (untagged []*definitions.Record, reassigned bool) {
	job := r.Identity()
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
		if job.Compare(nativeID, report, isFinal(report)) != identity.Other {
			untagged = append(untagged, report)
		}
	}
	wasGivenOut := len(others) > 0 || (r.Superseded && nativeID == r.NativeID)
	return untagged, wasGivenOut && len(tagged)+len(untagged) == 0
}

func isFinal(report *definitions.Record) bool { return lifecycle.State(report.State).Final() }
