package submission

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Rerun asks for a job's launch to be submitted again.
type Rerun struct {
	ID        string `json:"id"`
	NewID     string `json:"newId,omitempty" jsonschema:"The new job's id, if the client wants to choose it. The same id, newId and tasks again give the same job."`
	Tasks     string `json:"tasks,omitempty" jsonschema:"For an array, the tasks to run: failed, for those that have completed neither in this job nor in a later rerun; or indices such as 3,7-9. By default all."`
	Within    string `json:"within,omitempty" jsonschema:"The id of an allocation to run in, in place of the launch's."`
	Isolate   bool   `json:"isolate,omitempty" jsonschema:"Sets the launch's sync.isolate."`
	Overwrite bool   `json:"overwrite,omitempty" jsonschema:"Sets the launch's sync.overwrite, which is not taken over from the earlier job."`
}

// lineage is what a job gets from the one that it runs again. It is zero for any other job.
type lineage struct {
	resourcemgr.Rerun
	// directory is the earlier job's folder on the host.
	directory string
	warnings  []string
}

func (l *lineage) warn(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}

// addWarnings tells how a rendered job differs from the earlier one.
func (l *lineage) addWarnings(ctx context.Context, rendered *resourcemgr.Rendered, site *resourcemgr.Site) {
	rendered.Warnings = append(rendered.Warnings, l.warnings...)
	script, isScript := rendered.Files[jobscript.UserScriptName]
	if !isScript || l.directory == "" {
		return
	}
	// A job that never got as far as the queue has no copy.
	earlier, err := site.ReadFile(ctx, path.Join(l.directory, jobscript.UserScriptName))
	if err == nil && string(earlier) != script {
		rendered.Warnings = append(rendered.Warnings,
			fmt.Sprintf("script: it has changed since job %s, and runs as it is now", l.Of))
	}
}

// Rerun is Register for the launch of an earlier job.
func (s *Submitter) Rerun(ctx context.Context, asked Rerun, progress activity.Progress) (*resourcemgr.Ticket, error) {
	if problems := resourcemgr.CheckID(asked.NewID); len(problems) > 0 {
		return nil, fault.At("newId", "%s", problems[0].Message)
	}
	// Of two reruns at once, the second must see the first on record.
	unlock, err := s.Queue.LockReruns(ctx, progress.WaitFor)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var request *description.Request
	var from *lineage
	if made, errMade := s.Jobs.Runs(ctx, asked.NewID); errMade == nil {
		request, from, err = repeatRerun(asked, &made[0])
	} else {
		request, from, err = s.planRerun(ctx, asked)
	}
	if err != nil {
		return nil, err
	}
	return s.register(ctx, asked.NewID, request, progress, from)
}

// repeatRerun returns the launch of the job that has the new id, whatever has become of the earlier job since.
func repeatRerun(asked Rerun, made *resourcemgr.Run) (*description.Request, *lineage, error) {
	if made.Rerun.Of != asked.ID || made.Rerun.Tasks != asked.Tasks {
		return nil, nil, fault.New(fault.Conflict,
			"job %s exists, and is not this rerun of %s; choose another id, or forget that job first", made.ID, asked.ID)
	}
	request, err := storedRequest(made)
	return request, &lineage{Rerun: made.Rerun}, err
}

func storedRequest(job *resourcemgr.Run) (*description.Request, error) {
	if len(job.Launch) == 0 {
		return nil, fault.New(fault.Unsupported,
			"job %s was adopted, so Slipway does not know its launch; submit its script instead", job.ID)
	}
	request := &description.Request{Directory: job.Origin}
	return request, document.DecodeJSON(job.Launch, &request.Launch).Err()
}

func (s *Submitter) planRerun(ctx context.Context, asked Rerun) (*description.Request, *lineage, error) {
	runs, err := s.Jobs.Runs(ctx, asked.ID)
	if err != nil {
		return nil, nil, err
	}
	job := &runs[0]
	request, err := storedRequest(job)
	if err != nil {
		return nil, nil, err
	}
	d := &request.Launch
	// A rerun has a sync and a build of its own.
	d.BuiltBy = ""
	from := &lineage{
		Rerun:     resourcemgr.Rerun{Of: job.ID, First: job.First, Tasks: asked.Tasks},
		directory: job.Directory,
	}
	if asked.Tasks != "" {
		err = takeTasks(d, asked.Tasks, runs, from)
	} else {
		err = refuseLive(runs, tasksOf(runs))
	}
	if err != nil {
		return nil, nil, err
	}
	if err := s.placeRerun(ctx, d, job, asked.Within); err != nil {
		return nil, nil, err
	}
	d.After, err = s.renewDependencies(ctx, d.After, job, from)
	if err != nil {
		return nil, nil, err
	}
	if d.Sync == nil && (asked.Isolate || asked.Overwrite) {
		d.Sync = &description.Sync{Copy: new(false)}
	}
	if d.Sync != nil {
		// The earlier job's consent to overwrite was for the files of its own day.
		d.Sync.Isolate, d.Sync.Overwrite = d.Sync.Isolate || asked.Isolate, asked.Overwrite
	}
	return request, from, nil
}

// placeRerun makes sure that a launch leads to where it did, or else to the allocation that is asked for.
func (s *Submitter) placeRerun(ctx context.Context, d *description.Description, job *resourcemgr.Run, within string) error {
	config, _, err := s.Managers.Config(job.Manager)
	if err != nil {
		return err
	}
	if config.Host != job.Host {
		return fault.New(fault.Conflict, "job %s ran on %s, where the manager %s no longer leads",
			job.ID, cmp.Or(job.Host, "this machine"), job.Manager)
	}
	if within != "" {
		d.Within, d.Manager = within, job.Manager
		return nil
	}
	if d.Within == "" {
		return nil
	}
	held, err := s.Jobs.Get(ctx, d.Within, resourcemgr.NoTask)
	if fault.Is(err, fault.NotFound) || (err == nil && held.State.Final()) {
		return fault.At("within", "job %s ran in allocation %s, which has ended; name another", job.ID, d.Within)
	}
	return err
}

// renewDependencies returns what a rerun waits for: the latest run of each job that the earlier one waited for.
func (s *Submitter) renewDependencies(
	ctx context.Context, after []resourcemgr.Dependency, job *resourcemgr.Run, from *lineage,
) (renewed []resourcemgr.Dependency, _ error) {
	for _, dependency := range after {
		runs, err := s.Jobs.Runs(ctx, dependency.ID)
		if fault.Is(err, fault.NotFound) && (!job.Started.IsZero() || dependency.On == resourcemgr.Any) {
			// It has been forgotten, after it had ended as it had to.
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("job %s waited for another: %w", job.ID, err)
		}
		parents, err := latestRuns(runs, dependency.On)
		if err != nil {
			return nil, fmt.Errorf("job %s needs the success of %w", job.ID, err)
		}
		for _, parent := range parents {
			if parent != dependency.ID {
				from.warn("after: job %s takes the place of %s, which it runs again", parent, dependency.ID)
			}
			renewed = append(renewed, resourcemgr.Dependency{ID: parent, On: dependency.On})
		}
	}
	return renewed, nil
}
