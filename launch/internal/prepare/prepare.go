// Package prepare does what a launch needs on the host before it is submitted: it syncs the
// sources, installs the tool and builds, without changing files that other jobs are going to use.
package prepare

import (
	"context"
	"encoding/json"
	"path"

	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/compiler"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/render"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// Preparer prepares launches. It has no state of its own.
type Preparer struct {
	Renderer render.Renderer
}

// preparation is one launch on its way through its sync and its build.
type preparation struct {
	launch   *description.Description
	host     *resourcemgr.JobHost
	progress activity.Progress
	cwd      string
	isolated *findings.Isolation
	// cloned is whether cwd has only just been made as a copy.
	cloned bool
	result resourcemgr.Preparation
}

// HistoryFolder returns the folder on the host that keeps the history of syncs, fetches and builds.
func HistoryFolder(site *resourcemgr.Site) string { return path.Join(site.Directory.Text(), "sync") }

// Prepare syncs and builds. The launch's folder stays occupied until the result's Leave is called, even after an error.
func (pr Preparer) Prepare(
	ctx context.Context, d *description.Description, host *resourcemgr.JobHost, progress activity.Progress,
) (resourcemgr.Preparation, error) {
	t, err := pr.Renderer.Tool(d)
	if err != nil {
		return resourcemgr.Preparation{}, err
	}
	p := &preparation{launch: d, host: host, progress: progress}
	if err := p.enter(ctx); err != nil {
		return p.result, err
	}
	if err := p.sync(ctx); err != nil {
		return p.result, d.WithRemedies(err)
	}
	planner := &Planner{
		Renderer: pr.Renderer,
		Launch:   p.launch,
		Tool:     t,
		Site:     &host.Site,
		Host:     host,
		Cwd:      p.cwd,
		Progress: progress,
	}
	if err := p.build(ctx, planner); err != nil {
		return p.result, d.WithRemedies(err)
	}
	p.result.Warnings = append(p.result.Warnings, planner.Warnings...)
	if t == nil && p.isolated == nil {
		return p.result, nil
	}
	planner.Found.Isolated = p.isolated
	p.result.Findings, err = json.Marshal(planner.Found)
	return p.result, err
}

// enter settles which folder the job runs in, and waits for its turn there.
func (p *preparation) enter(ctx context.Context) error {
	d, host := p.launch, p.host
	known, err := findings.Read(host.Findings)
	if err != nil {
		return err
	}
	p.isolated = known.Isolated
	p.cwd, err = d.ExpandCwd(&host.Site, "launch.cwd")
	if err != nil {
		return err
	}
	switch {
	case d.Syncs() || d.Isolates():
		err = host.Begin(lifecycle.Sync)
	case d.Build != nil:
		err = host.Begin(lifecycle.Build)
	}
	if err != nil {
		return err
	}
	if d.Isolates() && p.isolated == nil {
		p.cloned = true
		p.isolated, err = isolate(ctx, host, d, p.cwd, p.progress)
		if err != nil {
			return err
		}
	}
	if p.isolated != nil {
		p.launch = p.isolated.Apply(d)
		p.cwd = p.isolated.Cwd
	}
	// Two builds in one folder would spoil each other's files.
	p.result.Leave, err = host.Occupy(ctx, p.cwd, p.progress.WaitFor)
	return err
}

func (p *preparation) sync(ctx context.Context) error {
	d, host := p.launch, p.host
	if !d.Syncs() {
		return nil
	}
	source := transfer.Source{From: d.Sync.Source(host.Origin), Exclude: d.Sync.Exclude}
	target := transfer.Target{
		Folder:    p.cwd,
		Manifests: HistoryFolder(&host.Site),
		// What a new copy loses is still in its seed.
		Overwrite: d.Overwrites() || p.cloned,
		Approve:   func(altered []string) error { return p.approveSync(ctx, altered) },
	}
	if p.isolated != nil {
		target.Seed = p.isolated.Seed
	}
	p.progress.Say("syncing " + source.From)
	summary, err := transfer.Sync(ctx, runner.Shell(host), source, target, p.progress)
	p.result.Warnings = append(p.result.Warnings, summary.Warnings...)
	return err
}

func (p *preparation) build(ctx context.Context, planner *Planner) error {
	build, err := planner.Decide(ctx)
	if err != nil || build == nil {
		return err
	}
	if err := p.host.Begin(lifecycle.Build); err != nil {
		return err
	}
	stamp := build.stamp(p.launch, &p.host.Site, p.cwd)
	if err := p.approveBuild(ctx, stamp); err != nil {
		return err
	}
	p.progress.Say("building")
	p.result.Only = p.launch.OnlyBuilds()
	flags := compiler.NewFlagCheck(build.Flags, build.Code())
	p.result.ExitCode, p.result.Messages, err = build.run(ctx, p.host, p.launch, p.cwd, flags)
	if err != nil {
		return err
	}
	if len(build.Flags) > 0 {
		p.warnOfUnusedFlags(ctx, flags, stamp)
	}
	// Without its stamp, the next build counts as a change.
	_ = stamp.Record(ctx, runner.Shell(p.host), p.result.ExitCode == 0)
	if p.result.ExitCode != 0 || build.Recipe == nil {
		return nil
	}
	return planner.findBuilt(ctx, build.Recipe)
}
