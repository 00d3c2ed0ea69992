package launch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/compiler"
	"slipway/launch/internal/instrument"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// tool is the profiler or the debugger of a launch, with the launch's settings for it.
type tool struct {
	*definitions.Definition
	// key is that of its table in the launch.
	key string
	debugKeys
	attributes map[string]any
}

const (
	// rawFolder, within a profiler's data, is not fetched.
	rawFolder = "raw"
	// rebuiltMark is in the data if the program was built again before its job started.
	rebuiltMark = ".rebuilt"
)

// tool returns the launch's profiler or debugger, or nil.
func (s *Service) tool(d *Description) (*tool, error) {
	t, kind, name := &tool{key: "profile", attributes: maps.Clone(d.Profile)}, definitions.Profiler, any(nil)
	var problems fault.Problems
	if d.Debug != nil {
		t, kind, name = &tool{key: "debug", attributes: maps.Clone(d.Debug)}, definitions.Debugger, defaultDebugger
	} else if d.Profile == nil {
		return nil, nil
	}
	maps.DeleteFunc(t.attributes, func(key string, value any) bool {
		if strings.EqualFold(key, "tool") && value != nil {
			name = value
			return true
		}
		return value == nil
	})
	if kind == definitions.Debugger {
		problems = t.takeDebugKeys()
	}
	text, _ := name.(string)
	if text == "" {
		var names []string
		for _, entry := range s.Catalog.List(kind) {
			names = append(names, entry.Name)
		}
		return nil, fault.At(t.key+".tool", "must name a %s: %s", kind, strings.Join(names, ", "))
	}
	var err error
	if t.Definition, err = s.Catalog.LoadKind(t.key+".tool", text, kind); err != nil {
		return nil, err
	}
	return t, append(problems, t.placed(definitions.CheckAttributes(t.attributes, t.Definition))...).Err()
}

// placed moves the problems of a tool's attributes to where a launch has them.
func (t *tool) placed(problems fault.Problems) fault.Problems {
	for i, problem := range problems {
		if name, ok := strings.CutPrefix(problem.Key, "attributes."); ok {
			problems[i].Key = t.key + "." + name
		}
	}
	return problems
}

// scope binds the launch's settings for the tool.
func (t *tool) scope(variables definitions.Variables) (*definitions.Scope, error) {
	variables.Mode = string(t.Mode)
	return t.Scope(variables, t.attributes)
}

// dataFolder is where a job, or each task of an array, leaves what was measured or recorded.
func (d *Description) dataFolder(directory, task shell.Word) shell.Word {
	folder := directory + "/" + jobscript.ProfileFolder
	if d.Debug != nil {
		folder = directory + "/" + jobscript.StacksFolder
	}
	if task != "" {
		return folder + "." + task
	}
	return folder
}

// toolVariables returns what a tool's templates read.
func (s *Service) toolVariables(d *Description, site *resourcemgr.Site, variant string) definitions.Variables {
	v := site.Place
	v.Program, v.Cwd, v.IsScript, v.Interactive = shell.Path(d.Program), within(site.Home, d.Cwd), d.isScript(), d.Interactive
	v.Resources, v.Variant, v.Rank = d.Resources.Or(site.Definition.Resources), variant, jobscript.Rank
	v.Files, v.Data = v.Directory+"/"+jobscript.ToolFolder, d.dataFolder(v.Directory, "")
	if d.Array != "" {
		v.Data = d.dataFolder(v.Directory, jobscript.Task)
	}
	if launcher, _ := s.usedLauncher(d, site); launcher != nil {
		v.Launcher = launcher.Name
	}
	return v
}

// check applies the tool's rules, and those about the compiler options that the launch shows.
func (t *tool) check(d *Description, scope *definitions.Scope) (warnings []string, err error) {
	problems, warnings, err := scope.Check()
	if err != nil {
		return nil, err
	}
	built, err := scope.Instrumentation()
	if err != nil {
		return nil, err
	}
	wrapper, _, err := scope.Run()
	if d.isScript() && (len(wrapper) > 0 || (built.Folder != "" && !t.Build.Optional)) {
		problems.Add(t.key, "a script starts its own program, so Slipway cannot put %s there; give program instead", t.Name)
	}
	flags := map[string][]string{}
	if d.Build != nil {
		flags["build.flags"] = d.Build.Flags
		flags["build.command"] = compiler.Options(string(d.Build.Command))
	}
	for _, name := range append(flagVariables, "LDFLAGS") {
		flags["env."+name] = strings.Fields(d.Env[name])
	}
	for _, key := range slices.Sorted(maps.Keys(flags)) {
		refused, warned := built.CheckFlags(key, flags[key])
		problems, warnings = append(problems, refused...), append(warnings, warned...)
	}
	return warnings, cmp.Or(err, t.placed(problems).Err())
}

// fillTool puts the tool around the program.
func (p *plan) fillTool(variables definitions.Variables) error {
	scope, err := p.tool.scope(variables)
	if err != nil {
		return err
	}
	warnings, errCheck := p.tool.check(p.Description, scope)
	env, errEnv := scope.Env()
	programs, options, errRun := scope.Run()
	if len(programs) > 0 {
		p.spec.Wrapper = append(programs[:1], options...)
	}
	if len(p.found.Libraries) > 0 {
		// The program runs in cwd, where a relative search path would find the ordinary libraries.
		p.spec.Wrapper = append(instrument.WithLibraries(p.found.Libraries), p.spec.Wrapper...)
	}
	p.warnings = append(p.warnings, warnings...)
	for _, variable := range env {
		if _, given := p.Env[variable.Name]; given {
			p.warn("env.%s: %s sets this itself", variable.Name, p.tool.Name)
		}
	}
	p.spec.Env = append(p.spec.Env, env...)
	p.data, p.toolScope = variables.Data, scope
	return cmp.Or(errCheck, errEnv, errRun)
}

// makeData returns the command that makes a folder for data, with one in it for what is not to be fetched.
func makeData(data shell.Word) []shell.Word {
	return append(shell.Words("mkdir", "-p", "-m", "700"), data, data+"/"+rawFolder)
}
