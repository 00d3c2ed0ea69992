package query

import (
	"context"
	"fmt"

	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
)

// GetWithUsage is Get, after it has learnt what the job has used. If that fails, the job has a warning.
func (j *Jobs) GetWithUsage(ctx context.Context, id string, task int) (records.Job, error) {
	r, err := j.Current(ctx, id)
	if err != nil {
		return records.Job{}, err
	}
	var errLearn error
	if r.Some(r.AwaitsUsage) && !j.monitors.Paused(r.Manager) {
		errLearn = j.learnUsage(ctx, r)
	}
	job, err := j.Get(ctx, id, task)
	if errLearn != nil {
		job.Warnings = append(job.Warnings, fmt.Sprintf("what the job has used cannot all be learnt now: %v", errLearn))
	}
	return job, err
}

func (j *Jobs) learnUsage(ctx context.Context, r *records.Record) error {
	// Like other requests that only look, this one does not wait for a login.
	brief, cancel := context.WithTimeout(ctx, monitor.BriefWait)
	defer cancel()
	m, err := j.monitors.ConnectFor(brief, r, managers.InPassing)
	if err != nil && brief.Err() != nil {
		return fmt.Errorf("the manager %s has not started yet", r.Manager)
	}
	if err != nil {
		return err
	}
	return m.LearnUsage(ctx, r)
}
