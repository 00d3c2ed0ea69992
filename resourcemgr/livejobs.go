package resourcemgr

import (
	"context"
	"encoding/json"

	"slipway/definitions/shell"
	"slipway/resourcemgr/lifecycle"
)

// LiveJob is a job that has not ended, for whoever is about to change files that it may need.
type LiveJob struct {
	ID string
	// Waiting is whether the job, or one of its tasks, has yet to start. Profiled is whether a profiler measures it.
	Waiting, Profiled bool
	// Unprepared is whether its own sync and build, if it has any, are still to come.
	Unprepared       bool
	Cwd              shell.Word
	Launch, Findings json.RawMessage
}

func (r *record) liveJob() LiveJob {
	return LiveJob{
		ID:         r.ID,
		Waiting:    r.some(func(u *lifecycle.Unit) bool { return u.State.Waiting() && !u.Cancelling }),
		Profiled:   r.Profiler != "" && !r.State.Final(),
		Unprepared: r.State == lifecycle.Submitting && !r.Prepared,
		Cwd:        shell.Path(r.Cwd),
		Launch:     r.Launch,
		Findings:   r.Findings,
	}
}

// OtherJobs returns the other live jobs on the host, under any manager. It reads
// their records from disk, since another process may have only just submitted one.
func (w *JobHost) OtherJobs() ([]LiveJob, error) {
	s := w.session.service
	entries, err := s.store.Live()
	if err != nil {
		return nil, err
	}
	var jobs []LiveJob
	for _, entry := range entries {
		// A damaged record is reported to whoever asks for its job.
		r, err := s.jobs.read(entry.ID)
		if err == nil && r.ID != w.job.ID && r.Host == w.Config.Host && !r.State.Final() {
			jobs = append(jobs, r.liveJob())
		}
	}
	return jobs, nil
}

// Recheck returns one of OtherJobs as its scheduler has it now, or as it is on record if that cannot be asked.
func (w *JobHost) Recheck(ctx context.Context, id string) (LiveJob, error) {
	s := w.session.service
	r, err := s.current(ctx, id)
	if err != nil {
		return LiveJob{}, err
	}
	if job := r.liveJob(); !job.Waiting && !job.Profiled {
		return job, nil
	}
	_ = s.Confirm(ctx, id)
	r, err = s.jobs.read(id)
	if err != nil {
		return LiveJob{}, err
	}
	return r.liveJob(), nil
}
