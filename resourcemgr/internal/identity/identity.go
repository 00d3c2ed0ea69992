// Package identity decides whether a scheduler's report is about a given job. The native id
// alone cannot say: ids wrap, a server loses its state, and accounting keeps old rows.
package identity

import (
	"regexp"
	"slices"
	"time"

	"slipway/definitions"
)

// Match is how a report that has a job's native id relates to the job.
type Match int

const (
	// Other means that the report is about another job.
	Other Match = iota
	// Presumed means that only the id ties the report to the job, and nothing contradicts that.
	Presumed
	// Proven means that the report has the job's tag or its marks.
	Proven
)

// skew is how far this machine's clock may be from the scheduler's.
const skew = 10 * time.Minute

// FolderToken matches the random end of a job folder's name.
var FolderToken = regexp.MustCompile(`\.([a-z2-7]{10})\b`)

// Tokens returns the tokens of the job folders that a report's tag names.
func Tokens(report *definitions.Record) []string {
	var tokens []string
	for _, match := range FolderToken.FindAllStringSubmatch(report.Tag, -1) {
		if !slices.Contains(tokens, match[1]) {
			tokens = append(tokens, match[1])
		}
	}
	return tokens
}

// Marks is what the scheduler first said of a job that tells it from others of its id.
type Marks struct {
	// NativeID is the copy of the job that the marks are of.
	NativeID string `json:"nativeId"`
	Stamp    string `json:"stamp,omitempty"`
	// Submitted is in seconds since 1970, by the scheduler's clock.
	Submitted int `json:"submitted,omitempty"`
}

// Learn returns the marks in the reports on one native id, which come oldest first.
// They are zero if the reports have none.
func Learn(nativeID string, reports []*definitions.Record) Marks {
	var marks Marks
	for _, report := range slices.Backward(reports) {
		if marks.Stamp == "" {
			marks.Stamp = report.Stamp
		}
		if report.Submitted == nil {
			continue
		}
		if marks.Submitted == 0 || *report.Submitted < marks.Submitted {
			marks.Submitted = *report.Submitted
		}
		// A task that was requeued has a later time than the rest of its array.
		if !report.Requeued {
			break
		}
	}
	if marks != (Marks{}) {
		marks.NativeID = nativeID
	}
	return marks
}

// Job is what is known of a job, besides its native id.
type Job struct {
	// Token is that of the job's folder. An adopted job has none.
	Token       string
	Name        string
	Interactive bool
	// Registered is when Slipway made its record. Accepted, if known, is the latest
	// time at which the scheduler can have got the job.
	Registered, Accepted time.Time
	// Superseded is whether the scheduler has since given the id to another job of Slipway's.
	Superseded bool
	Marks      Marks
}

// Compare judges a report that has nativeID, one of the job's ids. ended is whether its state is final.
func (j *Job) Compare(nativeID string, report *definitions.Record, ended bool) Match {
	adopted := j.Token == ""
	tokens := Tokens(report)
	if !adopted && len(tokens) > 0 {
		if slices.Contains(tokens, j.Token) {
			return Proven
		}
		return Other
	}
	if !adopted && !j.Interactive && report.Foreign {
		return Other
	}
	if j.Marks.NativeID == nativeID {
		if match := j.Marks.compare(report); match != Presumed {
			return match
		}
	}
	switch {
	case j.Superseded:
		return Other
	case adopted && j.cameAfterAdoption(report):
		return Other
	case !adopted && ended && j.isOfAnotherTime(report):
		// A wrong clock must not disown a live job, which could then not be cancelled.
		return Other
	}
	return Presumed
}

// compare returns Presumed if the marks and the report have nothing to compare.
func (m Marks) compare(report *definitions.Record) Match {
	match := Presumed
	if m.Stamp != "" && report.Stamp != "" {
		if m.Stamp != report.Stamp {
			return Other
		}
		match = Proven
	}
	if m.Submitted != 0 && report.Submitted != nil {
		renewed := report.Requeued && *report.Submitted > m.Submitted
		if *report.Submitted != m.Submitted && !renewed {
			return Other
		}
		match = Proven
	}
	return match
}

// cameAfterAdoption reports whether the scheduler got the report's job only after this one was adopted.
func (j *Job) cameAfterAdoption(report *definitions.Record) bool {
	if report.Submitted == nil || report.Requeued {
		return false
	}
	late := time.Unix(int64(*report.Submitted), 0).Sub(j.Registered)
	renamed := j.Name != "" && report.Name != "" && j.Name != report.Name
	return late > skew || (late > 0 && renamed)
}

// isOfAnotherTime reports whether the scheduler got the report's job before this one was sent, or after.
func (j *Job) isOfAnotherTime(report *definitions.Record) bool {
	if report.Submitted == nil {
		return false
	}
	submitted := time.Unix(int64(*report.Submitted), 0)
	if submitted.Before(j.Registered.Add(-skew)) {
		return true
	}
	return !j.Accepted.IsZero() && !report.Requeued && submitted.After(j.Accepted.Add(skew))
}
