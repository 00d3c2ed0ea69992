package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/instrument"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// Step is one command, for a client to run.
type Step struct {
	Role  string            `json:"role" jsonschema:"In build: prepare or build. In processes: program or debugger."`
	Rank  *int              `json:"rank,omitempty" jsonschema:"The rank that it starts or attaches to, if it is about one alone."`
	Host  string            `json:"host,omitempty" jsonschema:"Where it runs: the manager's host, or a node. By default on this machine."`
	Via   string            `json:"via,omitempty" jsonschema:"For a node: the manager's host, from which it is reached."`
	Argv  []string          `json:"argv"`
	Env   map[string]string `json:"env" jsonschema:"Variables to add to the host's."`
	Cwd   string            `json:"cwd"`
	Input string            `json:"input,omitempty" jsonschema:"Text for its standard input. A debugger goes on to read from the user."`
}

// Compiler is the start and the end of the commands of one language.
type Compiler struct {
	Compile []string `json:"compile" jsonschema:"Compiles a source; ... stands for the build's own arguments, and CC, CXX or FC for its own compiler."`
	Link    []string `json:"link" jsonschema:"Links objects, likewise."`
}

// Resolved is a launch as commands.
type Resolved struct {
	Setup           string              `json:"setup,omitempty" jsonschema:"Shell lines that every step on the cluster needs first: setup and modules."`
	Build           []Step              `json:"build" jsonschema:"What to run first, each to its end."`
	Compilers       map[string]Compiler `json:"compilers,omitempty" jsonschema:"By c, cxx and fortran: what the build's compilers are turned into."`
	Processes       []Step              `json:"processes" jsonschema:"What to start, in order."`
	RestartTogether bool                `json:"restartTogether" jsonschema:"If one of the processes is restarted, all must be."`
	Data            string              `json:"data,omitempty" jsonschema:"The folder that then holds the profile."`
	Warnings        []string            `json:"warnings"`
}

// resolver turns words into text as far as the host's variables are known.
type resolver struct {
	Resolved
	getenv func(string) string
	// host is the manager's.
	host string
}

func newResolver(d *Description, site *resourcemgr.Site, warnings []string) *resolver {
	resolved := Resolved{Build: []Step{}, Processes: []Step{}, Setup: strings.Join(d.setupCode(site), "\n"), Warnings: append([]string{}, warnings...)}
	return &resolver{Resolved: resolved, getenv: d.getenv(site), host: site.Config.Host}
}

func (r *resolver) text(word shell.Word) string {
	text, _ := word.Expand(func(name string) string {
		value := r.getenv(name)
		if warning := "${" + name + "} is set only in a job, or not at all"; value == "" && !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
		return cmp.Or(value, "${"+name+"}")
	})
	return text
}

func (r *resolver) texts(words ...[]shell.Word) (texts []string) {
	for _, word := range slices.Concat(words...) {
		texts = append(texts, r.text(word))
	}
	return texts
}

func (r *resolver) step(role string, cwd shell.Word, env []definitions.Variable, argv ...[]shell.Word) Step {
	step := Step{Role: role, Host: r.host, Argv: r.texts(argv...), Env: map[string]string{}, Cwd: r.text(cwd)}
	for _, variable := range env {
		step.Env[variable.Name] = r.text(variable.Value)
	}
	return step
}

// Resolve returns the commands that build and run a launch, or that debug a target. It runs none of them,
// and asks the host only for its variables, the tool's variants and version, and earlier builds.
func (s *Service) Resolve(ctx context.Context, request *Request, target Target) (Resolved, error) {
	if target != (Target{}) {
		return s.resolveTarget(ctx, request, target)
	}
	d := &request.Launch
	site, err := s.draftUndriven(ctx, request)
	if err == nil && (d.isScript() || d.Array != "") {
		err = fault.New(fault.Unsupported, "a script or an array needs its scheduler, so it has no commands of its own; see job/preview")
	}
	if err != nil {
		return Resolved{}, err
	}
	u := &setup{Service: s, Description: d, site: &site, onlyLooks: true}
	if u.tool, err = s.tool(d); err != nil {
		return Resolved{}, err
	}
	if u.tool.debugs() && !u.tool.usesLauncher() {
		// Its variables and warnings would only mislead.
		d.Launcher = resourcemgr.NoLauncher
	}
	leave, err := u.visit(ctx)
	if err != nil {
		return Resolved{}, err
	}
	defer leave()
	b, err := u.decide(ctx)
	if err != nil {
		return Resolved{}, err
	}
	r := newResolver(d, u.site, u.warnings)
	if d.Sync != nil {
		r.Warnings = append(r.Warnings, "sync: the sources are not copied by these steps")
	}
	if b.Build != nil {
		r.addBuild(d, u.site, b)
	}
	err = r.addRun(ctx, u)
	return r.Resolved, err
}

// visit contacts the host. A local manager whose scheduler is not installed can do without.
func (u *setup) visit(ctx context.Context) (leave func(), err error) {
	w, leave, err := u.RM.Hosts.Visit(ctx, u.site.Config.Name, u.site.Origin)
	if err != nil {
		if u.site.Config.Host == "" {
			err = nil
		}
		return func() {}, err
	}
	u.site, u.host = &w.Site, w
	if u.cwd, err = u.hostCwd(u.site, "launch.cwd"); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

func (r *resolver) addBuild(d *Description, site *resourcemgr.Site, b building) {
	cwd, env, command := within(site.Home, d.Cwd), d.environment(), b.argv(site, shell.Path(cmp.Or(site.Config.Shell, "bash")))
	if b.recipe == nil {
		r.Build = append(r.Build, r.step("build", cwd, env, command))
		return
	}
	mirror := r.step("prepare", cwd, nil, shell.Words("sh", "-s"))
	mirror.Input = b.recipe.Script()
	r.Build, cwd = append(r.Build, mirror), cwd+shell.Word("/"+b.recipe.Folder)
	for _, words := range b.recipe.Before {
		r.Build = append(r.Build, r.step("build", cwd, env, words))
	}
	r.Build = append(r.Build, r.step("build", cwd, env, instrument.Enter(command...)))
	r.Compilers = map[string]Compiler{}
	for language, variable := range map[string]string{"c": "CC", "cxx": "CXX", "fortran": "FC"} {
		start, own := b.recipe.Compilers[language], shell.Words("...")
		if len(start) == 0 {
			start = shell.Words(variable)
		}
		r.Compilers[language] = Compiler{Compile: r.texts(start, shell.Words("-c"), own, b.recipe.Compile), Link: r.texts(start, b.recipe.Link, own)}
	}
}

func (r *resolver) addRun(ctx context.Context, u *setup) (err error) {
	site := *u.site
	if site.Findings, err = json.Marshal(u.found); err != nil {
		return err
	}
	var variables definitions.Variables
	p, err := u.plan(ctx, u.Description, site, func(d *Description, site *resourcemgr.Site, variant string) definitions.Variables {
		if variables = u.toolVariables(d, site, variant); u.tool.debugs() {
			variables.Subject = u.subject("program")
			return variables
		}
		variables.Data = variables.Cwd + shell.Word("/profile-"+u.tool.Name+"-"+strings.ToLower(rand.Text()[:6]))
		if variables.Files = variables.Data + "/" + rawFolder; variables.Launcher == "" {
			variables.Rank = "0"
		}
		return variables
	})
	if err != nil {
		return underLaunch(err)
	}
	if r.Warnings = append(r.Warnings, p.warnings...); u.onlyBuilds() {
		return nil
	}
	spec := &p.spec
	for _, words := range spec.Before {
		r.Build = append(r.Build, r.step("prepare", spec.Cwd, nil, words))
	}
	if u.tool.debugs() {
		return r.addDebugged(ctx, u, p, variables)
	}
	if u.tool != nil {
		if err := r.addFiles(u.tool, variables); err != nil {
			return err
		}
	}
	r.Processes = append(r.Processes, r.step("program", cmp.Or(spec.RunIn, spec.Cwd), spec.Env, launcherOf(spec), knowingRank(spec, spec.Wrapper), spec.Program))
	return nil
}

func launcherOf(spec *jobscript.Spec) []shell.Word {
	return slices.Concat(spec.Launchers[:min(1, len(spec.Launchers))], spec.LauncherOptions)
}

func (r *resolver) addFiles(t *tool, variables definitions.Variables) error {
	r.Data = r.text(variables.Data)
	r.Build = append(r.Build, r.step("prepare", variables.Cwd, nil, makeData(variables.Data)))
	scope, err := t.scope(variables)
	if err != nil {
		return err
	}
	files, err := scope.Files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		write := r.step("prepare", variables.Files, nil, shell.Words("sh", "-c", `cat >"$0"`, name))
		write.Input = files[name]
		r.Build = append(r.Build, write)
	}
	return err
}

// knowingRank has a shell fill in the rank, if a wrapper needs that.
func knowingRank(spec *jobscript.Spec, wrapper []shell.Word) []shell.Word {
	if !slices.Contains(shell.Variables(wrapper...), shell.Variables(jobscript.Rank)[0]) {
		return wrapper
	}
	return shell.Words("sh", "-c", shell.DefineNewline+" SLIPWAY_RANK="+spec.RankCode()+"; exec "+shell.Line(wrapper)+` "$@"`, "sh")
}
