package jobhost

import (
	"context"
	"encoding/json"
	"path"

	"slipway/definitions/shell"
	"slipway/resourcemgr/internal/records"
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

func liveJob(r *records.Record) LiveJob {
	job := LiveJob{
		ID:         r.ID,
		Waiting:    r.Some(func(u *lifecycle.Unit) bool { return u.State.Waiting() && !u.Cancelling }),
		Profiled:   (r.Profiler != "" || r.Checker != "") && !r.State.Final(),
		Unprepared: r.State == lifecycle.Submitting && !r.Prepared,
		Cwd:        shell.Path(r.Cwd),
		Launch:     r.Launch,
		Findings:   r.Findings,
	}
	if !r.HasFolder() {
		return job
	}
	job.directory = r.Directory
	for task, unit := range r.Units() {
		if !unit.State.Waiting() && !unit.State.Final() && !unit.Cancelling {
			job.running = append(job.running, task)
		}
	}
	return job
}

// InSetup returns the ids of those jobs that run, but have a task whose program has yet to start,
// as during a scheduler's prologue, the setup or the loading of modules.
func (h *JobHost) InSetup(ctx context.Context, jobs ...LiveJob) (map[string]bool, error) {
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
	files, err := h.monitor.Host.Read(ctx, paths...)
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
func (h *JobHost) ReadOfEach(ctx context.Context, name string, jobs []LiveJob) (map[string]string, error) {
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
	files, err := h.monitor.Host.Read(ctx, paths...)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for i, file := range files {
		texts[ids[i]] = string(file.Data)
	}
	return texts, nil
}

// OtherJobs returns the other live jobs on the host, under any manager. An allocation needs none of the user's
// files, and is left out.
func (h *JobHost) OtherJobs() ([]LiveJob, error) {
	live, err := h.records.ReadLive()
	if err != nil {
		return nil, err
	}
	var jobs []LiveJob
	for _, r := range live {
		if r.ID != h.job.ID && r.Host == h.Config.Host && r.Allocation == nil {
			jobs = append(jobs, liveJob(r))
		}
	}
	return jobs, nil
}

// Recheck returns one of OtherJobs as its scheduler has it now, or as it is on record if that cannot be asked.
func (h *JobHost) Recheck(ctx context.Context, id string) (LiveJob, error) {
	r, err := h.queries.Current(ctx, id)
	if err != nil {
		return LiveJob{}, err
	}
	if job := liveJob(r); !job.Waiting && !job.Profiled && len(job.running) == 0 {
		return job, nil
	}
	_ = h.queries.Confirm(ctx, id)
	r, err = h.records.Read(id)
	if err != nil {
		return LiveJob{}, err
	}
	return liveJob(r), nil
}
