// Package records stores jobs, and tells of each change to one, whichever Slipway process has made it.
//
// A Record is the stored form of a job, and a Job is what clients see of it. The Store has one goroutine, which
// follows what other processes write, and ends with Close.
package records

import (
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// The versions of the records. Each record has the oldest that can hold it, so that an older Slipway reads all that it
// understands, and leaves the rest alone. It would take a job within an allocation for one that the scheduler has lost.
// It would also save a job without its checker, so that it passes unchecked, and a rerun without its lineage.
// An amendment that holds only some tasks it would take for all of its array.
const (
	firstFormat      = 1
	allocationFormat = 2
	checkerFormat    = 3
	rerunFormat      = 3
	amendmentFormat  = 4
	// latestFormat is the highest of these. Only a newer Slipway writes a higher one.
	latestFormat = amendmentFormat
)

// NoTask stands for a job as a whole.
const NoTask = jobscript.NoTask

// Record is a job as it is stored. One that has been shared is never changed.
type Record struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Revision counts the changes that clients can see, and Serial counts all.
	Revision  int       `json:"revision"`
	Serial    int       `json:"serial"`
	Manager   string    `json:"manager"`
	Submitted time.Time `json:"submitted"`
	// Amends is set only in an amendment of a large array. That has just the tasks which have changed since this Serial.
	Amends int `json:"amends,omitempty"`
	Traits
	lifecycle.Unit
	Tasks lifecycle.Tasks `json:"tasks,omitzero"`
	After []Dependency    `json:"after,omitempty"`
	// Allocation is set if the job is one, and Within if it runs in one.
	Allocation *allocation.Holding `json:"allocation,omitempty"`
	Within     *Within             `json:"within,omitempty"`
	// Rerun is set if the job runs an earlier one's launch again.
	Rerun Rerun `json:"rerun,omitzero"`

	// SubmittedElsewhere is when the scheduler got an adopted job, if it tells. Submitted is then the time of adoption.
	SubmittedElsewhere time.Time `json:"submittedElsewhere,omitzero"`

	// Folder is the last element of Directory. An adopted job has neither.
	Folder    string `json:"folder,omitempty"`
	Directory string `json:"directory,omitempty"`
	// User is the one to whom an adopted job belongs, if the scheduler has said so.
	User string `json:"user,omitempty"`
	// Host is the manager's when the job was submitted.
	Host string `json:"host,omitempty"`
	// Machine is where the job runs, if only that machine can see it.
	Machine string `json:"machine,omitempty"`
	// Cluster is the one that took the job, if the scheduler's commands must name it.
	Cluster string `json:"cluster,omitempty"`
	// Accepted, Marks and Superseded tell the job from others of its native id, as identity.Job describes.
	Accepted   time.Time      `json:"accepted,omitzero"`
	Marks      identity.Marks `json:"marks,omitzero"`
	Superseded bool           `json:"superseded,omitempty"`
	// RequeuesItself is whether its script may put it back in the queue, and then exit before the scheduler signals it.
	RequeuesItself bool `json:"requeuesItself,omitempty"`
	// Sibling is the file that its sender puts beside the user's script, and leaves there if it dies.
	Sibling string `json:"sibling,omitempty"`
	// Owner is the process that is sending the job, or that holds its terminal.
	Owner string `json:"owner,omitempty"`
	// Unsent is whether every sender has given up before it reached the host.
	Unsent bool `json:"unsent,omitempty"`
	// Prepared is whether its sync and build are over. Notices are their warnings, and Messages the compiler's.
	Prepared bool      `json:"prepared,omitempty"`
	Notices  []string  `json:"notices,omitempty"`
	Messages []Message `json:"messages,omitempty"`
	// Checked is set once the reports of its checker have been read.
	Checked *Checked `json:"checked,omitempty"`
	// Findings is what the launch learnt of the host meanwhile.
	Findings json.RawMessage `json:"findings,omitempty"`
	// Origin is the folder in which the launch was first submitted.
	Origin string          `json:"origin,omitempty"`
	Launch json.RawMessage `json:"launch,omitempty"`
}

// Traits is what rendering a launch tells about its job.
type Traits struct {
	Name        string            `json:"name,omitempty"`
	Warnings    []string          `json:"warnings,omitempty"`
	Walltime    document.Duration `json:"walltime,omitempty"`
	Interactive bool              `json:"interactive,omitempty"`
	// Cwd is the folder that it runs in, with ${NAME} for variables.
	Cwd string `json:"cwd,omitempty"`
	// Redirects is whether the output goes elsewhere than the job's folder.
	Redirects bool `json:"redirects,omitempty"`
	// Ranks is how many a launcher starts. Opaque is whether the job may start its own.
	Ranks  int  `json:"ranks,omitempty"`
	Opaque bool `json:"opaque,omitempty"`
	// Cores is how many it asks for, and Memory the bytes for each node. Either is 0 if the launch does not tell.
	Cores  int   `json:"cores,omitempty"`
	Memory int64 `json:"memory,omitempty"`
	// Launcher names the definition that starts those ranks.
	Launcher string `json:"launcher,omitempty"`
	// Wrapped tells the program from the wrapper that starts it.
	Wrapped jobscript.Wrapped `json:"wrapped,omitzero"`
	// Profiler is the tool that measures it.
	Profiler string `json:"profiler,omitempty"`
	// Checker is the tool that looks for its errors.
	Checker string `json:"checker,omitempty"`
	// Debug is the mode in which it is debugged.
	Debug string `json:"debug,omitempty"`
}

// Severity says how bad a Message is.
type Severity string

// Choices lists the severities.
func (Severity) Choices() []string {
	return []string{"error", "warning", "note"}
}

// Message is something that a compiler or a checker said about a file.
type Message struct {
	File     string   `json:"file" jsonschema:"Empty if the tool named no file, as linkers often do."`
	Line     int      `json:"line,omitempty" jsonschema:"Counted from 1."`
	Column   int      `json:"column,omitempty" jsonschema:"Counted from 1."`
	Severity Severity `json:"severity,omitempty"`
	Message  string   `json:"message" jsonschema:"The tool's own words."`

	Ranks   string    `json:"ranks,omitempty" jsonschema:"Set for a checker's finding, and only for that: the ranks that have it, such as 0-2,5."`
	Stack   []Frame   `json:"stack,omitempty" jsonschema:"The calls that led to a finding, from the innermost, without the inner workings of libraries."`
	Related []Related `json:"related,omitempty" jsonschema:"Where the memory was allocated, freed, declared or left unset."`
}

// Rerun says how a job came from an earlier one.
type Rerun struct {
	// Of is that job's id, and First the Folder of the job that it goes back to, through any number of reruns.
	// An id would not do, since it is free again once its job is forgotten.
	Of    string `json:"of"`
	First string `json:"first"`
	// Tasks is the choice of tasks, as it was asked for.
	Tasks string `json:"tasks,omitempty"`
}

// Dependency is a job that must end before another starts.
type Dependency struct {
	ID string    `json:"id"`
	On Condition `json:"on,omitempty" jsonschema:"success by default."`
}

// Condition says which ends of a job satisfy a Dependency.
type Condition string

// Any is the Condition that every end satisfies.
const Any Condition = "any"

// Choices lists the conditions.
func (Condition) Choices() []string { return []string{"success", string(Any)} }

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// NameRule says what IsName asks for.
const NameRule = "must be up to 100 letters, digits, dots, hyphens and underscores, and start with a letter or digit"

// IsName reports whether text may be a job's id or a manager's name. Both become the names of files.
func IsName(text string) bool { return validID.MatchString(text) }

// Now returns the present as precisely as the index of records keeps it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// SameJob reports whether two records are of one job. The id of a job that was forgotten may be another's by now.
func (r *Record) SameJob(other *Record) bool {
	return r.ID == other.ID && r.Submitted.Equal(other.Submitted)
}

// Clone returns a copy whose fields and tasks may be changed.
func (r *Record) Clone() *Record {
	return new(*r)
}

// WithoutLaunch returns a copy that lacks the launch, which may be large.
func (r *Record) WithoutLaunch() *Record {
	copied := *r
	copied.Launch = nil
	return &copied
}

// Identity returns what tells the job from others that have its native id.
func (r *Record) Identity() *identity.Job {
	return &identity.Job{
		Token:       r.Token(),
		Name:        r.Name,
		Interactive: r.Interactive,
		Registered:  r.Submitted,
		Accepted:    r.Accepted,
		Superseded:  r.Superseded,
		Marks:       r.Marks,
	}
}

// References names the job to its scheduler. An array that was sent twice has tasks under two native ids.
func (r *Record) References() []definitions.Reference {
	references := []definitions.Reference{{NativeID: r.NativeID, Folder: r.Folder}}
	for _, unit := range r.Units() {
		isUnits := func(known definitions.Reference) bool { return known.NativeID == unit.NativeID }
		if unit.NativeID != "" && !slices.ContainsFunc(references, isUnits) {
			references = append(references, definitions.Reference{NativeID: unit.NativeID})
		}
	}
	return references
}

func (r *Record) neededFormat() int {
	switch {
	case r.Amends != 0:
		return amendmentFormat
	case r.Checker != "":
		return checkerFormat
	case r.Rerun.Of != "":
		return rerunFormat
	case r.Allocation != nil || r.Within != nil:
		return allocationFormat
	}
	return firstFormat
}

func (r *Record) entry() store.Entry {
	return store.Entry{ID: r.ID, Submitted: r.Submitted, Live: !r.State.Final()}
}
