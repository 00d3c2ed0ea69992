package resourcemgr

import (
	"context"
	"encoding/json"
	"path/filepath"
)

// Dossier is a job, or one task of it, with what is needed to read its results.
type Dossier struct {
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

// Dossier returns what is on record about a job. One that has ended needs no host for that.
func (s *Service) Dossier(ctx context.Context, id string, task int) (Dossier, error) {
	job, err := s.Get(ctx, id, task)
	if err != nil {
		return Dossier{}, err
	}
	r, err := s.jobs.peek(id)
	if err != nil {
		return Dossier{}, err
	}
	dossier := Dossier{Job: job, Findings: r.Findings, Ranks: r.Ranks, Origin: r.Origin}
	if r.Host != "" {
		// A job that takes over a forgotten one's id has another folder.
		dossier.Kept = filepath.Join(s.store.Kept(id), r.Folder)
	}
	return dossier, nil
}
