package resolve

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/instrument"
	"slipway/launch/internal/prepare"
	"slipway/launch/internal/render"
	"slipway/launch/internal/tool"
	"slipway/resourcemgr"
)

// builder collects the steps of one launch.
type builder struct {
	Resolved
	launch *description.Description
	// tool may be nil.
	tool *tool.Tool
	site *resourcemgr.Site
	// host is nil if it cannot be asked, and cwd is then unknown.
	host *resourcemgr.JobHost
	cwd  string
	// there is the manager's host, and here is this machine.
	there, here machine
}

func newBuilder(d *description.Description, t *tool.Tool, site *resourcemgr.Site) *builder {
	b := &builder{launch: d, tool: t, site: site}
	b.Resolved = Resolved{
		Setup:     strings.Join(d.SetupCode(site), "\n"),
		Build:     []Step{},
		Processes: []Step{},
		Warnings:  []string{},
	}
	b.there = machine{host: site.Config.Host, getenv: b.warnIfUnset(d.Getenv(site))}
	b.here = machine{getenv: b.warnIfUnset(os.Getenv)}
	return b
}

func (b *builder) warn(warnings ...string) { b.Warnings = append(b.Warnings, warnings...) }

// warnIfUnset returns a getenv that warns once of each variable that has no value.
func (b *builder) warnIfUnset(getenv func(string) string) func(string) string {
	return func(name string) string {
		value := getenv(name)
		warning := "${" + name + "} is set only in a job, or not at all"
		if value == "" && !slices.Contains(b.Warnings, warning) {
			b.warn(warning)
		}
		return value
	}
}

// addLaunch adds the steps that build and run the launch.
func (b *builder) addLaunch(ctx context.Context, renderer render.Renderer) error {
	planner := prepare.Planner{
		Renderer: renderer,
		Launch:   b.launch,
		Tool:     b.tool,
		Site:     b.site,
		Host:     b.host,
		Cwd:      b.cwd,
		DryRun:   true,
	}
	build, err := planner.Decide(ctx)
	if err != nil {
		return err
	}
	b.tool = planner.Tool
	b.warn(planner.Warnings...)
	if b.launch.Sync != nil {
		b.warn("sync: the sources are not copied by these steps")
	}
	if build != nil {
		b.addBuild(build)
	}

	site := *b.site
	site.Findings, err = json.Marshal(planner.Found)
	if err != nil {
		return err
	}
	plan, err := renderer.Plan(ctx, b.launch, site, func(v *definitions.Variables) {
		if b.tool.Debugs() {
			v.Subject = b.subject(targetProgram, planner.Found.Paths)
		} else {
			b.moveDataToCwd(v)
		}
	})
	if err != nil {
		return description.UnderLaunch(err)
	}
	b.warn(plan.Warnings...)
	if b.launch.OnlyBuilds() {
		return nil
	}
	return b.addRun(ctx, plan)
}

// moveDataToCwd gives a profiler a new folder in cwd for its data and its files, since there is no job's folder.
func (b *builder) moveDataToCwd(v *definitions.Variables) {
	v.Data = v.Cwd + shell.Word("/profile-"+b.tool.Name+"-"+strings.ToLower(rand.Text()[:6]))
	v.Files = v.Data + "/" + tool.RawFolder
	if v.Launcher == "" {
		v.Rank = "0"
	}
}

func (b *builder) addBuild(build *prepare.Build) {
	cwd, env := b.launch.CwdOn(b.site), b.launch.Environment()
	command := build.Argv(b.site, shell.Path(cmp.Or(b.site.Config.Shell, "bash")))
	recipe := build.Recipe
	if recipe == nil {
		b.Build = append(b.Build, b.there.step("build", cwd, env, command))
		return
	}
	mirror := b.there.step("prepare", cwd, nil, shell.Words("sh", "-s"))
	mirror.Input = recipe.Script()
	b.Build = append(b.Build, mirror)

	cwd += shell.Word("/" + recipe.Folder)
	for _, words := range recipe.Before {
		b.Build = append(b.Build, b.there.step("build", cwd, env, words))
	}
	b.Build = append(b.Build, b.there.step("build", cwd, env, instrument.Enter(command...)))

	b.Compilers = map[string]Compiler{}
	ownArguments := shell.Words("...")
	for language, variable := range map[string]string{"c": "CC", "cxx": "CXX", "fortran": "FC"} {
		start := recipe.Compilers[language]
		if len(start) == 0 {
			start = shell.Words(variable)
		}
		b.Compilers[language] = Compiler{
			Compile: b.there.texts(start, shell.Words("-c"), ownArguments, recipe.Compile),
			Link:    b.there.texts(start, recipe.Link, ownArguments),
		}
	}
}

func (b *builder) addRun(ctx context.Context, plan *render.Plan) error {
	spec := &plan.Spec
	for _, words := range spec.Before {
		b.Build = append(b.Build, b.there.step("prepare", spec.Cwd, nil, words))
	}
	if b.tool.Debugs() && len(spec.UserWrapper) > 0 {
		return fault.At("launch.wrapper", "a debugger that you run yourself cannot follow a wrapper; "+
			"submit the launch, or debug it through slipway dap")
	}
	if b.tool.Debugs() {
		return b.addDebuggedProgram(ctx, plan)
	}
	if b.tool != nil {
		if err := b.addProfilerFiles(plan.ToolVariables); err != nil {
			return err
		}
	}
	argv := slices.Concat(launcherOf(spec), withRank(spec, slices.Concat(spec.UserWrapper, spec.Wrapper)), spec.Program)
	b.Processes = append(b.Processes, b.there.step("program", cmp.Or(spec.RunIn, spec.Cwd), spec.Env, argv))
	return nil
}

// addProfilerFiles adds the steps that make the folder for the data, and write the profiler's own files.
func (b *builder) addProfilerFiles(variables definitions.Variables) error {
	scope, err := b.tool.Bind(variables)
	if err != nil {
		return err
	}
	files, err := scope.Files()
	if err != nil {
		return err
	}
	b.Data = b.there.text(variables.Data)
	b.Build = append(b.Build, b.there.step("prepare", variables.Cwd, nil, tool.MakeDataFolder(variables.Data)))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		write := b.there.step("prepare", variables.Files, nil, shell.Words("sh", "-c", `cat >"$0"`, name))
		write.Input = files[name]
		b.Build = append(b.Build, write)
	}
	return nil
}
