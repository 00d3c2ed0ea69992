// Package checkers gets what asan, ubsan or memcheck found in a job that has ended, and puts it on the job's record.
package checkers

import (
	"context"
	"fmt"
	"path/filepath"

	"slipway/launch/activity"
	"slipway/launch/checkers/internal/reports"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/keylock"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/tool"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Hosts reaches the host of a job.
type Hosts interface {
	Of(ctx context.Context, id string) (*resourcemgr.JobHost, error)
}

// Records stores what was found.
type Records interface {
	SaveCheck(job resourcemgr.Job, checked resourcemgr.Checked) error
}

// Collector reads checkers' reports.
type Collector struct {
	Jobs    jobinfo.Source
	Hosts   Hosts
	Records Records

	// jobs has a lock for each job, so that its reports are fetched once.
	jobs keylock.Locks
}

// Complete returns a job with its checker's findings, which it reads if the job has ended and they are not on record.
// With again, it also reads those of a check that was incomplete, since a network file system may show files late.
// If the reports are out of reach, the check stays as it is, with a note that says why.
func (c *Collector) Complete(
	ctx context.Context, job resourcemgr.Job, again bool, progress activity.Progress,
) resourcemgr.Job {
	if !isDue(job, again) {
		return job
	}
	checked, err := c.collect(ctx, job.ID, again, progress)
	if err != nil {
		job.Check.Notes = append([]string{"the reports cannot be read now: " + err.Error()}, job.Check.Notes...)
		return job
	}
	checked.Launch = job.Launch
	return checked
}

func isDue(job resourcemgr.Job, again bool) bool {
	if job.Check == nil || !job.State.Final() {
		return false
	}
	return job.Check.State == resourcemgr.CheckPending || again && job.Check.State == resourcemgr.CheckIncomplete
}

func (c *Collector) collect(
	ctx context.Context, id string, again bool, progress activity.Progress,
) (resourcemgr.Job, error) {
	unlock, err := c.jobs.Lock(ctx, id)
	if err != nil {
		return resourcemgr.Job{}, err
	}
	defer unlock()
	job, err := jobinfo.Read(ctx, c.Jobs, id, nil)
	if err != nil {
		return resourcemgr.Job{}, err
	}
	if !isDue(job.Job, again) {
		return job.Job, nil
	}

	progress.Say("reading the reports of " + job.Check.Tool)
	folder, err := c.fetch(ctx, job)
	if err != nil {
		return resourcemgr.Job{}, err
	}
	checked, err := reports.Read(ctx, describe(job, folder))
	if err != nil {
		return resourcemgr.Job{}, err
	}
	if err := c.Records.SaveCheck(job.Job, checked); err != nil {
		return resourcemgr.Job{}, err
	}
	saved, err := c.Jobs.Details(ctx, id, resourcemgr.NoTask)
	return saved.Job, err
}

// fetch returns a folder on this machine that has a job's reports.
func (c *Collector) fetch(ctx context.Context, job *jobinfo.Job) (string, error) {
	onHost := jobscript.Path(job.Directory, jobscript.ProfileFolder, resourcemgr.NoTask)
	if job.Kept == "" {
		return onHost, nil
	}
	host, err := c.Hosts.Of(ctx, job.ID)
	if err != nil {
		return "", err
	}
	here := filepath.Join(job.Kept, jobscript.ProfileFolder)
	return here, transfer.Receive(here, func(folder string) error {
		return transfer.FetchCompressed(ctx, runner.Shell(host), onHost, tool.RawFolder, folder)
	})
}

func describe(job *jobinfo.Job, folder string) reports.Run {
	run := reports.Run{
		Tool:    job.Check.Tool,
		Checker: job.Found.Checker,
		Folder:  folder,
		Ranks:   max(job.Ranks, 1),
		Sources: reports.Sources{Cwd: job.Found.Cwd, Paths: job.Found.Paths},
		Caveats: job.Found.Caveats,
	}
	if job.State != lifecycle.Completed {
		run.CutShort = fmt.Sprintf("the job is %s, so only what ran until then was checked", jobinfo.State(job.Status))
	}
	return run
}
