package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/findings"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Plan is what a job does, apart from how it is submitted.
type Plan struct {
	Spec jobscript.Spec
	// Variables are what the scheduler's templates read, and ToolVariables what the tool's do.
	Variables, ToolVariables definitions.Variables
	Warnings                 []string

	launch *description.Description
	site   resourcemgr.Site
	// launcher is nil if the program runs without one.
	scheduler, launcher *definitions.Definition
	fallbacks           []*definitions.Definition
	// tool may be nil. found has the program that was built for it, which takes the place of the launch's.
	tool      *tool.Tool
	toolScope *definitions.Scope
	toolEnv   []definitions.Variable
	found     findings.Findings
	// batch is the user's own script, or nil, and implied is what its directives say.
	batch   *batchScript
	implied description.Description
}

// Plan works out what a launch's job does. adjust, unless it is nil, may change what the tool's templates read.
func (r Renderer) Plan(
	ctx context.Context, d *description.Description, site resourcemgr.Site, adjust func(*definitions.Variables),
) (*Plan, error) {
	written, err := d.AsWritten(site.Definition)
	if err != nil {
		return nil, err
	}
	p, err := r.plan(ctx, written, site, adjust)
	if written != d && len(fault.ProblemsOf(err)) > 0 {
		// The definition may refuse directives that its scheduler misreads, and have other words for their keys.
		return r.plan(ctx, d, site, adjust)
	}
	return p, err
}

func (r Renderer) plan(
	ctx context.Context, d *description.Description, site resourcemgr.Site, adjust func(*definitions.Variables),
) (*Plan, error) {
	launcher, err := r.UsedLauncher(d, &site)
	if err != nil {
		return nil, err
	}
	found, err := findings.Read(site.Findings)
	if err != nil {
		return nil, err
	}
	t, err := r.Tool(found.WithProfiler(d))
	if err != nil {
		return nil, err
	}
	p := &Plan{launch: d, site: site, scheduler: site.Definition, launcher: launcher, tool: t, found: found}
	p.fallbacks, err = r.fallbackLaunchers(d, &site, launcher)
	if err != nil {
		return nil, err
	}
	if !d.OnlyBuilds() {
		if err := p.addProgram(ctx); err != nil {
			return nil, err
		}
	}
	if t == nil {
		return p, nil
	}
	p.ToolVariables = r.ToolVariables(d, &site, found.Variant)
	if adjust != nil {
		adjust(&p.ToolVariables)
	}
	return p, p.addTool()
}

// Ranks returns how many ranks the launch asks for.
func (p *Plan) Ranks() int {
	ranks, _, _ := p.Variables.Resources.Layout()
	return ranks
}

func (p *Plan) addProgram(ctx context.Context) error {
	if p.launch.IsScript() {
		if err := p.readScript(ctx); err != nil {
			return err
		}
	}
	if err := p.setVariables(); err != nil {
		return err
	}
	if err := p.readSite(ctx); err != nil {
		return err
	}
	if err := p.checkFeatures(); err != nil {
		return err
	}
	if err := p.spareOtherTasks(); err != nil {
		return err
	}
	scope, err := p.scope(p.scheduler, p.Variables)
	if err != nil {
		return err
	}
	if err := p.applyRules(scope); err != nil {
		return err
	}
	return p.fillSpec(scope)
}

// scope binds the attributes of the manager and of the launch for the scheduler or the launcher.
func (p *Plan) scope(definition *definitions.Definition, variables definitions.Variables) (*definitions.Scope, error) {
	return definition.Scope(variables, p.site.Config.Attributes, p.launch.Attributes)
}

// cwd returns the folder that the job is submitted from. Only a script that the scheduler reads may run in another.
func (p *Plan) cwd() shell.Word {
	if p.asScript() {
		return sourcemap.Within(p.site.Home, p.launch.Cwd)
	}
	return sourcemap.Within(p.site.Home, cmp.Or(p.launch.Cwd, p.implied.Cwd))
}

func (p *Plan) defaultName() string {
	if p.launch.Allocation != nil {
		return "allocation"
	}
	return cmp.Or(p.implied.Name, path.Base(cmp.Or(p.launch.Program, p.launch.ScriptFile(), "script")))
}

// setVariables sets what the templates of the scheduler and the launcher read.
func (p *Plan) setVariables() error {
	d := p.launch
	array, whole, err := p.arrays()
	if err != nil {
		return err
	}
	v := p.site.Place
	v.Name = cmp.Or(d.Name, p.defaultName())
	v.Program = cmp.Or(shell.Word(p.found.Program), shell.Path(d.Program))
	v.JobScript = v.Directory + "/" + jobscript.Name
	v.Hold = d.Hold
	v.Interactive = d.Interactive
	v.IsScript = d.IsScript()
	v.Resources = d.Resources.Or(p.scheduler.Resources)
	v.Array, v.WholeArray = array, whole
	v.Allocation = d.Allocation != nil
	if p.batch != nil {
		p.setScriptVariables(&v)
	}
	if p.batch != nil && p.isWithin() {
		p.takeShareFromScript(&v)
	}
	if d.Cwd != "" && p.entersCwd() {
		v.Cwd = p.cwd()
	}
	if p.launcher != nil {
		v.Launcher = p.launcher.Name
	}
	p.Variables = v
	return nil
}

// checkFeatures refuses what the scheduler's definition cannot do, and warns of what it ignores.
func (p *Plan) checkFeatures() error {
	feature := p.missingFeature()
	if feature != "" && p.isWithin() {
		return fault.New(fault.Unsupported, "there are no %s within an allocation", feature)
	}
	if feature != "" {
		return fault.New(fault.Unsupported,
			"the manager %s has no %s: its definition %s does not say how", p.site.Config.Name, feature, p.scheduler.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(p.launch.Resources.Given())) {
		switch {
		case p.scheduler.HonoursResource(key):
		case p.isWithin():
			p.warn("resources.%s: this has no effect within an allocation", key)
		default:
			p.warn("resources.%s: %s cannot honour this, so it has no effect", key, p.scheduler.Name)
		}
	}
	if p.isWithin() {
		p.warnOfQueueAttributes()
	}
	array := p.Variables.Array
	if array != nil && array.Limit > 0 && !p.scheduler.Honours("array.limit") {
		p.warn("array: %s cannot limit the tasks that run at once", p.scheduler.Name)
	}
	return nil
}

func (p *Plan) missingFeature() string {
	v, scheduler := &p.Variables, p.scheduler
	switch {
	case v.Array != nil && (!scheduler.Honours("array") || scheduler.Script.Task.IsZero()):
		return "arrays"
	case len(v.AfterSuccess)+len(v.AfterAny) > 0 && !scheduler.Honours("after"):
		return "dependencies"
	case v.Hold && !scheduler.Honours("hold"):
		return "held jobs"
	case v.Interactive && !scheduler.Commands.Has(definitions.Interactive):
		return "interactive jobs"
	case v.Allocation && scheduler.Within() == nil:
		return "allocations"
	}
	return ""
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// applyRules checks the rules of the scheduler or the launcher, and takes over the variables that it wants set.
func (p *Plan) applyRules(scope *definitions.Scope) error {
	problems, warnings, err := scope.Check()
	if err != nil {
		return err
	}
	env, err := scope.Env()
	if err != nil {
		return err
	}
	p.Warnings = append(p.Warnings, warnings...)
	p.Spec.Env = append(p.Spec.Env, env...)
	return problems.Err()
}
