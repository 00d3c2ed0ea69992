// Package jobinfo reads a job's record together with the launch and the findings that are stored in it.
package jobinfo

import (
	"context"
	"fmt"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Source gives what is on record about jobs.
type Source interface {
	Details(ctx context.Context, id string, task int) (resourcemgr.JobDetails, error)
}

// Job is a job on record, or one task of it.
type Job struct {
	resourcemgr.JobDetails
	// TaskIndex is resourcemgr.NoTask for a job as a whole.
	TaskIndex int
	// Description is the launch as it runs, in the job's own folder if it has one. It is empty for an adopted job.
	Description *description.Description
	Found       findings.Findings
}

// Read returns a job, or with task one task of it.
func Read(ctx context.Context, jobs Source, id string, task *int) (*Job, error) {
	index := resourcemgr.NoTask
	if task != nil {
		if *task < 0 {
			return nil, fault.At("task", "cannot be negative")
		}
		index = *task
	}
	details, err := jobs.Details(ctx, id, index)
	if err != nil {
		return nil, err
	}
	found, err := findings.Read(details.Findings)
	if err != nil {
		return nil, err
	}
	var d description.Description
	if len(details.Launch) > 0 {
		if err := document.DecodeJSON(details.Launch, &d).Err(); err != nil {
			return nil, err
		}
	}
	launch := found.WithProfiler(found.Isolated.Apply(&d))
	return &Job{JobDetails: details, TaskIndex: index, Description: launch, Found: found}, nil
}

// ReadSingle is Read for a request that cannot be about a whole array.
func ReadSingle(ctx context.Context, jobs Source, id string, task *int) (*Job, error) {
	job, err := Read(ctx, jobs, id, task)
	if err != nil {
		return nil, err
	}
	if job.Tasks != nil {
		return nil, fault.At("task", "job %s is an array; name one of its tasks", id)
	}
	return job, nil
}

// State returns what follows "the job is" in a message.
func State(status lifecycle.Status) string {
	switch {
	case status.Reason != "":
		return fmt.Sprintf("%s (%s)", status.State, status.Reason)
	case status.Signal != "":
		return fmt.Sprintf("%s (signal %s)", status.State, status.Signal)
	case status.ExitCode != nil:
		return fmt.Sprintf("%s (exit code %d)", status.State, *status.ExitCode)
	}
	return string(status.State)
}
