package records

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/lifecycle"
	"slipway/resourcemgr/usage"
)

// Job is a job as clients see it.
type Job struct {
	ID       string `json:"id"`
	Revision int    `json:"revision" jsonschema:"Grows with each change, so that the newer of two copies can be told."`
	Manager  string `json:"manager"`
	Name     string `json:"name,omitempty"`
	Task     *int   `json:"task,omitempty" jsonschema:"Set if this describes one task of an array."`
	lifecycle.Status
	Final       bool                    `json:"final,omitempty" jsonschema:"The job is over: it is completed, failed, cancelled or lost."`
	Summary     string                  `json:"summary" jsonschema:"The state in words, with what there is to know beside it, such as failed (timeout, signal TERM). That of a stale job starts with stale."`
	Actions     []JobAction             `json:"actions,omitempty" jsonschema:"What a menu should offer for it now. deallocate is job/cancel of an allocation, and rerunFailed is job/rerun of an array's failed tasks."`
	ExitStatus  *int                    `json:"exitStatus,omitempty" jsonschema:"Once it is final, what a command that ran it should exit with: 0 only if it completed; 124 if it ran out of time; 128 plus the signal that ended it; its exit code; or else 125. If it completed under a checker: 1 for findings, and 125 unless the check is clean."`
	Explanation string                  `json:"explanation,omitempty" jsonschema:"For a job that failed or was lost without a start, or that its allocation's end has ended: the likely causes, and what to do."`
	Submitted   time.Time               `json:"submitted"`
	Directory   string                  `json:"directory,omitempty" jsonschema:"The job's own folder on the host."`
	Cwd         string                  `json:"cwd,omitempty" jsonschema:"The folder that it was told to run in, with ${NAME} for the host's variables; or the one that sync.isolate has made for it."`
	Origin      string                  `json:"origin,omitempty" jsonschema:"The folder on this machine that it was submitted from, such as its project."`
	Interactive bool                    `json:"interactive,omitempty"`
	Profiler    string                  `json:"profiler,omitempty" jsonschema:"The tool that measures it, for profile/report."`
	Check       *Check                  `json:"check,omitempty" jsonschema:"Set if it runs under a checker, whose findings are among messages."`
	Debug       string                  `json:"debug,omitempty" jsonschema:"The mode in which it was launched under a debugger: session, server or unattended."`
	Tasks       map[lifecycle.State]int `json:"tasks,omitempty" jsonschema:"For an array, the number of tasks in each state."`
	Allocation  *allocation.Summary     `json:"allocation,omitempty" jsonschema:"Set if the job is an allocation."`
	Within      string                  `json:"within,omitempty" jsonschema:"The id of the allocation that it runs in."`
	Usage       *usage.Usage            `json:"usage,omitempty" jsonschema:"What it has used, beside what it asked for, once job/get has asked for that after its end. An unknown figure is absent."`
	RerunOf     string                  `json:"rerunOf,omitempty" jsonschema:"The id of the job that it runs again."`
	Warnings    []string                `json:"warnings,omitempty"`
	Messages    []Message               `json:"messages,omitempty" jsonschema:"What the compilers said during the build, with local paths: at most 200, errors before all. Then come at most 50 findings of a checker."`
	Launch      json.RawMessage         `json:"launch,omitempty" jsonschema:"The launch description; from job/get only."`
}

// Job returns the job as a whole, as far as its record tells.
func (r *Record) Job() Job {
	job := r.TaskJob(NoTask, &r.Unit)
	job.Tasks = r.Tasks.Count()
	if job.Tasks != nil {
		job.Stdout, job.Stderr = "", ""
	}
	return job
}

// TaskJob returns one of the record's units as a Job.
func (r *Record) TaskJob(task int, unit *lifecycle.Unit) Job {
	job := Job{
		ID:          r.ID,
		Revision:    r.Revision,
		Manager:     r.Manager,
		Name:        r.Name,
		Status:      unit.Status,
		Submitted:   cmp.Or(r.SubmittedElsewhere, r.Submitted),
		Directory:   r.Directory,
		Cwd:         r.Cwd,
		Origin:      r.Origin,
		Interactive: r.Interactive,
		Profiler:    r.Profiler,
		Debug:       r.Debug,
		Usage:       r.UsageOf(task, unit),
		RerunOf:     r.Rerun.Of,
		Warnings:    slices.Concat(r.Notices, r.Warnings),
		Messages:    r.Messages,
	}
	if job.State.Final() {
		job.Final = true
		job.ExitStatus = new(exitStatus(&job.Status))
	}
	if r.wasStoppedInDebugger(unit) {
		job.ExitCode, job.Signal, job.Rank = nil, "", nil
	}
	if r.neverStarted(unit) {
		job.Explanation = r.explainNoStart()
	}
	r.describeAllocation(&job)
	r.describeCheck(&job)
	if task != NoTask {
		job.Task = &task
	}
	job.Stdout = cmp.Or(r.OutputPath(task, unit, Stdout), unit.Stdout)
	job.Stderr = cmp.Or(r.OutputPath(task, unit, Stderr), unit.Stderr)
	return job
}

// wasStoppedInDebugger reports whether the unit is a debug session that was cancelled before any rank had failed. Its
// signal and exit code then tell only how the debugger's kill has reached the launcher.
func (r *Record) wasStoppedInDebugger(unit *lifecycle.Unit) bool {
	isKill := unit.Signal == "KILL" || unit.Signal == "TERM"
	return r.Debug == "session" && unit.State == lifecycle.Cancelled && (unit.Rank == nil || isKill)
}

// neverStarted reports whether the scheduler took a unit, which then came to nothing for no known reason.
func (r *Record) neverStarted(unit *lifecycle.Unit) bool {
	isOver := unit.State == lifecycle.Failed || unit.State == lifecycle.Lost
	wasQueued := r.HasFolder() && r.NativeID != "" && r.Within == nil
	known := []string{lifecycle.Dependency, lifecycle.Timeout, "deadline", "nodeFailure", "outOfMemory", "preempted"}
	return isOver && wasQueued && unit.Attempts == 0 && unit.Started.IsZero() && !slices.Contains(known, unit.Reason)
}

// explainNoStart stands in for the job's own words, for which it had no place.
func (r *Record) explainNoStart() string {
	text := "The job left no record of a start. Most likely"
	if r.Opaque {
		text = "The job left no record of a start. If a script names an output or input file, see that its folder exists. " +
			"A script must be submitted from a folder that nodes can write to, since its output goes there. Or else"
	}
	text += fmt.Sprintf(" compute nodes cannot write to %s, which may be unmounted, read-only or full there. "+
		`Run "slipway check %s --only run" to find a directory that works.`, path.Dir(string(r.Root())), r.Manager)
	if r.State == lifecycle.Lost {
		text += " If the check passes, see whether your login profile ends or replaces the shell in a job."
	}
	return text
}

func exitStatus(end *lifecycle.Status) int {
	switch number := definitions.SignalNumber(end.Signal); {
	case end.State == lifecycle.Completed:
		return 0
	case end.Reason == lifecycle.Timeout:
		return 124
	case number > 0:
		return 128 + number
	case end.ExitCode != nil && *end.ExitCode > 0 && *end.ExitCode < 256:
		return *end.ExitCode
	}
	return 125
}

// Interrupted reports whether the job is not known to have been sent, and nobody is sending it.
func (s *Store) Interrupted(r *Record) bool {
	if r.State != lifecycle.Submitting || s.disk.Alive(r.Owner) {
		return false
	}
	// The sender may have finished, and exited, since r was read.
	stored, err := s.Read(r.ID)
	return err != nil || (stored.State == lifecycle.Submitting && stored.Owner == r.Owner)
}

// Explain adds to one of a record's Jobs what its record cannot hold: that its sender has died, or the cause of its
// allocation's end, if the scheduler has told that only after the job was final.
func (s *Store) Explain(r *Record, job Job) Job {
	if job.State == lifecycle.Submitting && s.Interrupted(r) {
		job.Reason = lifecycle.Interrupted
	}
	if r.Within != nil && r.Within.Cause == "" && job.Reason == lifecycle.AllocationEnded {
		if held := s.AllocationOf(r); held != nil {
			job.Explanation = r.Within.explain(&job, held.EndCause())
		}
	}
	return job
}
