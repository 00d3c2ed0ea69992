package render

import (
	"slices"

	"slipway/definitions"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/instrument"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Tool returns a launch's profiler or debugger, or nil. See tool.Load.
func (r Renderer) Tool(d *description.Description) (*tool.Tool, error) {
	return tool.Load(r.Catalog, d)
}

// ToolVariables returns what the templates of a launch's tool read.
func (r Renderer) ToolVariables(d *description.Description, site *resourcemgr.Site, variant string) definitions.Variables {
	v := site.Place
	v.Program = shell.Path(d.Program)
	v.Cwd = d.CwdOn(site)
	v.IsScript = d.IsScript()
	v.Interactive = d.Interactive
	v.Resources = d.Resources.Or(site.Definition.Resources)
	v.Variant = variant
	v.Rank = jobscript.Rank
	v.Files = v.Directory + "/" + jobscript.ToolFolder
	v.Data = dataFolder(d, v.Directory)
	// A launcher that cannot be used is reported when the launch is rendered.
	if launcher, _ := r.UsedLauncher(d, site); launcher != nil {
		v.Launcher = launcher.Name
	}
	return v
}

// dataFolder returns where a job, or each task of an array, leaves what was measured or recorded.
func dataFolder(d *description.Description, jobFolder shell.Word) shell.Word {
	folder := jobFolder + "/" + jobscript.ProfileFolder
	if d.Debug != nil {
		folder = jobFolder + "/" + jobscript.StacksFolder
	}
	if d.Array != "" {
		return folder + "." + jobscript.Task
	}
	return folder
}

// PlanTool returns a plan that has only a tool's part, for a debugger that starts no program.
func PlanTool(d *description.Description, t *tool.Tool, variables definitions.Variables) (*Plan, error) {
	p := &Plan{
		Spec:          jobscript.Spec{Cwd: variables.Cwd, Env: d.Environment()},
		ToolVariables: variables,
		launch:        d,
		tool:          t,
	}
	return p, p.addTool()
}

// addTool puts the tool around the program.
func (p *Plan) addTool() error {
	scope, err := p.tool.Bind(p.ToolVariables)
	if err != nil {
		return err
	}
	warnings, err := p.tool.CheckLaunch(p.launch, scope)
	if err != nil {
		return err
	}
	env, err := scope.Env()
	if err != nil {
		return err
	}
	programs, options, err := scope.Run()
	if err != nil {
		return err
	}
	p.toolScope, p.toolEnv = scope, env
	p.Warnings = append(p.Warnings, warnings...)
	if len(programs) > 0 {
		p.Spec.Wrapper = slices.Concat(programs[:1], options)
	}
	if len(p.found.Libraries) > 0 {
		// The program runs in cwd, where a relative search path would find the ordinary libraries.
		p.Spec.Wrapper = append(instrument.WithLibraries(p.found.Libraries), p.Spec.Wrapper...)
	}
	for _, variable := range env {
		if _, given := p.launch.Env[variable.Name]; given {
			p.warn("env.%s: %s sets this itself", variable.Name, p.tool.Name)
		}
	}
	p.Spec.Env = append(p.Spec.Env, env...)
	return nil
}

// addDataFolder has the job make the folder for its tool's data.
func (p *Plan) addDataFolder() {
	spec, data := &p.Spec, p.ToolVariables.Data
	// A job that is requeued must not show what its first attempt left.
	spec.Before = append(spec.Before, append(shell.Words("rm", "-rf"), data), tool.MakeDataFolder(data))
	if p.found.Digest != "" && !p.tool.Debugs() {
		mark := instrument.MarkIfRebuilt(p.found.Folder, p.found.Digest, data+"/"+tool.RebuiltMark)
		spec.Before = append(spec.Before, mark)
	}
}
