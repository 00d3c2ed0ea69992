// Package description is what a user says about a launch: its keys and their checks, the launches that
// a project has saved, and the import of batch scripts. It contacts no host.
package description

import (
	"cmp"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
)

// Description says what to run, where and how.
//
// The order of its fields, and of those of Sync and Build, is part of the stored format:
// a repeated submission is compared with the first as JSON text.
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
	Profile   map[string]any    `json:"profile,omitzero" jsonschema:"tool names a profiler, and the other keys are its attributes. An empty table takes the best profiler on the host."`
	Debug     map[string]any    `json:"debug,omitzero" jsonschema:"tool names a debugger (gdb by default); mode is session (the default), server or unattended; ranks, such as 0,5-7, are those to debug. The other keys are the tool's attributes."`

	Imported *Source `json:"imported,omitempty" jsonschema:"The batch script that launch/import has made this launch of. A key that is still as imported takes effect as that script's directive."`

	Wrapper []string `json:"wrapper,omitempty" jsonschema:"A command and its arguments, put before the program in every rank, such as apptainer exec solver.sif. The arguments are never expanded."`

	Allocation *Allocation `json:"allocation,omitempty" jsonschema:"Instead of program: hold resources for launches with within, and run nothing."`
	Within     string      `json:"within,omitempty" jsonschema:"The id of an allocation to run in, without queueing. The job takes all of it, unless resources give a size."`

	WholeArray string `json:"wholeArray,omitempty" jsonschema:"Set by job/rerun: the indices of the array that array is a part of. The tasks then see that array's bounds, and leave the output of its other tasks alone."`

	BuiltBy string `json:"builtBy,omitempty" jsonschema:"With profile: the id of a job that has synced and built the same program. This one does neither, and takes that job's folder, profiler and build."`
}

// Request is a launch, and the folder that its relative paths start at.
type Request struct {
	Launch    Description `json:"launch,omitzero"`
	Directory string      `json:"directory,omitempty" jsonschema:"Stands in for the folder that Slipway was started in. For a saved launch, it is the project."`
}

// UnderLaunch moves the keys of a launch's own problems to where a Request has them. Other errors stay as they are.
func UnderLaunch(err error) error {
	problems := fault.ProblemsOf(err)
	if len(problems) == 0 || problems[0].File != "" || strings.HasPrefix(problems[0].Key, "launch.") {
		return err
	}
	return problems.Under("launch").Err()
}

// ManagerName returns the name of the launch's manager.
func (d *Description) ManagerName() string { return cmp.Or(d.Manager, resourcemgr.Local) }

// IsScript reports whether the launch runs a batch script of the user's, instead of a program.
func (d *Description) IsScript() bool { return d.Script != "" || d.ScriptText != "" }

// WrapperWords returns the launch's wrapper, or nil. Its command is a path, as program is.
func (d *Description) WrapperWords() []shell.Word {
	if len(d.Wrapper) == 0 {
		return nil
	}
	return append([]shell.Word{shell.Path(d.Wrapper[0])}, shell.Words(d.Wrapper[1:]...)...)
}

// RefusesLauncher reports whether the launch says that no launcher is to be used.
func (d *Description) RefusesLauncher() bool {
	return strings.EqualFold(d.Launcher, resourcemgr.NoLauncher)
}

// Prepares reports whether the launch has work to do on the host before it is submitted.
func (d *Description) Prepares() bool {
	return d.Sync != nil || d.Build != nil || d.Profile != nil || d.Debug != nil
}

// ParseArray reads the key array. It returns nil for a launch that has none.
func ParseArray(text string) (*definitions.Array, error) {
	if text == "" {
		return nil, nil
	}
	return definitions.ParseArray(text)
}
