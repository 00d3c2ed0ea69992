package resourcemgr

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/lifecycle"
)

// Job is a job as clients see it.
type Job struct {
	ID       string `json:"id"`
	Revision int    `json:"revision" jsonschema:"Grows with each change, so that the newer of two copies can be told."`
	Manager  string `json:"manager"`
	Name     string `json:"name,omitempty"`
	Task     *int   `json:"task,omitempty" jsonschema:"Set if this describes one task of an array."`
	lifecycle.Status
	ExitStatus  *int                    `json:"exitStatus,omitempty" jsonschema:"Once it is final, what a command that ran it should exit with: 0 only if it completed; 124 if it ran out of time; 128 plus the signal that ended it; its exit code; or else 125."`
	Submitted   time.Time               `json:"submitted"`
	Directory   string                  `json:"directory,omitempty" jsonschema:"The job's own folder on the host."`
	Cwd         string                  `json:"cwd,omitempty" jsonschema:"The folder that it was told to run in, with ${NAME} for the host's variables; or the one that sync.isolate has made for it."`
	Interactive bool                    `json:"interactive,omitempty"`
	Profiler    string                  `json:"profiler,omitempty" jsonschema:"The tool that measures it, for profile/report."`
	Debug       string                  `json:"debug,omitempty" jsonschema:"The mode in which it was launched under a debugger: session, server or unattended."`
	Tasks       map[lifecycle.State]int `json:"tasks,omitempty" jsonschema:"For an array, the number of tasks in each state."`
	Warnings    []string                `json:"warnings,omitempty"`
	Messages    []Message               `json:"messages,omitempty" jsonschema:"What the compilers said during the build, with local paths: at most 200, errors before all."`
	Launch      json.RawMessage         `json:"launch,omitempty" jsonschema:"The launch description; from job/get only."`
}

func (r *record) job() Job {
	job := r.taskJob(NoTask, &r.Unit)
	if job.Tasks = lifecycle.Count(r.Tasks); job.Tasks != nil {
		job.Stdout, job.Stderr = "", ""
	}
	return job
}

func (r *record) taskJob(task int, unit *lifecycle.Unit) Job {
	job := Job{
		ID: r.ID, Revision: r.Revision, Manager: r.Manager, Name: r.Name, Status: unit.Status,
		Submitted: r.Submitted, Directory: r.Directory, Cwd: r.Cwd, Interactive: r.Interactive, Profiler: r.Profiler, Debug: r.Debug,
		Warnings: slices.Concat(r.Notices, r.Warnings), Messages: r.Messages,
	}
	if job.State.Final() {
		job.ExitStatus = new(exitStatus(&job.Status))
	}
	if task != NoTask {
		job.Task = &task
	}
	job.Stdout = cmp.Or(r.outputPath(task, unit, Stdout), unit.Stdout)
	job.Stderr = cmp.Or(r.outputPath(task, unit, Stderr), unit.Stderr)
	return job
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

// view adds to a record what only the present moment can tell.
func (s *Service) view(r *record) Job { return s.qualify(r, r.job()) }

func (s *Service) viewTask(r *record, task int) (Job, error) {
	unit, err := r.unit(task)
	if err != nil || task == NoTask {
		return s.view(r), err
	}
	return s.qualify(r, r.taskJob(task, unit)), nil
}

func (s *Service) qualify(r *record, job Job) Job {
	if !job.State.Final() && job.State != lifecycle.Submitting && !job.Stale && !s.vouchesFor(r) {
		s.doubted.Store(r.ID, true)
		// The first answer may have come meanwhile, and have found nobody to reassure.
		job.Stale = !s.vouchesFor(r)
	}
	return s.explain(r, job)
}

func (s *Service) vouchesFor(r *record) bool {
	session := s.running(r.Manager)
	return session != nil && session.vouches(r)
}

// reassure tells of the jobs that were shown as stale only because their manager had yet to ask.
func (s *Service) reassure(jobs []*record) {
	for _, r := range jobs {
		if _, was := s.doubted.LoadAndDelete(r.ID); was {
			// A record that cannot be read says so to whoever asks for it.
			_, _ = s.jobs.update(r, func(r *record) { r.Revision++ })
		}
	}
}

func (s *Service) explain(r *record, job Job) Job {
	if job.State == lifecycle.Submitting && s.interrupted(r) {
		job.Reason = lifecycle.Interrupted
	}
	return job
}

// interrupted reports whether the job is not known to have been sent, and nobody is sending it.
func (s *Service) interrupted(r *record) bool {
	if r.State != lifecycle.Submitting || s.store.Alive(r.Owner) {
		return false
	}
	// The sender may have finished, and exited, since r was read.
	stored, err := s.jobs.read(r.ID)
	return err != nil || (stored.State == lifecycle.Submitting && stored.Owner == r.Owner)
}
