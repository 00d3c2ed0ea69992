package resourcemgr

import (
	"context"
	"encoding/json"
	"path/filepath"
)

// JobDetails is a job, or one task of it, with what is needed to read its results.
type JobDetails struct {
	Job
	// Findings is that of the job's Preparation.
	Findings json.RawMessage
	// Ranks is how many a launcher started, or 0.
	Ranks int
	// Kept is a local folder for copies from the job's host, which goes when the job is
	// forgotten. It is empty if the job's own folder is on this machine.
	Kept string
	// Origin is the folder that its launch's local paths start at.
	Origin string
}

// JobDetails returns what is on record about a job. One that has ended needs no host for that.
func (s *Service) JobDetails(ctx context.Context, id string, task int) (JobDetails, error) {
	job, err := s.Get(ctx, id, task)
	if err != nil {
		return JobDetails{}, err
	}
	r, err := s.jobs.peek(id)
	if err != nil {
		return JobDetails{}, err
	}
	details := JobDetails{Job: job, Findings: r.Findings, Ranks: r.Ranks, Origin: r.Origin}
	if r.Host != "" {
		// A job that takes over a forgotten one's id has another folder.
		details.Kept = filepath.Join(s.store.Kept(id), r.Folder)
	}
	return details, nil
}
