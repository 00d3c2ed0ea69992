// Package query answers questions about jobs: it gets, lists and waits for them.
// Before it answers, a job's manager has the chance to bring the job up to date.
package query

import (
	"context"
	"encoding/json"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/store"
	"slipway/resourcemgr/lifecycle"
)

// Records is what queries need of the job records.
type Records interface {
	Follow()
	Read(id string) (*records.Record, error)
	Peek(id string) (*records.Record, error)
	Refresh(id string) (*records.Record, error)
	Live(manager string) []*records.Record
	Entries() ([]store.Entry, error)
	Watch(id string) (changed <-chan struct{}, stop func())
	Interrupted(r *records.Record) bool
	Explain(r *records.Record, job records.Job) records.Job
	KeptFolder(r *records.Record) string
	MarkStale(r *records.Record)
}

// Monitors is what queries need of the managers' monitors.
type Monitors interface {
	Connect(ctx context.Context, manager string, why managers.Occasion) (*monitor.Monitor, error)
	ConnectFor(ctx context.Context, r *records.Record, why managers.Occasion) (*monitor.Monitor, error)
	Running(manager string) *monitor.Monitor
	Paused(manager string) bool
	CatchUp(ctx context.Context, jobs ...*records.Record) error
	IsCurrent(r *records.Record) bool
	ShowsStale(r *records.Record) bool
}

// Jobs answers questions about jobs. It has no state of its own.
type Jobs struct {
	records  Records
	monitors Monitors
}

// New returns Jobs.
func New(stored Records, monitors Monitors) *Jobs { return &Jobs{records: stored, monitors: monitors} }

// Current returns a job's record once its manager has had the chance to bring it up to date.
func (j *Jobs) Current(ctx context.Context, id string) (*records.Record, error) {
	r, err := j.records.Refresh(id)
	if err != nil {
		return nil, err
	}
	switch {
	case r.SomeLost() && !j.monitors.Paused(r.Manager):
		// A lost job may have written its end since.
		if m, err := j.monitors.Connect(ctx, r.Manager, managers.InPassing); err == nil && m.Sees(r) {
			_ = m.Reread(ctx, r)
		}
	case r.State.Final():
		return r, nil
	}
	if err := j.monitors.CatchUp(ctx, r); err != nil {
		return nil, err
	}
	return j.records.Read(id)
}

// Reach returns a job's record, and the monitor on its host, for a request that acts.
func (j *Jobs) Reach(ctx context.Context, id string) (*monitor.Monitor, *records.Record, error) {
	r, err := j.records.Refresh(id)
	if err != nil {
		return nil, nil, err
	}
	m, err := j.monitors.ConnectFor(ctx, r, managers.OnRequest)
	return m, r, err
}

// View returns a record as clients see it.
func (j *Jobs) View(r *records.Record) records.Job { return j.qualify(r, r.Job()) }

// ViewTask is View for one task, or with NoTask for the job as a whole.
func (j *Jobs) ViewTask(r *records.Record, task int) (records.Job, error) {
	unit, err := r.UnitOf(task)
	if err != nil || task == records.NoTask {
		return j.View(r), err
	}
	return j.qualify(r, r.TaskJob(task, unit)), nil
}

// qualify adds to one of a record's Jobs what only the present moment can tell.
func (j *Jobs) qualify(r *records.Record, job records.Job) records.Job {
	if !job.State.Final() && job.State != lifecycle.Submitting && !job.Stale {
		job.Stale = j.monitors.ShowsStale(r)
	}
	return j.describe(r, job)
}

// News returns a record that has just changed as clients are told of it. It does not block.
func (j *Jobs) News(r *records.Record) records.Job { return j.describe(r, r.Job()) }

// describe adds a job's explanation, summary and actions. The scheduler of a manager that does not run here is taken to
// have every command, since only starting the manager would tell.
func (j *Jobs) describe(r *records.Record, job records.Job) records.Job {
	job = j.records.Explain(r, job)
	job.Summarize(func(command string) bool {
		m := j.monitors.Running(r.Manager)
		return m == nil || m.SchedulerOf(r).Has(command)
	})
	return job
}

// Get returns a job, or one task of it, with its launch.
func (j *Jobs) Get(ctx context.Context, id string, task int) (records.Job, error) {
	r, err := j.Current(ctx, id)
	if err != nil {
		return records.Job{}, err
	}
	job, err := j.ViewTask(r, task)
	job.Launch = r.Launch
	return job, err
}

// JobDetails is a job, or one task of it, with what is needed to read its results.
type JobDetails struct {
	records.Job
	// Findings is that of the job's Preparation.
	Findings json.RawMessage
	// Ranks is how many a launcher started, or 0.
	Ranks int
	// Kept is a local folder for copies from the job's host, which goes when the job is
	// forgotten. It is empty if the job's own folder is on this machine.
	Kept string
}

// Details returns what is on record about a job. One that has ended needs no host for that.
func (j *Jobs) Details(ctx context.Context, id string, task int) (JobDetails, error) {
	job, err := j.Get(ctx, id, task)
	if err != nil {
		return JobDetails{}, err
	}
	r, err := j.records.Peek(id)
	if err != nil {
		return JobDetails{}, err
	}
	return JobDetails{Job: job, Findings: r.Findings, Ranks: r.Ranks, Kept: j.records.KeptFolder(r)}, nil
}

// Confirm asks the scheduler about a live job now. If that fails, the job is stale.
func (j *Jobs) Confirm(ctx context.Context, id string) error {
	r, err := j.records.Refresh(id)
	if err != nil || r.State.Final() || r.NativeID == "" {
		return err
	}
	m, err := j.monitors.Connect(ctx, r.Manager, managers.InPassing)
	if r.Host != "" && fault.Is(err, fault.Unreachable) {
		return nil
	}
	if err != nil || !m.Sees(r) {
		return err
	}
	err = m.Confirm(ctx, r)
	if err != nil && ctx.Err() == nil {
		j.records.MarkStale(r)
	}
	m.SetHealthBy(r, err)
	return ctx.Err()
}

// NoticeStart looks now whether a job that waits has started. Its output can show before a poll would tell.
func (j *Jobs) NoticeStart(ctx context.Context, id string) error {
	r, err := j.Current(ctx, id)
	if err != nil || !r.Some(func(u *lifecycle.Unit) bool { return u.State.Waiting() }) {
		return err
	}
	m, r, err := j.Reach(ctx, id)
	if err != nil {
		return err
	}
	if r.Adopted() {
		return m.Confirm(ctx, r)
	}
	return m.Reread(ctx, r)
}
