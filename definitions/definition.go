// Package definitions loads, inherits, validates, renders and parses the TOML
// files that describe schedulers, MPI launchers, profilers and debuggers. It
// runs nothing. docs/definitions.md is the manual of the language.
package definitions

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
	"slipway/definitions/internal/parser"
	"slipway/definitions/internal/template"
)

// Kind says what sort of tool a definition describes.
type Kind string

// The kinds of definition.
const (
	Scheduler Kind = "scheduler"
	Launcher  Kind = "launcher"
	Profiler  Kind = "profiler"
	Debugger  Kind = "debugger"
)

// Choices lists the kinds.
func (Kind) Choices() []string {
	return []string{string(Scheduler), string(Launcher), string(Profiler), string(Debugger)}
}

// Definition is one file laid over those that it extends. It is never changed
// once loaded. Every key is optional in a single file, since a parent may give it.
type Definition struct {
	Name   string `json:"-"`
	Source string `json:"-"`

	Kind        Kind     `json:"kind,omitempty" jsonschema:"What the file describes. A child inherits it."`
	Title       string   `json:"title,omitempty" jsonschema:"A name for lists and dialogs."`
	Description string   `json:"description,omitempty"`
	Extends     string   `json:"extends,omitempty" jsonschema:"The definition that this one changes."`
	Remove      []string `json:"remove,omitempty" jsonschema:"Dotted keys to drop from the parent, such as directives.account."`
	Files       []string `json:"files,omitempty" jsonschema:"Scripts beside the definition, copied to the folder .files on the host."`
	Needs       []string `json:"needs,omitempty" jsonschema:"Programs without which a scheduler's manager refuses to start."`

	Capabilities []Capability `json:"capabilities,omitempty" jsonschema:"What a launch may ask of a scheduler, besides what its commands do."`

	Attributes document.Table[Attribute]         `json:"attributes,omitzero" jsonschema:"The tool's own typed settings."`
	Rules      document.Table[Rule]              `json:"rules,omitzero" jsonschema:"Combinations of settings to refuse or warn of."`
	Values     document.Table[template.Template] `json:"values,omitzero" jsonschema:"Named templates, read by others as .values.NAME."`
	Tables     document.Table[template.Table]    `json:"tables,omitzero" jsonschema:"Named tables of text, for a parser's stateTable and for the functions lookup and rewrite."`
	Env        document.Table[template.Template] `json:"env,omitzero" jsonschema:"Variables to set in the job."`
	Run        Run                               `json:"run,omitzero" jsonschema:"The command that a launcher, profiler or debugger puts before the program."`

	Choice   Choice                        `json:"choice,omitzero" jsonschema:"When a profiler is chosen for a launch that names none. A definition of another name does not inherit it."`
	Variants Variants                      `json:"variants,omitzero" jsonschema:"How to choose among the installed builds of a profiler."`
	Build    Build                         `json:"build,omitzero" jsonschema:"How a program is built for a profiler or a debugger."`
	Generate document.Table[template.Argv] `json:"generate,omitzero" jsonschema:"A profiler's files that depend on the launch, as their lines. They join those in .files."`
	Missing  template.Template             `json:"missing,omitzero" jsonschema:"The likely cause if a job that completed left no data for the profiler."`
	Checker  Checker                       `json:"checker,omitzero" jsonschema:"For a profiler that looks for errors instead of measuring: how its reports are read."`
	Viewer   template.Template             `json:"viewer,omitzero" jsonschema:"For a profiler whose data Slipway cannot read: how to open it."`

	Relay           Relay                   `json:"relay,omitzero" jsonschema:"How Slipway itself drives a debugger, beside each rank."`
	Adapter         Adapter                 `json:"adapter,omitzero" jsonschema:"In place of a relay's gdb: a debugger within the program's processes, for the mode session."`
	Processes       document.Table[Process] `json:"processes,omitzero" jsonschema:"A debugger's commands for a client to start, in order."`
	RestartTogether template.Template       `json:"restartTogether,omitzero" jsonschema:"The condition under which all of those must be restarted if one is."`

	Launcher          template.Template `json:"launcher,omitzero" jsonschema:"The launcher for jobs of several ranks."`
	FallbackLaunchers []string          `json:"fallbackLaunchers,omitempty" jsonschema:"The launchers to try, in order, in a job whose default launcher mpiexec finds none that suits the program."`

	AvoidHome    bool                           `json:"avoidHome,omitempty" jsonschema:"Compute nodes cannot write to the home folder, so a new manager gets its directory in a work or scratch folder."`
	PollInterval document.Duration              `json:"pollInterval,omitempty" jsonschema:"How often the scheduler is asked about live jobs; 30s by default."`
	Grace        document.Duration              `json:"grace,omitempty" jsonschema:"How long a job may be unknown to the scheduler before it is lost; by default three polls, from 3s to 90s."`
	SelfRequeue  document.Pattern               `json:"selfRequeue,omitzero" jsonschema:"A command by which a job puts itself back in the queue. The end of a job whose script has it awaits the scheduler's word."`
	Forgotten    Forgotten                      `json:"forgotten,omitzero" jsonschema:"How to read the end of a job that the scheduler no longer knows."`
	Resources    Resources                      `json:"resources,omitzero" jsonschema:"Defaults for a launch's resources."`
	Script       Script                         `json:"script,omitzero" jsonschema:"How a job script looks, and what it finds when it runs."`
	BatchScript  ScriptSubmission               `json:"batchScript,omitzero" jsonschema:"How a user's own script is submitted and run."`
	Directives   document.Table[template.Group] `json:"directives,omitzero" jsonschema:"The words of each directive line."`
	Allocation   Allocation                     `json:"allocation,omitzero" jsonschema:"How a job can hold its nodes for other jobs."`
	Import       Import                         `json:"import,omitzero" jsonschema:"How directives turn back into a launch."`

	Commands document.Table[Command]       `json:"commands,omitzero" jsonschema:"The commands that Slipway runs on the host."`
	Shared   document.Table[Shared]        `json:"shared,omitzero" jsonschema:"Keys that several commands have in common."`
	Parsers  document.Table[parser.Parser] `json:"parsers,omitzero" jsonschema:"How the commands' output is read."`
	Failures document.Table[Failure]       `json:"failures,omitzero" jsonschema:"What the commands' error messages mean."`

	files map[string][]byte
	// filesSum is sumFiles, run once.
	filesSum func() string
	// reads holds every dotted name that a template reads.
	reads map[string]bool
	// detects is whether the definition's own file, not a parent, says how to recognise it.
	detects bool
	// ancestors names the definitions that it extends, nearest first.
	ancestors []string
	// mayLoseTag is whether its own jobs may lack the tag by which an inherited parser tells foreign ones.
	mayLoseTag bool
	// within is nil unless the scheduler holds allocations.
	within func() *Definition
}

// Run is the command that starts, or wraps, the program.
type Run struct {
	Program        template.Argv                  `json:"program,omitempty" jsonschema:"Names of the program. The one in the earliest folder of PATH runs."`
	Options        document.Table[template.Group] `json:"options,omitzero" jsonschema:"Its options, in order."`
	Scripts        []string                       `json:"scripts,omitempty" jsonschema:"Shell files beside a launcher's definition, which become part of the job script's runtime and may define its hooks."`
	RankVariables  []string                       `json:"rankVariables,omitempty" jsonschema:"The variables in which a launcher tells each process its rank. The first that is set counts. By default, those of the built-in mpiexec."`
	RemoteShell    bool                           `json:"remoteShell,omitempty" jsonschema:"The launcher starts ranks through a remote shell, and does not quote their arguments for it."`
	EvenForOneRank bool                           `json:"evenForOneRank,omitempty" jsonschema:"The job script runs on a service node, so a program of one rank needs the launcher too."`
}

// FileContents returns the definition's files by name.
func (d *Definition) FileContents() map[string][]byte { return d.files }

// FilesSum returns a short checksum of the definition's files.
func (d *Definition) FilesSum() string { return d.filesSum() }

// RunScripts returns the text of each file in run.scripts.
func (d *Definition) RunScripts() []string {
	var scripts []string
	for _, name := range d.Run.Scripts {
		scripts = append(scripts, string(d.files[name]))
	}
	return scripts
}

// Detects reports whether a host can be recognised as running this very
// scheduler. A variant of one cannot, unless it has a command of its own for that.
func (d *Definition) Detects() bool { return d.detects }

// Refines reports whether the definition extends another, at any remove.
func (d *Definition) Refines(other *Definition) bool {
	return d.Name != other.Name && slices.Contains(d.ancestors, other.Name)
}

// Schema returns the JSON Schema of a definition file.
func Schema() (*jsonschema.Schema, error) {
	written := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[document.Pattern](): new(document.Pattern).WrittenSchema(),
	}
	schema, err := document.SchemaWith(reflect.TypeFor[Definition](), written)
	if err != nil {
		return nil, err
	}
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", "Slipway definition"
	return schema, nil
}
