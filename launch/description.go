package launch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
)

// Description says what to run, where and how.
type Description struct {
	Manager string `json:"manager,omitempty" jsonschema:"local by default."`
	Name    string `json:"name,omitempty" jsonschema:"Any text. The scheduler gets a form that it accepts."`

	Program    string   `json:"program,omitempty" jsonschema:"What to run. A bare name is looked for in PATH, and then in cwd."`
	Args       []string `json:"args,omitempty" jsonschema:"Never read as shell code, and never expanded."`
	Script     string   `json:"script,omitempty" jsonschema:"Instead of program: a batch script on the host. Its own directives and interpreter hold."`
	ScriptText string   `json:"scriptText,omitempty" jsonschema:"Instead of program: the text of a batch script."`

	Cwd     string            `json:"cwd,omitempty" jsonschema:"By default the folder that Slipway was started in, or the home folder over SSH."`
	Env     map[string]string `json:"env,omitempty" jsonschema:"Never expanded. These win over what setup and modules set."`
	Modules []string          `json:"modules,omitempty" jsonschema:"Environment modules to load, after setup."`
	Setup   document.Lines    `json:"setup,omitempty" jsonschema:"Shell lines to run first. The job fails if the last one does."`

	Stdin       string `json:"stdin,omitempty" jsonschema:"A file to read."`
	Stdout      string `json:"stdout,omitempty" jsonschema:"A file to write. By default one in the job's folder."`
	Stderr      string `json:"stderr,omitempty" jsonschema:"A file to write. By default one in the job's folder."`
	MergeOutput bool   `json:"mergeOutput,omitempty" jsonschema:"Unless stderr is given, standard error goes where standard output goes."`

	Resources  definitions.Resources `json:"resources,omitzero"`
	Attributes map[string]any        `json:"attributes,omitempty" jsonschema:"Settings of the manager's definition and of the launcher."`
	Launcher   string                `json:"launcher,omitempty" jsonschema:"An MPI launcher definition, or none. With several ranks the manager's default applies."`

	Array       string                   `json:"array,omitempty" jsonschema:"Task indices such as 1-100%10 or 1,5-9:2. Each task finds its own in SLIPWAY_TASK."`
	After       []resourcemgr.Dependency `json:"after,omitempty" jsonschema:"Jobs that must end first."`
	Hold        bool                     `json:"hold,omitempty" jsonschema:"Submit the job held."`
	Interactive bool                     `json:"interactive,omitempty" jsonschema:"Give the job a terminal, for job/input. It ends when this Slipway does."`
	LabelOutput bool                     `json:"labelOutput,omitempty" jsonschema:"Unbuffered output, with [RANK] before each line."`

	Sync      *Sync             `json:"sync,omitempty" jsonschema:"Copy a local folder's changed files to cwd first."`
	SourceMap map[string]string `json:"sourceMap,omitempty" jsonschema:"Further source folders on the host, and their local paths, for the compiler's messages, profiles and debugging."`
	Build     *Build            `json:"build,omitempty" jsonschema:"Then build on the login node. If that fails, so does the job, and nothing is queued."`
	Profile   map[string]any    `json:"profile,omitempty" jsonschema:"tool names a profiler, and the other keys are its attributes."`
	Debug     map[string]any    `json:"debug,omitzero" jsonschema:"tool names a debugger (gdb by default); mode is session (the default), server or unattended; ranks, such as 0,5-7, are those to debug. The other keys are the tool's attributes."`
}

// Module systems evaluate their own output, names included.
var moduleName = regexp.MustCompile(`^[\w/][\w.+:@=/-]*$`)

// Check reports the mistakes that need no manager to be seen.
func (d *Description) Check() fault.Problems {
	problems := slices.Concat(d.checkText(), d.checkCombinations(), d.Resources.Check().Under("resources"))
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		if !shell.IsVariableName(name) {
			problems.Add("env."+name, "a variable's name may hold only letters, digits and _, and cannot start with a digit")
		} else if strings.HasPrefix(name, "slipway_") {
			problems.Add("env."+name, "names that start with slipway_ belong to the job script")
		} else if name == "PWD" {
			problems.Add("env.PWD", "is the folder that the program runs in; give cwd instead")
		}
	}
	for i, name := range d.Modules {
		if !moduleName.MatchString(name) {
			problems.Add(fmt.Sprintf("modules[%d]", i), "%.60q is not the name of one module, such as gcc/12; shell code goes in setup", name)
		}
	}
	if d.Build != nil {
		problems = append(problems, d.Build.check().Under("build")...)
	}
	if _, err := d.array(); err != nil {
		problems.Add("array", "%v", err)
	}
	return problems
}

func (d *Description) array() (*definitions.Array, error) {
	if d.Array == "" {
		return nil, nil
	}
	return definitions.ParseArray(d.Array)
}

func (d *Description) checkText() (problems fault.Problems) {
	const message = "cannot hold a NUL character"
	document.Walk(d, func(key string, value any) {
		switch text := value.(type) {
		case *string:
			if strings.Contains(*text, "\x00") {
				problems.Add(key, message)
			}
		case *document.Lines:
			if strings.Contains(string(*text), "\x00") {
				problems.Add(key, message)
			}
		}
	})
	for name, value := range d.Env {
		if strings.Contains(value, "\x00") {
			problems.Add("env."+name, message)
		}
	}
	return problems
}

func (d *Description) isScript() bool { return d.Script != "" || d.ScriptText != "" }

func (d *Description) checkCombinations() (problems fault.Problems) {
	for _, rule := range []struct {
		broken       bool
		key, message string
	}{
		{d.Program == "" && !d.isScript() && !d.onlyBuilds(), "program", "is required, or else script, scriptText or build.only"},
		{d.Program != "" && d.isScript(), "program", "cannot be given together with script or scriptText"},
		{d.Script != "" && d.ScriptText != "", "script", "cannot be given together with scriptText"},
		{d.isScript() && d.Launcher != "" && !strings.EqualFold(d.Launcher, resourcemgr.NoLauncher), "launcher", "a script starts its own ranks; give program instead"},
		{d.isScript() && d.LabelOutput, "labelOutput", "a script starts its own ranks, so Slipway cannot tag their lines; give program instead"},
		{d.Profile != nil && d.Debug != nil, "debug", "cannot be given together with profile"},
		{d.Interactive && d.Array != "", "array", "an interactive job has one terminal, and cannot be an array"},
		{d.Interactive && d.Hold, "hold", "an interactive job cannot be submitted held"},
		{d.Interactive && d.Stdin+d.Stdout+d.Stderr != "", "interactive", "the streams go to the terminal, so stdin, stdout and stderr cannot be given"},
		{d.Stdin != "" && d.Stdin != "/dev/null" && (d.Stdin == d.Stdout || d.Stdin == d.Stderr), "stdin", "is also an output, which would erase it"},
	} {
		if rule.broken {
			problems.Add(rule.key, "%s", rule.message)
		}
	}
	return problems
}
