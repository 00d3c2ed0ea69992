package simtest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/jobscript"
)

// Script is that of every job, unless an Option sets the Files of its Draft.
const Script = "#!/bin/sh\n./solver\n"

// Option changes a submission. What it sets in the Draft also holds for the rendered job.
type Option func(*resourcemgr.Submission)

// Held submits a job on hold.
func Held(s *resourcemgr.Submission) { s.Draft.Hold = true }

// Interactive runs a job on a terminal.
func Interactive(s *resourcemgr.Submission) { s.Draft.Interactive = true }

// Array makes a job an array.
func Array(tasks ...int) Option { return func(s *resourcemgr.Submission) { s.Draft.Tasks = tasks } }

// Ranks makes a job one whose ranks a launcher starts.
func Ranks(launcher string, count int) Option {
	return func(s *resourcemgr.Submission) { s.Draft.Launcher, s.Draft.Ranks = launcher, count }
}

// After makes a job wait for another's success, or with resourcemgr.Any for its end.
func After(id string, on resourcemgr.Condition) Option {
	return func(s *resourcemgr.Submission) { s.After = append(s.After, resourcemgr.Dependency{ID: id, On: on}) }
}

// Register puts a job for the World's manager on record, and starts to send it.
func (p *Process) Register(id string, options ...Option) (*resourcemgr.Ticket, error) {
	draft := &resourcemgr.Rendered{Name: id, Cwd: hosttest.Home, Files: map[string]string{jobscript.Name: Script}}
	submission := resourcemgr.Submission{
		ID:      id,
		Manager: Manager,
		Host:    hosttest.Name,
		Launch:  json.RawMessage(`{"program":"./solver"}`),
		Origin:  "/project",
		Draft:   draft,
		Render: func(_ context.Context, site resourcemgr.Site) (*resourcemgr.Rendered, error) {
			return render(*draft, site), nil
		},
	}
	for _, option := range options {
		option(&submission)
	}
	return p.Submitter.Register(submission)
}

// render stands in for package launch. A command that is already in the draft stays.
func render(job resourcemgr.Rendered, site resourcemgr.Site) *resourcemgr.Rendered {
	if job.Command.Argv != nil {
		return &job
	}
	argv := []shell.Word{"simsub", "-directory", site.Place.Directory, "-inbox", site.Inbox, "-name", shell.Word(job.Name)}
	if job.Interactive {
		argv[0] = "simrun"
	}
	if job.Hold {
		argv = append(argv, "-hold")
	}
	for _, task := range job.Tasks {
		argv = append(argv, "-task", shell.Word(fmt.Sprint(task)))
	}
	for _, parent := range slices.Concat(site.Place.AfterSuccess, site.Place.AfterAny) {
		argv = append(argv, "-after", shell.Word(parent.NativeID))
	}
	job.Command = definitions.Invocation{Argv: argv, Timeout: time.Minute}
	return &job
}

// Send is Register for a job that is not refused at once. The result waits for the scheduler's answer.
func (p *Process) Send(id string, options ...Option) (await func() (resourcemgr.Job, error)) {
	p.t.Helper()
	ticket, err := p.Register(id, options...)
	require.NoError(p.t, err)
	return func() (resourcemgr.Job, error) { return ticket.Accepted(p.Ctx) }
}

// TrySubmit sends a job, and waits for the scheduler's answer.
func (p *Process) TrySubmit(id string, options ...Option) (resourcemgr.Job, error) {
	p.t.Helper()
	return p.Send(id, options...)()
}

// Submit is TrySubmit for a job that must be accepted. It returns the scheduler's job.
func (w *World) Submit(id string, options ...Option) *Job {
	w.t.Helper()
	job, err := w.TrySubmit(id, options...)
	require.NoError(w.t, err)
	return w.Scheduler.Job(job.NativeID)
}

// Start is Submit for a job that then runs.
func (w *World) Start(id string, options ...Option) *Job {
	w.t.Helper()
	job := w.Submit(id, options...)
	require.True(w.t, job.Start())
	w.Settle()
	return job
}

// Finish is Submit for a job that then ends with an exit code.
func (w *World) Finish(id string, exitCode int, options ...Option) *Job {
	w.t.Helper()
	job := w.Start(id, options...)
	job.Exit(exitCode)
	w.End(id)
	return job
}

// Interrupt leaves a job as interrupted, with a copy in the queue that the scheduler's find command does not show.
func (w *World) Interrupt(id string) (hiddenCopy *Job) {
	w.t.Helper()
	w.Scheduler.Replace("simfind", hosttest.Prints(""))
	w.Scheduler.AfterOnce("simsub", Down)
	_, err := w.TrySubmit(id)
	require.ErrorContains(w.t, err, "kept as interrupted")
	return w.Scheduler.Job("1")
}
