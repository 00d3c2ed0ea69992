package records

import (
	"slices"

	"slipway/resourcemgr/lifecycle"
)

// Check is the verdict of a checker, such as AddressSanitizer, on a job.
type Check struct {
	Tool    string     `json:"tool"`
	State   CheckState `json:"state" jsonschema:"pending until job/get, job/wait or job/run has read the reports of the ended job. Then errors if there are findings; or else clean if every rank was checked to its end; or else incomplete."`
	Summary string     `json:"summary,omitempty" jsonschema:"The verdict as a sentence."`
	Notes   []string   `json:"notes,omitempty" jsonschema:"What was not checked, or is not shown, and why."`
}

// CheckState says what a checker has found.
type CheckState string

// The states of a check.
const (
	CheckPending    CheckState = "pending"
	CheckClean      CheckState = "clean"
	CheckErrors     CheckState = "errors"
	CheckIncomplete CheckState = "incomplete"
)

// Choices lists the states.
func (CheckState) Choices() []string {
	return []string{string(CheckPending), string(CheckClean), string(CheckErrors), string(CheckIncomplete)}
}

// Frame is one call in a stack.
type Frame struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty" jsonschema:"Set only for the program's own code."`
	Line     int    `json:"line,omitempty"`
	Object   string `json:"object,omitempty" jsonschema:"Without file: the name of the library or program that has the code."`
}

// Related is an earlier event that bears on a finding.
type Related struct {
	Message string  `json:"message" jsonschema:"What happened, such as allocated or freed."`
	Stack   []Frame `json:"stack"`
}

// Checked is what was read from a checker's reports.
type Checked struct {
	Check
	Messages []Message `json:"messages,omitempty"`
	// JobState is the state that the job had then. A job that was lost may turn out to have ended.
	JobState lifecycle.State `json:"jobState"`
}

// describeCheck adds a checker's verdict and findings to a job that may run, or has run, under one.
func (r *Record) describeCheck(job *Job) {
	neverRan := job.State.Final() && job.State != lifecycle.Lost && job.Started.IsZero()
	if r.Checker == "" || neverRan {
		return
	}
	job.Check = &Check{Tool: r.Checker, State: CheckPending}
	if r.Checked != nil && r.Checked.JobState == job.State {
		job.Check = new(r.Checked.Check)
		job.Messages = slices.Concat(job.Messages, r.Checked.Messages)
	}
	if job.State != lifecycle.Completed {
		return
	}
	switch job.Check.State {
	case CheckErrors:
		job.ExitStatus = new(1)
	case CheckPending, CheckIncomplete:
		job.ExitStatus = new(125)
	}
}
