// Package render turns a launch and its definitions into a job script and a submit command. It is pure:
// it runs nothing and writes nothing, and sees the host only through the Site that it is given.
package render

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Renderer renders launches with the definitions of a catalog.
type Renderer struct {
	Catalog *definitions.Catalog
}

// Render returns a launch as a job that is ready to send.
func (r Renderer) Render(
	ctx context.Context, d *description.Description, site resourcemgr.Site,
) (*resourcemgr.Rendered, error) {
	p, err := r.Plan(ctx, d, site, nil)
	if err != nil {
		return nil, err
	}
	if d.OnlyBuilds() {
		return &resourcemgr.Rendered{Name: cmp.Or(d.Name, "build"), Cwd: d.CwdOn(&site), Warnings: p.Warnings}, nil
	}
	if p.tool != nil {
		p.addDataFolder()
	}
	command, err := p.submitCommand()
	if err != nil {
		return nil, err
	}
	if !p.tool.Debugs() {
		return p.rendered(command), nil
	}
	planFile, err := p.addRelay()
	if err != nil {
		return nil, err
	}
	rendered := p.rendered(command)
	rendered.Files[relay.PlanFile] = planFile
	return rendered, nil
}

// submitCommand renders the directives, and returns the command that takes the script.
func (p *Plan) submitCommand() (definitions.Invocation, error) {
	lines, options, err := p.directives()
	if err != nil {
		return definitions.Invocation{}, err
	}
	variables := p.Variables
	variables.Options = options
	scope, err := p.scope(p.scheduler, variables)
	if err != nil {
		return definitions.Invocation{}, err
	}
	if p.launch.Interactive {
		// The options are on the command line only, since some schedulers would read them twice.
		return scope.Command(definitions.Interactive)
	}
	p.Spec.Directives = lines
	// A scheduler may signal only the job script, and the keeper must hear of its end.
	p.Spec.Forward = p.launch.Allocation != nil || slices.ContainsFunc(lines, p.scheduler.Script.Forward.Matches)
	if p.asScript() {
		return scope.ScriptCommand(p.site.Getenv)
	}
	return scope.Command(definitions.Submit)
}

// resources returns what the launch asks for, or else its script, or else its manager.
func (p *Plan) resources() definitions.Resources {
	return p.launch.Resources.Or(p.implied.Resources).Or(p.scheduler.Resources)
}

func (p *Plan) walltime() time.Duration {
	seconds, _ := p.resources().Given()["walltime"].(int64)
	return time.Duration(seconds) * time.Second
}

// size returns the job's cores, and its bytes on each node. A script may ask for cores in words that are not understood.
func (p *Plan) size() (cores int, memory int64) {
	resources := p.resources()
	given := resources.Given()
	memory, _ = given["memory"].(int64)
	if p.batch != nil && given["ranks"] == nil && given["ranksPerNode"] == nil && given["threads"] == nil {
		return 0, memory
	}
	ranks, _, _ := resources.Layout()
	threads, _ := given["threads"].(int64)
	return ranks * max(int(threads), 1), memory
}

func (p *Plan) rendered(command definitions.Invocation) *resourcemgr.Rendered {
	d, spec := p.launch, &p.Spec
	spec.Walltime = p.walltime()
	// On a terminal, signals also come from the keyboard.
	if !d.Interactive {
		spec.StopSignal = p.scheduler.Script.StopSignal
	}
	p.placeTool()
	files, runtime := spec.Render()
	rendered := &resourcemgr.Rendered{
		Name:        p.Variables.Name,
		Files:       files,
		Runtime:     runtime,
		Command:     command,
		Cwd:         spec.Cwd,
		Stdout:      spec.Stdout,
		Stderr:      spec.Stderr,
		Redirects:   spec.Stdout != "" || spec.Stderr != "" || spec.Merge || spec.Batch != nil,
		Walltime:    spec.Walltime,
		Hold:        d.Hold || p.implied.Hold,
		Interactive: d.Interactive,
		Opaque:      p.batch != nil || d.RefusesLauncher(),
		Wrapped:     spec.Wrapped(),
		Warnings:    p.Warnings,
	}
	rendered.Cores, rendered.Memory = p.size()
	if p.batch != nil {
		rendered.Files[jobscript.UserScriptName] = p.batch.text
	}
	if spec.Batch != nil {
		rendered.Sibling = string(spec.Batch.Sibling)
		rendered.NeedsCwd = spec.Batch.Stays && d.Cwd != ""
	}
	if p.tool.Debugs() {
		rendered.Debug = string(p.tool.Mode)
	} else if p.tool != nil && p.tool.IsChecker() {
		rendered.Checker = p.tool.Name
	} else if p.tool != nil {
		rendered.Profiler = p.tool.Name
	}
	if p.Variables.Array != nil {
		rendered.Tasks = p.Variables.Array.Indices
	}
	if p.launcher != nil {
		rendered.Launcher = p.launcher.Name
		rendered.Ranks = p.Ranks()
	}
	return rendered
}
