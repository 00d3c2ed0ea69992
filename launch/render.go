package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// plan is one launch on its way to being a job script and a submit command.
type plan struct {
	*Description
	site resourcemgr.Site
	// launcher is nil if the program runs without one.
	scheduler, launcher *definitions.Definition
	// batch is the user's own script, and implied what its directives say.
	batch   *batchScript
	implied Description

	variables definitions.Variables
	spec      jobscript.Spec
	warnings  []string
}

// tools returns the launcher that a launch uses, and checks its attributes.
func (s *Service) tools(d *Description, site *resourcemgr.Site) (*definitions.Definition, error) {
	scheduler := site.Definition
	resources := d.Resources.Or(scheduler.Resources)
	scope, err := scheduler.Scope(definitions.Variables{Resources: resources}, site.Config.Attributes, d.Attributes)
	if err != nil {
		return nil, err
	}
	byDefault, err := scope.Launcher()
	if err != nil {
		return nil, err
	}
	// The default launcher's attributes are welcome even in a run of one rank.
	tools, name := []*definitions.Definition{scheduler}, cmp.Or(d.Launcher, site.Config.Launcher, byDefault, "mpiexec")
	var launcher *definitions.Definition
	if !strings.EqualFold(name, resourcemgr.NoLauncher) {
		if launcher, err = s.Catalog.LoadKind("launcher", name, definitions.Launcher); err != nil {
			return nil, err
		}
		tools = append(tools, launcher)
	}
	if ranks, _, _ := resources.Layout(); d.isScript() || (d.Launcher == "" && ranks == 1) {
		launcher = nil
	}
	return launcher, definitions.CheckAttributes(d.Attributes, tools...).Err()
}

func (s *Service) render(ctx context.Context, d *Description, site resourcemgr.Site) (*resourcemgr.Rendered, error) {
	launcher, err := s.tools(d, &site)
	if err = cmp.Or(err, d.checkSupported()); err != nil {
		return nil, err
	}
	p := &plan{Description: d, site: site, scheduler: site.Definition, launcher: launcher}
	if d.isScript() {
		if err := p.readScript(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.bind(); err != nil {
		return nil, err
	}
	scope, err := p.scope(p.scheduler, p.variables)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(p.applyRules(scope), p.fillScript(scope)); err != nil {
		return nil, err
	}
	command, err := p.command(scope)
	if err != nil {
		return nil, err
	}
	return p.rendered(command), nil
}

func (p *plan) scope(tool *definitions.Definition, variables definitions.Variables) (*definitions.Scope, error) {
	return tool.Scope(variables, p.site.Config.Attributes, p.Attributes)
}

// within returns a path of the user's as seen from a folder.
func within(folder shell.Word, written string) shell.Word {
	word := shell.Path(written)
	switch text := word.Text(); {
	case written == "" || written == ".":
		return folder
	case strings.HasPrefix(text, "/") || strings.HasPrefix(text, "${") || filepath.IsAbs(text):
		return word
	}
	return shell.Word(strings.TrimSuffix(string(folder), "/")) + "/" + word
}

func (p *plan) cwd() shell.Word {
	return within(shell.Word(p.site.Origin), cmp.Or(p.Cwd, p.implied.Cwd))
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
	v.Name, v.Program, v.JobScript = cmp.Or(p.Name, p.defaultName()), shell.Path(p.Program), v.Directory+"/"+jobscript.Name
	v.Hold, v.Interactive, v.IsScript = p.Hold, p.Interactive, p.isScript()
	v.Resources, v.Array = p.Resources.Or(p.scheduler.Resources), array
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

func (p *plan) fillScript(scope *definitions.Scope) error {
	parts, err := scope.Script()
	if err != nil {
		return err
	}
	spec := &p.spec
	spec.Folder, spec.Directory, spec.Inbox = p.variables.Folder, p.variables.Directory, p.site.Inbox
	spec.NativeID, spec.Node = parts.NativeID, parts.Node
	if p.variables.Array != nil {
		spec.Task = parts.Task
	}
	spec.Cwd, spec.Before, spec.RunIn = p.cwd(), parts.Before, parts.Cwd
	spec.Terminal, spec.Label, spec.Shell = p.Interactive, p.LabelOutput, p.site.Config.Shell
	spec.Program = []shell.Word{cmp.Or(parts.Program, p.variables.Program)}
	if p.batch != nil {
		spec.Interpreter, spec.Program = p.batch.interpreters(p.variables.Directory)
	}
	spec.Program = append(spec.Program, shell.Words(p.Args...)...)
	for _, code := range []string{string(p.site.Config.Setup), string(p.Setup)} {
		if strings.TrimSpace(code) != "" {
			spec.Setup = append(spec.Setup, code)
		}
	}
	for _, module := range p.Modules {
		spec.Setup = append(spec.Setup, "module load "+module)
	}
	if p.launcher != nil {
		if err := p.fillLauncher(parts); err != nil {
			return err
		}
	}
	if err := p.fillStreams(parts); err != nil {
		return err
	}
	p.fillEnvironment()
	return nil
}

func (p *plan) fillLauncher(parts definitions.ScriptParts) error {
	variables := p.variables
	if variables.Hostfile = parts.Hostfile; parts.Hostfile == "" && parts.Hosts != "" && p.launcher.Honours("hostfile") {
		variables.Hostfile, p.spec.Hosts = jobscript.Hostfile, parts.Hosts
	}
	if directory := variables.Directory.Text(); p.launcher.Run.RemoteShell && strings.ContainsAny(directory, " \t\n\"'\\`;&|<>()*?[]!#") {
		return fault.At("launcher", "%s cannot start ranks from %s, since it does not quote; give the manager a directory with a plain name", p.launcher.Name, directory)
	}
	scope, err := p.scope(p.launcher, variables)
	if err != nil {
		return err
	}
	p.spec.Launchers, p.spec.LauncherOptions, err = scope.Run()
	return cmp.Or(err, p.applyRules(scope))
}

// fillStreams takes each file from the launch, else from its script, else from the attributes.
func (p *plan) fillStreams(parts definitions.ScriptParts) error {
	if p.Interactive {
		return nil
	}
	if p.batch != nil {
		scope, err := p.scheduler.Scope(p.variables, p.site.Config.Attributes, p.implied.Attributes, p.Attributes)
		if err != nil {
			return err
		}
		if parts, err = scope.Script(); err != nil {
			return err
		}
	}
	spec := &p.spec
	spec.Stdin = shell.Path(cmp.Or(p.Stdin, p.implied.Stdin))
	spec.Stdout = shell.Path(cmp.Or(p.Stdout, p.implied.Stdout, parts.Stdout.Text()))
	spec.Stderr = shell.Path(cmp.Or(p.Stderr, p.implied.Stderr, parts.Stderr.Text()))
	if spec.Merge = p.MergeOutput || p.implied.MergeOutput || parts.Merge; parts.Merge && p.Stderr == "" {
		spec.Stderr = ""
	}
	for _, file := range []shell.Word{spec.Stdout, spec.Stderr} {
		name := file.Text()
		if p.variables.Array != nil && name != "" && name != "/dev/null" && !strings.HasSuffix(name, "/") && !namesTask(name, parts.Task) {
			spec.Append = true
			p.warn("all tasks append to %s; put ${SLIPWAY_TASK} in its name to give each its own", name)
		}
	}
	return nil
}

// namesTask reports whether a path reads a variable that differs between tasks.
func namesTask(path, schedulerTask string) (found bool) {
	_, _ = shell.Path(path).Expand(func(name string) string {
		found = found || name == "SLIPWAY_TASK" || strings.Contains(schedulerTask, name) || strings.HasSuffix(strings.ReplaceAll(name, "_", ""), "JOBID")
		return name
	})
	return found
}

func (p *plan) fillEnvironment() {
	spec := &p.spec
	if threads := p.variables.Resources.Threads; threads != nil {
		spec.Env = append(spec.Env, definitions.Variable{Name: "OMP_NUM_THREADS", Value: shell.Word(strconv.Itoa(*threads))})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		spec.Env = append(spec.Env, definitions.Variable{Name: name, Value: shell.Word(p.Env[name])})
	}
	// These paths are needed before setup runs, and PBS brings no variables along.
	seen := map[string]bool{"HOME": true}
	for _, word := range []shell.Word{spec.Cwd, spec.Stdin, spec.Stdout, spec.Stderr} {
		_, _ = word.Expand(func(name string) string {
			if value := p.site.Getenv(name); value != "" && !seen[name] && !strings.HasPrefix(name, "SLIPWAY_") {
				seen[name], spec.Fallbacks = true, append(spec.Fallbacks, definitions.Variable{Name: name, Value: shell.Word(value)})
			}
			return name
		})
	}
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

func (p *plan) rendered(command definitions.Invocation) *resourcemgr.Rendered {
	spec := &p.spec
	seconds, _ := p.Resources.Or(p.implied.Resources).Or(p.scheduler.Resources).Given()["walltime"].(int64)
	rendered := &resourcemgr.Rendered{
		Name: p.variables.Name, Files: map[string]string{jobscript.Name: spec.Render()}, Command: command,
		Cwd: spec.Cwd, Stdout: spec.Stdout, Stderr: spec.Stderr, Redirects: spec.Stdout != "" || spec.Stderr != "" || spec.Merge,
		Walltime: time.Duration(seconds) * time.Second, Hold: p.Hold || p.implied.Hold, Interactive: p.Interactive,
		Opaque: p.batch != nil || strings.EqualFold(p.Launcher, resourcemgr.NoLauncher), Warnings: p.warnings,
	}
	if p.batch != nil {
		rendered.Files[scriptName] = p.batch.text
	}
	if p.variables.Array != nil {
		rendered.Tasks = p.variables.Array.Indices
	}
	if p.launcher != nil {
		rendered.Ranks, _, _ = p.variables.Resources.Layout()
	}
	return rendered
}
