package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/instrument"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// plan is one launch on its way to being a job script and a submit command.
type plan struct {
	*Description
	site resourcemgr.Site
	// launcher is nil if the program runs without one.
	scheduler, launcher *definitions.Definition
	// tool may be nil. found has the program that was built for it, which takes the launch's
	// place, and data is the folder for what it measures.
	tool      *tool
	found     findings
	data      shell.Word
	toolScope *definitions.Scope
	// batch is the user's own script, and implied what its directives say.
	batch   *batchScript
	implied Description

	variables definitions.Variables
	spec      jobscript.Spec
	warnings  []string
}

// launcher returns the one that a launch would get for several ranks, or nil.
func (s *Service) launcher(d *Description, site *resourcemgr.Site) (*definitions.Definition, error) {
	scope, err := site.Definition.Scope(definitions.Variables{Resources: d.Resources.Or(site.Definition.Resources)}, site.Config.Attributes, d.Attributes)
	if err != nil {
		return nil, err
	}
	byDefault, err := scope.Launcher()
	name := cmp.Or(d.Launcher, site.Config.Launcher, byDefault, "mpiexec")
	if err != nil || strings.EqualFold(name, resourcemgr.NoLauncher) {
		return nil, err
	}
	return s.Catalog.LoadKind("launcher", name, definitions.Launcher)
}

// usedLauncher returns the one that starts a launch's program, or nil, and checks the launch's attributes.
func (s *Service) usedLauncher(d *Description, site *resourcemgr.Site) (*definitions.Definition, error) {
	launcher, err := s.launcher(d, site)
	if err != nil {
		return nil, err
	}
	// The default launcher's attributes are welcome even in a run of one rank.
	tools := []*definitions.Definition{site.Definition}
	if launcher != nil {
		tools = append(tools, launcher)
	}
	if ranks, _, _ := d.Resources.Or(site.Definition.Resources).Layout(); d.isScript() || (d.Launcher == "" && ranks == 1) {
		launcher = nil
	}
	return launcher, definitions.CheckAttributes(d.Attributes, tools...).Err()
}

func (s *Service) render(ctx context.Context, d *Description, site resourcemgr.Site) (*resourcemgr.Rendered, error) {
	p, err := s.plan(ctx, d, site, s.toolVariables)
	switch {
	case err != nil:
		return nil, err
	case d.onlyBuilds():
		return &resourcemgr.Rendered{Name: cmp.Or(d.Name, "build"), Cwd: within(site.Home, d.Cwd), Warnings: p.warnings}, nil
	}
	if p.tool != nil {
		// A job that is requeued must not show what its first attempt left.
		p.spec.Before = append(p.spec.Before, append(shell.Words("rm", "-rf"), p.data), makeData(p.data))
		if p.found.Digest != "" && !p.tool.debugs() {
			p.spec.Before = append(p.spec.Before, instrument.MarkIfRebuilt(p.found.Folder, p.found.Digest, p.data+"/"+rebuiltMark))
		}
	}
	scope, err := p.scope(p.scheduler, p.variables)
	if err != nil {
		return nil, err
	}
	command, err := p.command(scope)
	if err != nil {
		return nil, err
	}
	if !p.tool.debugs() {
		return p.rendered(command), nil
	}
	planFile, err := p.fillRelay(p.toolScope)
	if err != nil {
		return nil, err
	}
	rendered := p.rendered(command)
	rendered.Files[relay.PlanFile] = planFile
	return rendered, nil
}

// plan works out what a job does, apart from how it is submitted.
func (s *Service) plan(ctx context.Context, d *Description, site resourcemgr.Site, forTool func(*Description, *resourcemgr.Site, string) definitions.Variables) (*plan, error) {
	launcher, err := s.usedLauncher(d, &site)
	t, errTool := s.tool(d)
	found, errFound := readFindings(site.Findings)
	if err = cmp.Or(err, errTool, errFound); err != nil {
		return nil, err
	}
	p := &plan{Description: d, site: site, scheduler: site.Definition, launcher: launcher, tool: t, found: found}
	if !d.onlyBuilds() {
		err = p.fill(ctx)
	}
	if err == nil && t != nil {
		err = p.fillTool(forTool(d, &site, found.Variant))
	}
	return p, err
}

func (p *plan) fill(ctx context.Context) error {
	if p.isScript() {
		if err := p.readScript(ctx); err != nil {
			return err
		}
	}
	if err := p.bind(); err != nil {
		return err
	}
	scope, err := p.scope(p.scheduler, p.variables)
	if err != nil {
		return err
	}
	return cmp.Or(p.applyRules(scope), p.fillScript(scope))
}

func (p *plan) scope(tool *definitions.Definition, variables definitions.Variables) (*definitions.Scope, error) {
	return tool.Scope(variables, p.site.Config.Attributes, p.Attributes)
}

func (p *plan) cwd() shell.Word {
	return within(p.site.Home, cmp.Or(p.Cwd, p.implied.Cwd))
}

func (p *plan) defaultName() string {
	return cmp.Or(p.implied.Name, path.Base(cmp.Or(p.Program, p.Script, "script")))
}

// bind sets the variables that templates read, and refuses what none of them would.
func (p *plan) bind() error {
	array, err := (&Description{Array: cmp.Or(p.Array, p.implied.Array)}).array()
	if err != nil {
		return fault.At("array", "%v", err)
	}
	v := p.site.Place
	v.Name, v.Program, v.JobScript = cmp.Or(p.Name, p.defaultName()), cmp.Or(shell.Word(p.found.Program), shell.Path(p.Program)), v.Directory+"/"+jobscript.Name
	v.Hold, v.Interactive, v.IsScript = p.Hold, p.Interactive, p.isScript()
	v.Resources, v.Array = p.Resources.Or(p.scheduler.Resources), array
	if p.batch != nil {
		for _, option := range p.batch.Options {
			v.ScriptOptions = append(v.ScriptOptions, option.Text)
		}
	}
	if p.Cwd != "" {
		v.Cwd = p.cwd()
	}
	if p.launcher != nil {
		v.Launcher = p.launcher.Name
	}
	p.variables = v
	for feature, missing := range map[string]bool{
		"arrays":           array != nil && (!p.scheduler.Honours("array") || p.scheduler.Script.Task.IsZero()),
		"dependencies":     len(v.AfterSuccess)+len(v.AfterAny) > 0 && !p.scheduler.Honours("after"),
		"held jobs":        p.Hold && !p.scheduler.Honours("hold"),
		"interactive jobs": p.Interactive && !p.scheduler.Commands.Has(definitions.Interactive),
	} {
		if missing {
			return fault.New(fault.Unsupported, "the manager %s has no %s: its definition %s does not say how", p.site.Config.Name, feature, p.scheduler.Name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.Resources.Given())) {
		if !p.scheduler.HonoursResource(key) {
			p.warn("resources.%s: %s cannot honour this, so it has no effect", key, p.scheduler.Name)
		}
	}
	if array != nil && array.Limit > 0 && !p.scheduler.Honours("array.limit") {
		p.warn("array: %s cannot limit the tasks that run at once", p.scheduler.Name)
	}
	return nil
}

func (p *plan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// applyRules checks a tool's rules, and takes over the variables that it wants set.
func (p *plan) applyRules(scope *definitions.Scope) error {
	problems, warnings, errRules := scope.Check()
	env, errEnv := scope.Env()
	p.warnings, p.spec.Env = append(p.warnings, warnings...), append(p.spec.Env, env...)
	return cmp.Or(errRules, errEnv, problems.Err())
}

// command renders the directives, and the command that takes them.
func (p *plan) command(scope *definitions.Scope) (definitions.Invocation, error) {
	directives, err := scope.Directives()
	if err == nil && p.batch != nil {
		directives, err = p.aroundScript(directives)
	}
	if err != nil {
		return definitions.Invocation{}, err
	}
	variables, name := p.variables, definitions.Submit
	for _, directive := range directives {
		variables.Options = append(variables.Options, directive.Arguments...)
		p.spec.Directives = append(p.spec.Directives, directive.Line)
		p.spec.Forward = p.spec.Forward || (!p.Interactive && p.scheduler.Script.Forward.Matches(directive.Line))
	}
	if p.Interactive {
		// The options are on the command line, and some schedulers would read them twice.
		name, p.spec.Directives = definitions.Interactive, nil
	}
	if scope, err = p.scope(p.scheduler, variables); err != nil {
		return definitions.Invocation{}, err
	}
	return scope.Command(name)
}

func (p *plan) walltime() time.Duration {
	seconds, _ := p.Resources.Or(p.implied.Resources).Or(p.scheduler.Resources).Given()["walltime"].(int64)
	return time.Duration(seconds) * time.Second
}

func (p *plan) rendered(command definitions.Invocation) *resourcemgr.Rendered {
	spec := &p.spec
	spec.Walltime = p.walltime()
	// On a terminal, signals also come from the keyboard.
	if !p.Interactive {
		spec.StopSignal = p.scheduler.Script.StopSignal
	}
	files, runtime := spec.Render()
	rendered := &resourcemgr.Rendered{
		Name: p.variables.Name, Files: files, Runtime: runtime, Command: command,
		Cwd: spec.Cwd, Stdout: spec.Stdout, Stderr: spec.Stderr, Redirects: spec.Stdout != "" || spec.Stderr != "" || spec.Merge,
		Walltime: spec.Walltime, Hold: p.Hold || p.implied.Hold, Interactive: p.Interactive,
		Opaque: p.batch != nil || strings.EqualFold(p.Launcher, resourcemgr.NoLauncher), Warnings: p.warnings,
	}
	if p.batch != nil {
		rendered.Files[scriptName] = p.batch.text
	}
	if p.tool.debugs() {
		rendered.Debug = string(p.tool.Mode)
	} else if p.tool != nil {
		rendered.Profiler = p.tool.Name
	}
	if p.variables.Array != nil {
		rendered.Tasks = p.variables.Array.Indices
	}
	if p.launcher != nil {
		rendered.Launcher = p.launcher.Name
		rendered.Ranks, _, _ = p.variables.Resources.Layout()
	}
	return rendered
}
