package prepare

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/activity"
	"slipway/launch/debug/install"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/instrument"
	"slipway/launch/internal/render"
	"slipway/launch/internal/runner"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Planner settles which variant of its tool a launch uses, what is built, and which program then runs.
type Planner struct {
	Renderer render.Renderer
	Launch   *description.Description
	// Tool may be nil. If the launch names no profiler, Decide replaces both with those of its choice.
	Tool *tool.Tool
	Site *resourcemgr.Site
	// Host is nil if it is not to be asked, and Cwd is then unknown.
	Host *resourcemgr.JobHost
	Cwd  string
	// DryRun is whether nothing is going to run, so that the tool is neither tried nor installed.
	DryRun   bool
	Progress activity.Progress

	// Found and Warnings are the results.
	Found    findings.Findings
	Warnings []string
}

// Decide returns the build that the launch needs, or nil if it needs none.
func (p *Planner) Decide(ctx context.Context) (*Build, error) {
	if p.Tool == nil {
		return p.ordinaryBuild(), nil
	}
	if p.Tool.StandsIn {
		return p.decideProfiler(ctx)
	}
	variants, err := p.variants(ctx)
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, variant := range variants {
		recipe, err := p.recipe(variant, &description.Build{})
		if err != nil {
			return nil, err
		}
		folders = append(folders, recipe.Folder)
	}
	project, err := p.inspect(ctx, folders...)
	if err != nil {
		return nil, err
	}
	// Without a build of its own, a launch takes the variant that was built before.
	chosen := 0
	if p.Launch.Build == nil {
		hasProgram := func(earlier instrument.ToolBuild) bool { return earlier.HasProgram }
		chosen = max(0, slices.IndexFunc(project.Builds, hasProgram))
	}
	sources := sourcemap.Folders{Cwd: p.Cwd, Resolved: project.Resolved, ToolBuild: folders[chosen]}
	p.Found = findings.Findings{Variant: variants[chosen], Paths: p.Launch.SourcePaths(p.Site, sources)}
	if err := p.installTool(ctx); err != nil {
		return nil, err
	}
	if folders[chosen] == "" {
		return p.ordinaryBuild(), nil
	}
	return p.toolBuild(project, project.Builds[chosen])
}

func (p *Planner) ordinaryBuild() *Build {
	if p.Launch.Build == nil {
		return nil
	}
	return &Build{Build: *p.Launch.Build}
}

func (p *Planner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// caveat warns of something that bears on a profile's numbers, and so is repeated in its reports.
func (p *Planner) caveat(format string, args ...any) {
	p.warn(format, args...)
	p.Found.Caveats = append(p.Found.Caveats, fmt.Sprintf(format, args...))
}

func (p *Planner) variables(variant string) definitions.Variables {
	return p.Renderer.ToolVariables(p.Launch, p.Site, variant)
}

// variants returns the tool's variants that fit the launch, the best first. A tool without any has one empty name.
func (p *Planner) variants(ctx context.Context) ([]string, error) {
	variables := p.variables("")
	scope, err := p.Tool.Bind(variables)
	if err != nil {
		return nil, err
	}
	wish, err := scope.Wish()
	if err != nil {
		return nil, err
	}
	if wish == nil {
		return []string{""}, nil
	}
	if p.Host == nil {
		p.warn("profile: %s stands for the variant of %s that is found on the host", findings.UnknownVariant, p.Tool.Name)
		return []string{findings.UnknownVariant}, nil
	}
	installed, err := runner.RunTool(ctx, p.Host, p.Launch, p.Tool, variables, definitions.ListVariants)
	if err != nil {
		return nil, err
	}
	names, err := wish.Choose(installed)
	if err != nil {
		return nil, fault.At("launch."+p.Tool.Key, "of %s on %s, %v", p.Tool.Name, p.Site.Where(), err)
	}
	return names, nil
}

// installTool makes sure that the tool works, and gives the job the tool's files and relays.
func (p *Planner) installTool(ctx context.Context) error {
	variables := p.variables(p.Found.Variant)
	scope, err := p.Tool.Bind(variables)
	if err != nil {
		return err
	}
	p.Found.Missing, p.Found.Viewer, err = scope.Advice()
	if err != nil {
		return err
	}
	if p.Tool.IsChecker() {
		p.Found.Checker, p.Found.Cwd = p.Tool.Checker, p.Cwd
	}
	files, err := scope.Files()
	if err != nil {
		return err
	}
	if p.Host == nil || p.DryRun {
		return nil
	}

	var relays errgroup.Group
	if p.Tool.Debugs() && !p.Launch.OnlyBuilds() {
		relays.Go(func() error { return p.installRelays(ctx, scope) })
	}
	_, errCheck := runner.RunTool(ctx, p.Host, p.Launch, p.Tool, variables, definitions.Check)
	errRelays := relays.Wait()
	if err := cmp.Or(errCheck, errRelays); err != nil {
		return err
	}
	if len(files) == 0 {
		return nil
	}
	return p.Host.Write(ctx, runner.InFolder(jobscript.ToolFolder, files))
}

func (p *Planner) installRelays(ctx context.Context, scope *definitions.Scope) error {
	parts, err := scope.Relay()
	if err != nil {
		return err
	}
	p.Found.Protocol = relay.Protocol
	p.Found.Relays, err = install.On(p.Host, p.Progress).Install(ctx, parts.Platform)
	return err
}

// programInCwd returns the program's path within cwd, or "" if it is elsewhere.
func (p *Planner) programInCwd() string {
	program := shell.Path(p.Launch.Program)
	name := program.Text()
	if p.Host != nil {
		name, _ = program.Expand(p.Launch.Getenv(p.Site))
	}
	cwd := cmp.Or(p.Cwd, p.Launch.CwdOn(p.Site).Text())
	name = strings.TrimPrefix(path.Clean(name), path.Clean(cwd)+"/")
	if name == "." || path.IsAbs(name) || strings.HasPrefix(name, "../") || strings.HasPrefix(name, "${") {
		return ""
	}
	return name
}

// inspect looks at cwd, and at the earlier builds in some folders there.
// Without a host, it assumes a Makefile and no earlier build.
func (p *Planner) inspect(ctx context.Context, folders ...string) (instrument.Project, error) {
	if p.Host == nil {
		return instrument.Project{System: "make", Builds: make([]instrument.ToolBuild, len(folders))}, nil
	}
	var output strings.Builder
	err := runner.Shell(p.Host)(ctx, instrument.InspectScript(p.Cwd, p.programInCwd(), folders), nil, &output)
	return instrument.ParseInspection(output.String(), len(folders)), err
}

// FindSources returns a launch's source paths as the host has them now.
func FindSources(ctx context.Context, host *resourcemgr.JobHost, d *description.Description) (sourcemap.Map, error) {
	cwd, err := d.ExpandCwd(&host.Site, "cwd")
	if err != nil {
		return nil, err
	}
	planner := Planner{Launch: d, Site: &host.Site, Host: host, Cwd: cwd}
	project, err := planner.inspect(ctx)
	if err != nil {
		return nil, err
	}
	return d.SourcePaths(&host.Site, sourcemap.Folders{Cwd: cwd, Resolved: project.Resolved}), nil
}
