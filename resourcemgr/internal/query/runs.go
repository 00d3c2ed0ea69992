package query

import (
	"cmp"
	"context"
	"slices"

	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Run is a job, with what it takes to run it again.
type Run struct {
	records.Job
	Rerun records.Rerun
	// First is the Rerun.First of a job that runs this one again.
	First string
	// Host is its manager's at the time.
	Host string
	// TaskStates is nil unless it is an array.
	TaskStates map[int]lifecycle.State
}

// Runs returns a job, and then the later jobs that go back to the same one through reruns, oldest first.
func (j *Jobs) Runs(ctx context.Context, id string) ([]Run, error) {
	job, err := j.Current(ctx, id)
	if err != nil {
		return nil, err
	}
	entries, err := j.records.Entries()
	if err != nil {
		return nil, err
	}
	runs := []Run{j.run(job)}
	for _, entry := range slices.Backward(entries) {
		if !entry.Submitted.After(job.Submitted) {
			continue
		}
		// Another job's damaged record is an error for that job alone.
		if r, err := j.records.Read(entry.ID); err != nil || r.Rerun.First != runs[0].First {
			continue
		}
		r, err := j.Current(ctx, entry.ID)
		if err != nil {
			return nil, err
		}
		runs = append(runs, j.run(r))
	}
	return runs, nil
}

func (j *Jobs) run(r *records.Record) Run {
	run := Run{Job: j.View(r), Rerun: r.Rerun, Host: r.Host}
	run.Launch, run.First = r.Launch, cmp.Or(r.Rerun.First, r.Folder, r.ID)
	if r.IsArray() {
		run.TaskStates = make(map[int]lifecycle.State, r.Tasks.Len())
	}
	for task, unit := range r.Tasks.All() {
		run.TaskStates[task] = unit.State
	}
	return run
}
