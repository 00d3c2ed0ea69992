package resourcemgr

import (
	"context"
	"encoding/json"
	"path"

	"slipway/definitions/shell"
	"slipway/resourcemgr/jobscript"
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

	// directory is the job's folder, if it has one, and running holds its tasks that have started.
	directory string
	running   []int
}

func (r *record) liveJob() LiveJob {
	job := LiveJob{
		ID:         r.ID,
		Waiting:    r.some(func(u *lifecycle.Unit) bool { return u.State.Waiting() && !u.Cancelling }),
		Profiled:   r.Profiler != "" && !r.State.Final(),
		Unprepared: r.State == lifecycle.Submitting && !r.Prepared,
		Cwd:        shell.Path(r.Cwd),
		Launch:     r.Launch,
		Findings:   r.Findings,
	}
	if !r.hasFolder() {
		return job
	}
	job.directory = r.Directory
	for task, unit := range r.units() {
		if !unit.State.Waiting() && !unit.State.Final() && !unit.Cancelling {
			job.running = append(job.running, task)
		}
	}
	return job
}

// InSetup returns the ids of those jobs that run, but have a task whose program has yet to start,
// as during a scheduler's prologue, the setup or the loading of modules.
func (w *JobHost) InSetup(ctx context.Context, jobs ...LiveJob) (map[string]bool, error) {
	var ids, paths []string
	for _, job := range jobs {
		for _, task := range job.running {
			ids = append(ids, job.ID)
			paths = append(paths, jobscript.Path(job.directory, "journal", task))
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	files, err := w.session.host.Read(ctx, paths...)
	if err != nil {
		return nil, err
	}
	inSetup := map[string]bool{}
	for i, file := range files {
		journal := jobscript.ReadJournal([]jobscript.File{{}, file, {}})
		if journal.PID == 0 && journal.End == nil {
			inSetup[ids[i]] = true
		}
	}
	return inSetup, nil
}

// ReadOfEach returns, by id, the small file of one name in each job's folder. One that is absent is empty.
func (w *JobHost) ReadOfEach(ctx context.Context, name string, jobs []LiveJob) (map[string]string, error) {
	var ids, paths []string
	for _, job := range jobs {
		if job.directory != "" {
			ids = append(ids, job.ID)
			paths = append(paths, path.Join(job.directory, name))
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	files, err := w.session.host.Read(ctx, paths...)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for i, file := range files {
		texts[ids[i]] = string(file.Data)
	}
	return texts, nil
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
	if job := r.liveJob(); !job.Waiting && !job.Profiled && len(job.running) == 0 {
		return job, nil
	}
	_ = s.Confirm(ctx, id)
	r, err = s.jobs.read(id)
	if err != nil {
		return LiveJob{}, err
	}
	return r.liveJob(), nil
}
