// Package submission takes a launch to its manager: it checks the description, renders
// it, and hands it over together with the work that prepares it on the host.
package submission

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/prepare"
	"slipway/launch/internal/render"
	"slipway/resourcemgr"
	"slipway/resourcemgr/allocation"
)

// Managers gives the settings of the user's managers.
type Managers interface {
	Config(name string) (resourcemgr.Config, *definitions.Definition, error)
}

// Sites describes a manager's host without contacting it.
type Sites interface {
	Sketch(manager, origin string, after []resourcemgr.Dependency) (resourcemgr.Site, fault.Problems, error)
	SketchWithin(
		ctx context.Context, placement resourcemgr.Placement, origin string, after []resourcemgr.Dependency,
	) (resourcemgr.Site, fault.Problems, error)
	ManagerOf(allocation string) (string, error)
}

// Jobs tells of the user's jobs.
type Jobs interface {
	List(ctx context.Context, filter resourcemgr.Filter) (resourcemgr.Listing, error)
	Get(ctx context.Context, id string, task int) (resourcemgr.Job, error)
	Details(ctx context.Context, id string, task int) (resourcemgr.JobDetails, error)
	Confirm(ctx context.Context, id string) error
	Runs(ctx context.Context, id string) ([]resourcemgr.Run, error)
}

// Queue puts jobs on record, and sends them to their schedulers.
type Queue interface {
	Repeat(id string, launch json.RawMessage, origin string) (*resourcemgr.Ticket, error)
	Register(resourcemgr.Submission) (*resourcemgr.Ticket, error)
	LockReruns(ctx context.Context, waiting func(holder string)) (unlock func(), err error)
}

// Submitter checks, previews and submits launches. It has no state of its own.
type Submitter struct {
	Renderer render.Renderer
	Preparer prepare.Preparer
	Managers Managers
	Sites    Sites
	Jobs     Jobs
	Queue    Queue
}

// Register puts a launch's job on record, and starts to send it. id may be empty.
// progress is told how its sync and build get on.
func (s *Submitter) Register(
	ctx context.Context, id string, request *description.Request, progress activity.Progress,
) (*resourcemgr.Ticket, error) {
	return s.register(ctx, id, request, progress, &lineage{})
}

func (s *Submitter) register(
	ctx context.Context, id string, request *description.Request, progress activity.Progress, from *lineage,
) (*resourcemgr.Ticket, error) {
	d := &request.Launch
	stored, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	// A repeat is the same job even if its script or manager has gone since.
	origin, _ := filepath.Abs(request.Directory)
	ticket, err := s.Queue.Repeat(id, stored, origin)
	if ticket != nil || err != nil {
		return ticket, err
	}
	draft, sketch, err := s.Draft(ctx, request)
	if problems := resourcemgr.CheckID(id); len(problems) > 0 {
		return nil, append(problems, fault.ProblemsOf(err)...).Err()
	}
	if err != nil {
		return nil, err
	}
	built, err := s.builtBefore(ctx, d, &sketch)
	if err != nil {
		return nil, err
	}
	job := resourcemgr.Submission{
		ID:      id,
		Manager: sketch.Config.Name,
		Host:    sketch.Config.Host,
		Launch:  stored,
		Origin:  sketch.Origin,
		After:   d.After,
		Within:  sketch.Within,
		Rerun:   from.Rerun,
		Draft:   draft,
		Render: func(ctx context.Context, site resourcemgr.Site) (*resourcemgr.Rendered, error) {
			found, err := findings.Read(site.Findings)
			if err != nil {
				return nil, err
			}
			site.Ends = sketch.Ends
			rendered, err := s.render(ctx, found.Isolated.Apply(d), site)
			if err != nil {
				return nil, err
			}
			from.addWarnings(ctx, rendered, &site)
			return rendered, nil
		},
	}
	if d.Allocation != nil {
		job.Allocation = &allocation.Holding{
			Idle:  document.Duration(d.Allocation.IdleTime()),
			Asked: d.Resources.Or(sketch.Definition.Resources),
		}
	}
	if d.Prepares() {
		job.Prepare = func(ctx context.Context, host *resourcemgr.JobHost) (resourcemgr.Preparation, error) {
			if built != nil {
				return s.Preparer.Reuse(ctx, d, *built, host, progress)
			}
			return s.Preparer.Prepare(ctx, d, host, progress)
		}
	}
	return s.Queue.Register(job)
}

// Check returns all that is wrong with a launch.
func (s *Submitter) Check(ctx context.Context, request *description.Request) error {
	_, _, err := s.Draft(ctx, request)
	return err
}

// Draft checks a launch, and renders it as far as that is possible without its host.
func (s *Submitter) Draft(
	ctx context.Context, request *description.Request,
) (*resourcemgr.Rendered, resourcemgr.Site, error) {
	d := &request.Launch
	problems := d.Check()
	site, siteProblems, err := s.sketch(ctx, request)
	if err != nil {
		return nil, site, combine(append(problems, siteProblems...), err)
	}
	problems = slices.Concat(problems, d.CheckSync(&site), siteProblems)
	if len(problems) > 0 {
		// The launch cannot be rendered, but the user is still told of mistakes in its attributes.
		_, errTool := s.Renderer.Tool(d)
		_, errLauncher := s.Renderer.UsedLauncher(d, &site)
		return nil, site, combine(append(problems, fault.ProblemsOf(errTool)...), errLauncher)
	}
	if _, err := s.builtBefore(ctx, d, &site); err != nil {
		return nil, site, err
	}
	rendered, err := s.render(ctx, d, site)
	return rendered, site, combine(nil, err)
}

// render adds a warning if the job's allocation will not last for its walltime.
func (s *Submitter) render(
	ctx context.Context, d *description.Description, site resourcemgr.Site,
) (*resourcemgr.Rendered, error) {
	rendered, err := s.Renderer.Render(ctx, d, site)
	if err != nil {
		return nil, err
	}
	left := max(time.Until(site.Ends), 0)
	if !site.Ends.IsZero() && rendered.Walltime > left {
		rendered.Warnings = append(rendered.Warnings, fmt.Sprintf(
			"resources.walltime: allocation %s ends sooner, in %v", d.Within, left.Round(time.Second)))
	}
	return rendered, nil
}

// sketch returns the launch's site, and the problems of its dependencies and of its place in an allocation.
func (s *Submitter) sketch(ctx context.Context, request *description.Request) (resourcemgr.Site, fault.Problems, error) {
	d := &request.Launch
	origin, errOrigin := filepath.Abs(request.Directory)
	site, problems, err := s.sketchSite(ctx, d, origin)
	if err != nil {
		return site, problems, err
	}
	if errOrigin != nil {
		return site, problems, fault.New(fault.NotFound,
			"the folder that Slipway was started in is gone; start it in another, or give directory: %w", errOrigin)
	}
	if d.Sync != nil || d.Build != nil {
		// The user's script may be among the files that they bring.
		site.ReadFile = nil
	}
	return site, problems, nil
}

func (s *Submitter) sketchSite(
	ctx context.Context, d *description.Description, origin string,
) (resourcemgr.Site, fault.Problems, error) {
	if d.Within == "" || d.Allocation != nil {
		return s.Sites.Sketch(d.ManagerName(), origin, d.After)
	}
	placement := resourcemgr.Placement{Allocation: d.Within, Manager: d.Manager, Resources: d.Resources}
	site, problems, err := s.Sites.SketchWithin(ctx, placement, origin, d.After)
	if err == nil && d.Interactive && !site.Definition.Commands.Has(definitions.Interactive) {
		problems.Add("interactive", "%s cannot give a terminal to a job within an allocation", site.Definition.Name)
	}
	return site, problems, err
}

// combine returns a launch's problems, with those in err, under the key launch. Without any, it returns err.
func combine(problems fault.Problems, err error) error {
	more := fault.ProblemsOf(err)
	if len(more) > 0 && more[0].File == "" {
		problems = append(problems, more...)
	}
	if len(problems) == 0 {
		return err
	}
	return problems.Under("launch").Err()
}
