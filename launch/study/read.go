package study

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/profile"
	"slipway/launch/profile/collect"
	"slipway/resourcemgr/lifecycle"
)

// Profiles reads what jobs have measured.
type Profiles interface {
	Read(ctx context.Context, m collect.Measured, progress activity.Progress) (collect.Profile, error)
}

// Reader reads studies. It has no state of its own.
type Reader struct {
	Jobs     jobinfo.Source
	Profiles Profiles
}

// Result is a study as it was read.
type Result struct {
	*profile.Scaling
	// Title and Details say which study it is.
	Title   string
	Details [][2]string
}

// Read compares the runs of some jobs that have ended. One that has not completed is left out, with a warning, since
// its time is not that of the whole problem.
func (r *Reader) Read(ctx context.Context, ids []string, progress activity.Progress) (Result, error) {
	jobs, warnings, err := r.completed(ctx, ids)
	if err != nil {
		return Result{}, err
	}
	if err := checkAlike(jobs); err != nil {
		return Result{}, err
	}
	var runs []profile.Timed
	for _, job := range jobs {
		run, err := r.timed(ctx, job, progress)
		if err != nil {
			return Result{}, err
		}
		runs = append(runs, run)
	}
	scaling, err := profile.Scale(runs)
	if problems := fault.ProblemsOf(err); len(problems) > 0 && len(warnings) > 0 {
		return Result{}, fault.At("ids", "%s; %s", problems[0].Message, strings.Join(warnings, "; "))
	}
	if err != nil {
		return Result{}, err
	}
	scaling.Warnings = slices.Concat(warnings, doubts(jobs), scaling.Warnings)
	first := jobs[0]
	return Result{Scaling: scaling, Title: "Scaling of " + first.Name, Details: [][2]string{
		{"Manager", first.Manager},
		{"Profiler", first.Profiler},
		{"Program", commandOf(first)},
	}}, nil
}

// completed returns the jobs that have completed, and a warning for each of the others.
func (r *Reader) completed(ctx context.Context, ids []string) (jobs []*jobinfo.Job, warnings []string, _ error) {
	for i, id := range ids {
		key := fmt.Sprintf("ids[%d]", i)
		if slices.Index(ids, id) < i {
			return nil, nil, fault.At(key, "job %s is given twice", id)
		}
		job, err := jobinfo.Read(ctx, r.Jobs, id, nil)
		switch {
		case err != nil:
			return nil, nil, err
		case job.Tasks != nil:
			return nil, nil, fault.At(key, "job %s is an array, and a study is made of single jobs", id)
		case !job.State.Final():
			return nil, nil, fault.New(fault.Conflict, "job %s is %s, and has a time only once it has ended", id, job.State)
		case job.State != lifecycle.Completed:
			warnings = append(warnings, fmt.Sprintf("job %s is %s, so it is left out", id, jobinfo.State(job.Status)))
		case job.Profiler == "":
			return nil, nil, fault.At(key, "job %s did not run a program under a profiler", id)
		case job.Description.IsScript():
			return nil, nil, fault.At(key, "job %s ran a script, which chooses its own number of ranks", id)
		default:
			jobs = append(jobs, job)
		}
	}
	return jobs, warnings, nil
}

// checkAlike refuses jobs whose times differ for another reason than their ranks.
func checkAlike(jobs []*jobinfo.Job) error {
	for _, trait := range []struct {
		name string
		of   func(*jobinfo.Job) string
	}{
		{"profiler", func(job *jobinfo.Job) string { return job.Profiler }},
		{"program", func(job *jobinfo.Job) string { return path.Base(job.Description.Program) }},
		{"number of threads", func(job *jobinfo.Job) string { return fmt.Sprint(threadsOf(job.Description.Resources)) }},
	} {
		if other := firstOther(jobs, trait.of); other != nil {
			return fault.At("ids", "a study needs one %s, but job %s has %s and job %s has %s",
				trait.name, jobs[0].ID, trait.of(jobs[0]), other.ID, trait.of(other))
		}
	}
	return nil
}

// doubts warns of what may have changed the jobs' times, though it need not have.
func doubts(jobs []*jobinfo.Job) (warnings []string) {
	for _, trait := range []struct {
		difference string
		of         func(*jobinfo.Job) string
	}{
		{"have different command lines, and the figures hold only if they solve the same problem", commandOf},
		{"ran different builds", func(job *jobinfo.Job) string { return job.Found.Digest }},
		{"ran on different managers", func(job *jobinfo.Job) string { return job.Manager }},
	} {
		if other := firstOther(jobs, trait.of); other != nil {
			warnings = append(warnings, fmt.Sprintf("jobs %s and %s %s", jobs[0].ID, other.ID, trait.difference))
		}
	}
	for _, job := range jobs {
		for _, warning := range crowding(job.Manager, job.Description.Resources) {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

// firstOther returns a job that differs from the first in some trait, or nil.
func firstOther(jobs []*jobinfo.Job, trait func(*jobinfo.Job) string) *jobinfo.Job {
	for _, job := range jobs {
		if trait(job) != trait(jobs[0]) {
			return job
		}
	}
	return nil
}

func commandOf(job *jobinfo.Job) string {
	return shell.Line(shell.Words(append([]string{job.Description.Program}, job.Description.Args...)...))
}

// timed reads a job's profile, and keeps only its report.
func (r *Reader) timed(ctx context.Context, job *jobinfo.Job, progress activity.Progress) (profile.Timed, error) {
	measured, err := r.Profiles.Read(ctx, collect.Measured{ID: job.ID}, progress)
	if err != nil {
		return profile.Timed{}, err
	}
	// A job without a launcher has one rank.
	run := profile.Timed{ID: job.ID, Ranks: max(job.Ranks, 1)}
	run.Report, err = measured.Report(profile.Query{})
	if err != nil {
		return profile.Timed{}, err
	}
	run.Elapsed, err = profile.ReadElapsed(measured.Folder, run.Ranks)
	return run, err
}
