package resolve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/render"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/processes"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Target is something that exists already, for a debugger that the client starts.
type Target struct {
	Job  string `json:"job,omitempty" jsonschema:"A running job. What the launch leaves out of program, cwd, setup and modules is the job's."`
	Task *int   `json:"task,omitempty" jsonschema:"With job: one task of an array."`
	PID  int    `json:"pid,omitempty" jsonschema:"A process on the manager's host."`
	Core string `json:"core,omitempty" jsonschema:"A core file there."`
}

func (t Target) check(d *description.Description) (problems fault.Problems) {
	switch {
	case !description.ExactlyOne(t.Job != "", t.PID != 0, t.Core != ""):
		problems.Add("target", "must have one of job, pid and core, and only one")
	case t.PID < 0:
		problems.Add("target.pid", "must be above 0")
	case strings.Contains(t.Core, "\x00"):
		problems.Add("target.core", "cannot hold a NUL character")
	case t.Task != nil && t.Job == "":
		problems.Add("target.task", "goes only with job")
	case t.Core != "" && d.Program == "":
		problems.Add("launch.program", "is required with a core file")
	}
	if d.Debug == nil {
		problems.Add("launch.debug", "is required with a target; {} stands for gdb")
	}
	// With a target, the launch needs no program.
	named := *d
	if !named.IsScript() {
		named.Program = cmp.Or(d.Program, "-")
	}
	return append(problems, named.Check().Under("launch")...)
}

func (t Target) kind() string {
	switch {
	case t.Core != "":
		return targetCore
	case t.Job != "":
		return targetJob
	}
	return targetPID
}

// resolveTarget returns the commands that debug a target. It builds nothing, since a new program would not match.
func (r *Resolver) resolveTarget(ctx context.Context, request *description.Request, target Target) (Resolved, error) {
	given := &request.Launch
	if err := target.check(given).Err(); err != nil {
		return Resolved{}, err
	}
	d := &description.Description{
		Manager:   given.Manager,
		Program:   given.Program,
		Cwd:       given.Cwd,
		Env:       given.Env,
		Setup:     given.Setup,
		Modules:   given.Modules,
		Sync:      given.Sync,
		SourceMap: given.SourceMap,
		Debug:     given.Debug,
	}
	debugger, err := r.Renderer.Tool(d)
	if err != nil {
		return Resolved{}, description.UnderLaunch(err)
	}
	origin, _ := filepath.Abs(request.Directory)
	found := processes.List{Processes: []resourcemgr.Process{{PID: target.PID}}}
	if target.Job != "" {
		job, err := jobinfo.ReadSingle(ctx, r.Jobs, target.Job, target.Task)
		if err != nil {
			return Resolved{}, err
		}
		if d.Manager != "" && !strings.EqualFold(d.Manager, job.Manager) {
			return Resolved{}, fault.At("launch.manager", "job %s is on the manager %s; leave this out", job.ID, job.Manager)
		}
		found, err = r.ranksOf(ctx, job, debugger.Ranks)
		if err != nil {
			return Resolved{}, err
		}
		if d.Cwd == "" {
			origin = cmp.Or(job.Origin, origin)
		}
		inherit(d, job)
	}

	site, _, err := r.Hosts.Sketch(d.ManagerName(), origin, nil)
	if err != nil {
		return Resolved{}, description.UnderLaunch(err)
	}
	b, leave, err := r.visit(ctx, d, debugger, &site)
	if err != nil {
		return Resolved{}, err
	}
	defer leave()
	b.warn(found.Warnings...)
	if err := b.addTarget(ctx, r.Renderer.ToolVariables(d, b.site, ""), target, found.Processes); err != nil {
		return Resolved{}, err
	}
	return b.Resolved, nil
}

func (b *builder) addTarget(
	ctx context.Context, variables definitions.Variables, target Target, ranks []resourcemgr.Process,
) error {
	paths := b.launch.SourcePaths(b.site, sourcemap.Folders{Cwd: b.there.text(variables.Cwd)})
	variables.Launcher = ""
	variables.Subject = b.subject(target.kind(), paths)
	variables.Subject.PID = target.PID
	variables.Subject.Core = b.there.text(shell.Path(target.Core))
	plan, err := render.PlanTool(b.launch, b.tool, variables)
	if err != nil {
		return description.UnderLaunch(err)
	}
	b.warn(plan.Warnings...)
	return b.addDebugger(ctx, &plan.Spec, variables, ranks)
}

// ranksOf returns the chosen ranks of a job, with a warning of those that have a debugger already.
func (r *Resolver) ranksOf(ctx context.Context, job *jobinfo.Job, chosen rankset.Set) (processes.List, error) {
	found, err := processes.Choose(ctx, r.Ranks, job.ID, job.TaskIndex, processes.Choice{Ranks: chosen})
	if fault.Is(err, fault.NotFound) && job.State != lifecycle.Running {
		return found, fault.New(fault.Conflict,
			"job %s is %s, and has processes only while it runs", job.ID, jobinfo.State(job.Status))
	}
	if problems := fault.ProblemsOf(err); len(problems) > 0 {
		return found, problems.Under("launch.debug").Err()
	}
	if err != nil {
		return found, err
	}
	traced, err := r.Relays.Traced(job)
	if err != nil {
		return found, err
	}
	var held []int
	for _, process := range found.Processes {
		if traced != nil && traced.Covers(process.Rank) {
			held = append(held, process.Rank)
		}
	}
	if len(held) > 0 {
		found.Warnings = append(found.Warnings, fmt.Sprintf(
			"job %s has started %s under a debugger, and a process can have only one at a time",
			job.ID, rankset.Of(held...).Ranks()))
	}
	return found, nil
}

// inherit fills in what a launch leaves out from that of a job.
func inherit(d *description.Description, job *jobinfo.Job) {
	own := job.Description
	d.Manager = job.Manager
	// Without a launcher, the job's program may be an mpiexec of the user's.
	if d.Program == "" && !own.RefusesLauncher() {
		d.Program = cmp.Or(job.Found.Program, own.Program)
	}
	d.Cwd = cmp.Or(d.Cwd, own.Cwd)
	d.Setup = cmp.Or(d.Setup, own.Setup)
	if d.Modules == nil {
		d.Modules = own.Modules
	}
	env := map[string]string{}
	maps.Copy(env, own.Env)
	maps.Copy(env, d.Env)
	d.Env = env
}
