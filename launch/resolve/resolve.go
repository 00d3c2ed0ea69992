// Package resolve turns a launch into commands, for a client that builds, runs or debugs it by itself.
package resolve

import (
	"cmp"
	"context"

	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/render"
	"slipway/launch/internal/tool"
	"slipway/launch/processes"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
)

// Drafter checks a launch, and says where it would run.
type Drafter interface {
	Draft(ctx context.Context, request *description.Request) (*resourcemgr.Rendered, resourcemgr.Site, error)
}

// Hosts describes and reaches the hosts of managers.
type Hosts interface {
	Sketch(manager, origin string, after []resourcemgr.Dependency) (resourcemgr.Site, fault.Problems, error)
	Visit(ctx context.Context, manager, origin string) (host *resourcemgr.JobHost, leave func(), err error)
}

// Relays knows which ranks of a job were started under a debugger.
type Relays interface {
	Traced(job *jobinfo.Job) (rankset.Set, error)
}

// Resolver resolves launches. It has no state of its own.
type Resolver struct {
	Renderer render.Renderer
	Drafter  Drafter
	Hosts    Hosts
	Jobs     jobinfo.Source
	Ranks    processes.Finder
	Relays   Relays
}

// Resolve returns the commands that build and run a launch, or that debug a target. It runs none of them,
// and asks the host only for its variables, the tool's variants and version, and earlier builds.
func (r *Resolver) Resolve(ctx context.Context, request *description.Request, target Target) (Resolved, error) {
	if !tool.IsNamed(request.Launch.Debug) {
		// An adapter needs a relay, so it has no commands for a client.
		own := *request
		own.Launch.Debug = tool.WithoutAdapter(r.Renderer.Catalog, &request.Launch)
		request = &own
	}
	if target != (Target{}) {
		return r.resolveTarget(ctx, request, target)
	}
	site, err := r.draft(ctx, request)
	if err != nil {
		return Resolved{}, err
	}
	d := request.Launch
	if d.IsScript() || d.Array != "" {
		return Resolved{}, fault.New(fault.Unsupported,
			"a script or an array needs its scheduler, so it has no commands of its own; see job/preview")
	}
	if d.Allocation != nil {
		return Resolved{}, fault.New(fault.Unsupported, "an allocation runs nothing, so it has no commands; see job/preview")
	}
	if site.Within != nil {
		d.Resources = d.Resources.Or(site.Within.Defaults)
	}
	t, err := r.Renderer.Tool(&d)
	if err != nil {
		return Resolved{}, err
	}
	if t.Debugs() && !t.UsesLauncher() {
		// The launcher's variables and warnings would only mislead.
		d.Launcher = resourcemgr.NoLauncher
	}
	b, leave, err := r.visit(ctx, &d, t, &site)
	if err != nil {
		return Resolved{}, err
	}
	defer leave()
	if err := b.addLaunch(ctx, r.Renderer); err != nil {
		return Resolved{}, err
	}
	return b.Resolved, nil
}

// draft checks a launch as one whose debugger the client starts, and which so needs no relay.
func (r *Resolver) draft(ctx context.Context, request *description.Request) (resourcemgr.Site, error) {
	plain := *request
	var errTool error
	if plain.Launch.Debug != nil && plain.Launch.Profile == nil {
		_, errTool = r.Renderer.Tool(&plain.Launch)
		errTool = description.UnderLaunch(errTool)
		plain.Launch.Debug = nil
	}
	_, site, err := r.Drafter.Draft(ctx, &plain)
	if problems := fault.ProblemsOf(err); len(problems) > 0 {
		return site, append(problems, fault.ProblemsOf(errTool)...).Err()
	}
	return site, cmp.Or(err, errTool)
}

// visit contacts a site's host, and returns a builder for it. leave ends the visit.
func (r *Resolver) visit(
	ctx context.Context, d *description.Description, t *tool.Tool, site *resourcemgr.Site,
) (b *builder, leave func(), err error) {
	host, leave, err := r.Hosts.Visit(ctx, site.Config.Name, site.Origin)
	if err != nil && site.Config.Host == "" {
		// A local manager whose scheduler is not installed can do without.
		return newBuilder(d, t, site), func() {}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	b = newBuilder(d, t, &host.Site)
	b.host = host
	b.cwd, err = d.ExpandCwd(&host.Site, "launch.cwd")
	if err != nil {
		leave()
		return nil, nil, err
	}
	return b, leave, nil
}
