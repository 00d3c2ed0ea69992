package launch

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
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

func (t Target) check(d *Description) (problems fault.Problems) {
	switch {
	case !isOne(t.Job != "", t.PID != 0, t.Core != ""):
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
	named := *d
	if !named.isScript() {
		named.Program = cmp.Or(d.Program, "-")
	}
	return append(problems, named.Check().Under("launch")...)
}

// isOne reports whether exactly one of several keys is given.
func isOne(given ...bool) bool {
	return len(slices.DeleteFunc(given, func(is bool) bool { return !is })) == 1
}

// resolveTarget builds nothing, since a new program would no longer match its target.
func (s *Service) resolveTarget(ctx context.Context, request *Request, target Target) (Resolved, error) {
	given := &request.Launch
	if err := target.check(given).Err(); err != nil {
		return Resolved{}, err
	}
	d := &Description{
		Manager: given.Manager, Program: given.Program, Cwd: given.Cwd, Env: given.Env, Setup: given.Setup, Modules: given.Modules,
		Sync: given.Sync, SourceMap: given.SourceMap, Debug: given.Debug,
	}
	t, err := s.tool(d)
	if err != nil {
		return Resolved{}, underLaunch(err)
	}
	u := &setup{Service: s, Description: d, tool: t, onlyLooks: true}
	origin, _ := filepath.Abs(request.Directory)
	kind, ranks := "pid", []resourcemgr.Process{{PID: target.PID}}
	if target.Core != "" {
		kind = "core"
	} else if target.Job != "" {
		kind = "job"
		if ranks, origin, err = u.takeJob(ctx, target, origin); err != nil {
			return Resolved{}, err
		}
	}
	site, _, err := s.RM.Hosts.Sketch(cmp.Or(d.Manager, resourcemgr.Local), origin, nil)
	if err != nil {
		return Resolved{}, underLaunch(err)
	}
	u.site = &site
	leave, err := u.visit(ctx)
	if err != nil {
		return Resolved{}, err
	}
	defer leave()
	r, variables := newResolver(d, u.site, u.warnings), u.variables("")
	u.found.Paths = d.sourcePaths(u.site, r.text(variables.Cwd), "", "")
	variables.Subject, variables.Launcher = u.subject(kind), ""
	variables.Subject.PID, variables.Subject.Core = target.PID, r.text(shell.Path(target.Core))
	p := &plan{Description: d, tool: t}
	p.spec.Cwd, p.spec.Env = variables.Cwd, d.environment()
	if err := p.fillTool(variables); err != nil {
		return Resolved{}, underLaunch(err)
	}
	r.Warnings = append(r.Warnings, p.warnings...)
	err = r.addProcesses(ctx, u, &p.spec, variables, ranks)
	return r.Resolved, err
}

// takeJob fills in what the launch leaves out, and returns the chosen ranks and where relative paths start.
func (u *setup) takeJob(ctx context.Context, target Target, origin string) ([]resourcemgr.Process, string, error) {
	job, err := u.singleJob(ctx, target.Job, target.Task)
	switch {
	case err != nil:
		return nil, "", err
	case u.Manager != "" && !strings.EqualFold(u.Manager, job.Manager):
		return nil, "", fault.At("launch.manager", "job %s is on the manager %s; leave this out", job.ID, job.Manager)
	}
	found, err := u.processes(ctx, &job, u.tool.Ranks, "")
	if fault.Is(err, fault.NotFound) && job.State != lifecycle.Running {
		err = fault.New(fault.Conflict, "job %s is %s, and has processes only while it runs", job.ID, describeState(job.Status))
	}
	if problems := fault.ProblemsOf(err); len(problems) > 0 {
		err = problems.Under("launch.debug").Err()
	}
	if err != nil {
		return nil, "", err
	}
	for _, warning := range found.Warnings {
		u.warn("%s", warning)
	}
	ranks, own := found.Processes, &job.launch
	// Without a launcher, the program may be an mpiexec of the user's.
	if u.Program == "" && !strings.EqualFold(own.Launcher, resourcemgr.NoLauncher) {
		u.Program = cmp.Or(job.found.Program, own.Program)
	}
	if u.Cwd == "" {
		u.Cwd, origin = own.Cwd, cmp.Or(job.Origin, origin)
	}
	if u.Modules == nil {
		u.Modules = own.Modules
	}
	env := map[string]string{}
	maps.Copy(env, own.Env)
	maps.Copy(env, u.Env)
	u.Manager, u.Setup, u.Env = job.Manager, cmp.Or(u.Setup, own.Setup), env
	traced, err := u.traced(&job)
	var held []int
	for _, process := range ranks {
		if traced != nil && traced.Covers(process.Rank) {
			held = append(held, process.Rank)
		}
	}
	if len(held) > 0 {
		u.warn("job %s has started %s under a debugger, and a process can have only one at a time", job.ID, rankset.Of(held...).Ranks())
	}
	return ranks, origin, err
}
