package launch

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/definitions/fault"
	"slipway/launch/internal/buildstamp"
	"slipway/launch/internal/transfer"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// prepares reports whether a launch has work to do on the host before it is submitted.
func (d *Description) prepares() bool {
	return d.Sync != nil || d.Build != nil || d.Profile != nil || d.Debug != nil
}

// preparer takes one launch through its sync and its build.
type preparer struct {
	launch   *Description
	host     *resourcemgr.JobHost
	progress Progress
	cwd      string
	isolated *isolation
	// cloned is whether cwd has only just been made as a copy.
	cloned bool
	result resourcemgr.Preparation
}

// prepare syncs and builds again for a job that has been submitted.
func (s *Service) prepare(ctx context.Context, d *Description, w *resourcemgr.JobHost, progress Progress) (resourcemgr.Preparation, error) {
	result, err := s.prepareAndStay(ctx, d, w, progress)
	if result.Leave != nil {
		result.Leave()
	}
	return result, err
}

// prepareAndStay syncs and builds. The launch's folder stays occupied until the result's Leave is called.
func (s *Service) prepareAndStay(ctx context.Context, d *Description, w *resourcemgr.JobHost, progress Progress) (resourcemgr.Preparation, error) {
	t, err := s.tool(d)
	if err != nil {
		return resourcemgr.Preparation{}, err
	}
	p := &preparer{launch: d, host: w, progress: progress}
	if err := p.enter(ctx); err != nil {
		return p.result, err
	}
	if err := p.sync(ctx); err != nil {
		return p.result, d.withRemedies(err)
	}
	u := &setup{Service: s, Description: p.launch, tool: t, site: &w.Site, host: w, cwd: p.cwd, progress: progress}
	if err := p.build(ctx, u); err != nil {
		return p.result, d.withRemedies(err)
	}
	p.result.Warnings = append(p.result.Warnings, u.warnings...)
	if t == nil && p.isolated == nil {
		return p.result, nil
	}
	u.found.Isolated = p.isolated
	p.result.Findings, err = json.Marshal(u.found)
	return p.result, err
}

// enter settles which folder the job runs in, and waits for its turn there.
func (p *preparer) enter(ctx context.Context) error {
	d, w := p.launch, p.host
	known, err := readFindings(w.Findings)
	if err != nil {
		return err
	}
	p.isolated = known.Isolated
	p.cwd, err = d.hostCwd(&w.Site, "launch.cwd")
	if err != nil {
		return err
	}
	switch {
	case d.syncs() || d.isolates():
		err = w.Begin(lifecycle.Sync)
	case d.Build != nil:
		err = w.Begin(lifecycle.Build)
	}
	if err != nil {
		return err
	}
	if d.isolates() && p.isolated == nil {
		p.progress.say("copying " + p.cwd)
		p.cloned = true
		p.isolated, err = d.isolate(ctx, w, p.cwd)
		if err != nil {
			return err
		}
	}
	if p.isolated != nil {
		p.launch, p.cwd = p.isolated.apply(d), p.isolated.Cwd
	}
	// Two builds in one folder would spoil each other's files.
	p.result.Leave, err = w.Occupy(ctx, p.cwd)
	return err
}

func (p *preparer) sync(ctx context.Context) error {
	d, w := p.launch, p.host
	if !d.syncs() {
		return nil
	}
	source := transfer.Source{From: d.Sync.source(w.Origin), Exclude: d.Sync.Exclude}
	target := transfer.Target{
		Folder:  p.cwd,
		Ledgers: ledgersOf(&w.Site),
		// What a new copy loses is still in its seed.
		Overwrite: d.overwrites() || p.cloned,
		Approve:   func(altered []string) error { return p.approveSync(ctx, altered) },
	}
	if p.isolated != nil {
		target.Seed = p.isolated.Seed
	}
	p.progress.say("syncing " + source.From)
	summary, err := transfer.Sync(ctx, shellOf(w), source, target, p.progress.copied)
	p.result.Warnings = append(p.result.Warnings, summary.Warnings...)
	return err
}

func (p *preparer) approveSync(ctx context.Context, altered []string) error {
	users, err := folderUsers(ctx, p.host, p.cwd)
	if err != nil {
		return err
	}
	users = slices.DeleteFunc(users, func(user folderUser) bool { return !slices.ContainsFunc(altered, user.reads) })
	files := slices.DeleteFunc(slices.Clone(altered), func(file string) bool {
		return !slices.ContainsFunc(users, func(user folderUser) bool { return user.reads(file) })
	})
	return p.protect(ctx, users, "sync", files)
}

func (p *preparer) build(ctx context.Context, u *setup) error {
	b, err := u.decide(ctx)
	if err != nil || b.Build == nil {
		return err
	}
	if err := p.host.Begin(lifecycle.Build); err != nil {
		return err
	}
	stamp := p.stampOf(b)
	if err := p.approveBuild(ctx, stamp); err != nil {
		return err
	}
	p.progress.say("building")
	p.result.Only = p.launch.onlyBuilds()
	p.result.ExitCode, p.result.Messages, err = p.launch.build(ctx, p.host, p.cwd, b)
	if err != nil {
		return err
	}
	// Without its stamp, the next build counts as a change.
	_ = stamp.Record(ctx, shellOf(p.host), p.result.ExitCode == 0)
	if p.result.ExitCode != 0 || b.recipe == nil {
		return nil
	}
	return u.findBuilt(ctx, b.recipe)
}

func (p *preparer) stampOf(b building) *buildstamp.Build {
	d, site := p.launch, &p.host.Site
	stamp := &buildstamp.Build{Stamps: ledgersOf(site), Cwd: p.cwd, Command: b.command(), Inputs: d.buildInputs(site, b.Build)}
	// The other variables are the program's, and differ between the jobs of a sweep.
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		if strings.Contains(stamp.Command, "$"+name) || strings.Contains(stamp.Command, "${"+name) {
			stamp.Inputs = append(stamp.Inputs, name+"="+d.Env[name])
		}
	}
	if b.recipe != nil {
		stamp.Folder = b.recipe.Folder
		stamp.Inputs = append(stamp.Inputs, b.recipe.Signature())
	}
	return stamp
}

func (p *preparer) approveBuild(ctx context.Context, stamp *buildstamp.Build) error {
	users, err := folderUsers(ctx, p.host, p.cwd)
	if err != nil {
		return err
	}
	users = slices.DeleteFunc(users, func(user folderUser) bool { return user.toolFolder != stamp.Folder })
	if len(users) == 0 {
		return nil
	}
	repeats, changed, err := stamp.Repeats(ctx, shellOf(p.host))
	if err != nil || repeats {
		return err
	}
	return p.protect(ctx, users, "build", changed)
}

// protect refuses a step that would reach other jobs through some files. With sync.overwrite, it warns instead.
func (p *preparer) protect(ctx context.Context, users []folderUser, step string, files []string) error {
	users, err := confirmUsers(ctx, p.host, users)
	if err != nil || len(users) == 0 {
		return err
	}
	if p.launch.overwrites() {
		p.result.Warnings = append(p.result.Warnings, fmt.Sprintf("the %s has changed %s", step, describeUsers(users)))
		return nil
	}
	clash := fault.Clash{Files: files}
	for _, user := range users {
		clash.Jobs = append(clash.Jobs, user.id)
	}
	if len(files) == 0 {
		return fault.Clashing(clash, "the %s is not the one that last succeeded in %s, so it would change %s", step, p.cwd, describeUsers(users))
	}
	return fault.Clashing(clash, "the %s of %s would change %s", step, transfer.List(files), describeUsers(users))
}
