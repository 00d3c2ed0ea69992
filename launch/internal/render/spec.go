package render

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
)

// fillSpec says what the job script is to do, apart from its directives. scope is the scheduler's.
func (p *Plan) fillSpec(scope *definitions.Scope) error {
	parts, err := scope.Script()
	if err != nil {
		return err
	}
	d, spec := p.launch, &p.Spec
	spec.Folder = p.Variables.Folder
	spec.Directory = p.Variables.Directory
	spec.ManagerDirectory = p.site.Directory
	spec.Inbox = p.site.Inbox
	spec.NativeID = parts.NativeID
	spec.Node = parts.Node
	if p.Variables.Array != nil {
		spec.Task = parts.Task
	}

	spec.Shell = p.site.Config.Shell
	spec.Setup = d.SetupCode(&p.site)
	spec.Cwd = p.cwd()
	spec.Before = parts.Before
	if !d.Interactive && !p.asScript() {
		spec.Unset = parts.Unset
	}
	spec.RunIn = parts.Cwd
	spec.Terminal = d.Interactive
	spec.Label = d.LabelOutput
	spec.Within = p.isWithin()

	spec.Program = []shell.Word{cmp.Or(parts.Program, p.Variables.Program)}
	if p.batch != nil {
		if err := p.addScript(scope, parts.Interpreter); err != nil {
			return err
		}
	}
	if d.Allocation != nil {
		if err := p.addKeeper(scope); err != nil {
			return err
		}
	}
	spec.Interpreter = cmp.Or(spec.Interpreter, p.Variables.Sh)
	spec.Program = append(spec.Program, shell.Words(d.Args...)...)
	spec.UserWrapper = d.WrapperWords()

	if p.launcher != nil {
		if err := p.addLauncher(parts); err != nil {
			return err
		}
	}
	if !d.Interactive {
		if err := p.fillStreams(parts); err != nil {
			return err
		}
	}
	p.fillEnvironment()
	return nil
}

// fillStreams takes each stream's file from the launch, else from its script, else from the attributes.
func (p *Plan) fillStreams(parts definitions.ScriptParts) error {
	d, spec := p.launch, &p.Spec
	if p.batch != nil {
		// The script's directives may set attributes that name these files.
		scope, err := p.scheduler.Scope(p.Variables, p.site.Config.Attributes, p.implied.Attributes, d.Attributes)
		if err != nil {
			return err
		}
		parts, err = scope.Script()
		if err != nil {
			return err
		}
	}
	if p.asScript() {
		p.fillScriptStreams(parts.Append)
		return p.checkOutputs(parts.Task)
	}
	spec.Stdin = shell.Path(cmp.Or(d.Stdin, p.implied.Stdin))
	spec.Stdout = shell.Path(cmp.Or(d.Stdout, p.implied.Stdout, parts.Stdout.Text()))
	spec.Stderr = shell.Path(cmp.Or(d.Stderr, p.implied.Stderr, parts.Stderr.Text()))
	spec.Merge = d.MergeOutput || p.implied.MergeOutput || parts.Merge
	if parts.Merge && d.Stderr == "" {
		spec.Stderr = ""
	}
	if d.Stdout == "" && spec.Stdout != "" {
		spec.StdoutName = parts.StdoutName
	}
	if d.Stderr == "" && spec.Stderr != "" {
		spec.StderrName = parts.StderrName
	}
	spec.Append = parts.Append
	return p.checkOutputs(parts.Task)
}

func (p *Plan) checkOutputs(schedulerTask string) error {
	if err := p.checkOutput("stdout", p.Spec.Stdout, schedulerTask); err != nil {
		return err
	}
	return p.checkOutput("stderr", p.Spec.Stderr, schedulerTask)
}

var descriptorPath = regexp.MustCompile(`^/(dev/(std(in|out|err)|tty|fd/.*)|proc/self/.*)$`)

// checkOutput refuses a file that is no real one, and has the tasks of an array append to one that they share.
func (p *Plan) checkOutput(key string, file shell.Word, schedulerTask string) error {
	name := file.Text()
	if descriptorPath.MatchString(name) {
		return fault.At(key, "%s is no file that a job and Slipway both see; "+
			"leave this out to get the output from Slipway, or give mergeOutput", name)
	}
	isFile := name != "" && name != "/dev/null" && !strings.HasSuffix(name, "/")
	if p.Variables.Array == nil || !isFile || namesTask(file, schedulerTask) {
		return nil
	}
	p.Spec.Append = true
	// Another variable, such as the task's own job id, may well tell the tasks apart.
	// So may the scheduler's names, if the path turns out to be a folder.
	if len(shell.Variables(file, p.Spec.StdoutName, p.Spec.StderrName)) == 0 {
		p.warn("all tasks append to %s; put ${SLIPWAY_TASK} in its name to give each its own", name)
	}
	return nil
}

// namesTask reports whether a path reads a variable that differs between tasks.
// schedulerTask is the shell word with which the scheduler's definition gets a task's index.
func namesTask(file shell.Word, schedulerTask string) bool {
	isSeparator := func(c rune) bool { return !shell.IsVariableName("_" + string(c)) }
	taskVariables := append(strings.FieldsFunc(schedulerTask, isSeparator), "SLIPWAY_TASK")
	return slices.ContainsFunc(shell.Variables(file), func(name string) bool {
		return slices.Contains(taskVariables, name)
	})
}

func (p *Plan) fillEnvironment() {
	spec := &p.Spec
	threads := p.Variables.Resources.Threads
	if p.implied.Resources.Threads != nil {
		// The manager's default yields to the script.
		threads = p.launch.Resources.Threads
	}
	if threads != nil {
		spec.Env = append(spec.Env, definitions.Variable{Name: "OMP_NUM_THREADS", Value: shell.Word(strconv.Itoa(*threads))})
	}
	spec.Env = append(spec.Env, p.launch.Environment()...)
	spec.Fallbacks = description.Fallbacks(&p.site, spec.Cwd, spec.Stdin, spec.Stdout, spec.Stderr)
}
