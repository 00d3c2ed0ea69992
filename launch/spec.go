package launch

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/jobscript"
)

// fillScript says what the job script is to do, apart from its directives.
func (p *plan) fillScript(scope *definitions.Scope) error {
	parts, err := scope.Script()
	if err != nil {
		return err
	}
	spec := &p.spec
	spec.Folder, spec.Directory = p.variables.Folder, p.variables.Directory
	spec.ManagerDirectory, spec.Inbox = p.site.Directory, p.site.Inbox
	spec.NativeID, spec.Node = parts.NativeID, parts.Node
	if p.variables.Array != nil {
		spec.Task = parts.Task
	}
	spec.Cwd, spec.Before, spec.RunIn = p.cwd(), parts.Before, parts.Cwd
	spec.Terminal, spec.Label, spec.Shell = p.Interactive, p.LabelOutput, p.site.Config.Shell
	spec.Program = []shell.Word{cmp.Or(parts.Program, p.variables.Program)}
	if p.batch != nil {
		spec.Interpreter, spec.Program = p.batch.interpreters(p.variables.Directory, parts.Interpreter.Text())
	}
	spec.Interpreter = cmp.Or(spec.Interpreter, p.variables.Sh)
	spec.Program = append(spec.Program, shell.Words(p.Args...)...)
	spec.Setup = p.setupCode(&p.site)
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

// setupCode returns the pieces of code for the manager's shell.
func (d *Description) setupCode(site *resourcemgr.Site) (pieces []string) {
	for _, code := range []string{string(site.Config.Setup), string(d.Setup)} {
		if strings.TrimSpace(code) != "" {
			pieces = append(pieces, code)
		}
	}
	for _, module := range d.Modules {
		pieces = append(pieces, "module load "+module)
	}
	return pieces
}

func (d *Description) environment() (variables []definitions.Variable) {
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		variables = append(variables, definitions.Variable{Name: name, Value: shell.Word(d.Env[name])})
	}
	return variables
}

func (p *plan) fillLauncher(parts definitions.ScriptParts) error {
	variables := p.variables
	names := p.scheduler.Script.HostfileVariables
	if variables.Hostfile = parts.Hostfile; parts.Hostfile == "" && parts.Hosts != "" && (p.launcher.Honours("hostfile") || len(names) > 0) {
		variables.Hostfile, p.spec.Hosts = jobscript.Hostfile, parts.Hosts
	}
	for _, name := range names {
		p.spec.LauncherFallbacks = append(p.spec.LauncherFallbacks, definitions.Variable{Name: name, Value: variables.Hostfile})
	}
	if directory := variables.Directory.Text(); p.launcher.Run.RemoteShell && strings.ContainsAny(directory, " \t\n\"'\\`;&|<>()*?[]!#") {
		return fault.At("launcher", "%s cannot start ranks from %s, since it does not quote; give the manager a directory with a plain name", p.launcher.Name, directory)
	}
	scope, err := p.scope(p.launcher, variables)
	if err != nil {
		return err
	}
	p.spec.Ranks, _, _ = variables.Resources.Layout()
	p.spec.RankVariables = p.launcher.Run.RankVariables
	p.spec.LauncherScripts = p.launcher.RunScripts()
	p.spec.Launchers, p.spec.LauncherOptions, err = scope.Run()
	return cmp.Or(err, p.applyRules(scope))
}

var descriptorPath = regexp.MustCompile(`^/(dev/(std(in|out|err)|tty|fd/.*)|proc/self/.*)$`)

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
	spec.Append = parts.Append
	for i, file := range []shell.Word{spec.Stdout, spec.Stderr} {
		name := file.Text()
		if descriptorPath.MatchString(name) {
			return fault.At([]string{"stdout", "stderr"}[i], "%s is no file that a job and Slipway both see; leave this out to get the output from Slipway, or give mergeOutput", name)
		}
		if p.variables.Array != nil && name != "" && name != "/dev/null" && !strings.HasSuffix(name, "/") && !namesTask(file, parts.Task) {
			// Another variable, such as the task's own job id, may well tell them apart.
			if spec.Append = true; len(shell.Variables(file)) == 0 {
				p.warn("all tasks append to %s; put ${SLIPWAY_TASK} in its name to give each its own", name)
			}
		}
	}
	return nil
}

// namesTask reports whether a path reads a variable that differs between tasks.
func namesTask(file shell.Word, schedulerTask string) bool {
	return slices.ContainsFunc(shell.Variables(file), func(name string) bool {
		return name == "SLIPWAY_TASK" || slices.Contains(strings.FieldsFunc(schedulerTask, func(c rune) bool { return !shell.IsVariableName("_" + string(c)) }), name)
	})
}

func (p *plan) fillEnvironment() {
	spec := &p.spec
	if threads := p.variables.Resources.Threads; threads != nil {
		spec.Env = append(spec.Env, definitions.Variable{Name: "OMP_NUM_THREADS", Value: shell.Word(strconv.Itoa(*threads))})
	}
	spec.Env = append(spec.Env, p.environment()...)
	spec.Fallbacks = fallbacks(&p.site, spec.Cwd, spec.Stdin, spec.Stdout, spec.Stderr)
}

// fallbacks returns the variables of paths that are needed before setup runs, since PBS brings none along.
func fallbacks(site *resourcemgr.Site, paths ...shell.Word) (variables []definitions.Variable) {
	for _, name := range shell.Variables(paths...) {
		if value := site.Getenv(name); value != "" && name != "HOME" && !strings.HasPrefix(name, "SLIPWAY_") {
			variables = append(variables, definitions.Variable{Name: name, Value: shell.Word(value)})
		}
	}
	return variables
}
