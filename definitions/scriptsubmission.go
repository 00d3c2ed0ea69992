package definitions

import (
	"slices"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// ScriptSubmission describes how a user's own batch script goes to the scheduler, which then reads its directives and
// opens its output.
type ScriptSubmission struct {
	Submit     template.Argv     `json:"submit,omitempty" jsonschema:"The command that takes a user's script, in place of commands.submit.argv."`
	Unset      []string          `json:"unset,omitempty" jsonschema:"Variables to hide from that command, in place of commands.submit.unset."`
	InJob      string            `json:"inJob,omitempty" jsonschema:"A variable that is set when Slipway itself runs in a job."`
	UnsetInJob []string          `json:"unsetInJob,omitempty" jsonschema:"Further variables to hide in that case."`
	Sibling    template.Template `json:"sibling,omitzero" jsonschema:"The name under which the command is given its file, in the folder of the user's script. The file is there only while the command runs."`

	Ignore    document.Pattern               `json:"ignore,omitzero" jsonschema:"Options to take out of a script, since the command would wait or print no id."`
	Separator document.Pattern               `json:"separator,omitzero" jsonschema:"The option that starts another component of a heterogeneous job."`
	Conflicts document.Table[OptionConflict] `json:"conflicts,omitzero" jsonschema:"Groups of options that say the same thing."`
	Implied   document.Table[ImpliedOption]  `json:"implied,omitzero" jsonschema:"Options that the scheduler takes from elsewhere than its own directives."`

	Interpreter template.Argv     `json:"interpreter,omitempty" jsonschema:"The command that runs the script, whatever its first line says."`
	Shell       template.Template `json:"shell,omitzero" jsonschema:"The shell for a script without a #! line; by default the manager's."`
	OwnCopy     string            `json:"ownCopy,omitempty" jsonschema:"The end of $0, if each run of a job gets a copy of the script that its user owns."`
	PIDVariable string            `json:"pidVariable,omitempty" jsonschema:"A variable in which the scheduler gives the pid of the script."`
	Spooled     template.Template `json:"spooled,omitzero" jsonschema:"The condition under which the scheduler holds the output back until the job has ended."`
	Log         template.Code     `json:"log,omitzero" jsonschema:"A shell word that gives the file in which the scheduler says why it ended the job; by default that of standard error."`
	LogID       template.Code     `json:"logId,omitzero" jsonschema:"A shell word that gives the id by which the scheduler names the job in that file."`
	Before      template.Argv     `json:"before,omitempty" jsonschema:"A command that runs first in the job. If it fails, the job exits unstarted."`
	After       template.Argv     `json:"after,omitempty" jsonschema:"A command that runs when the script has ended, with its status as a further argument."`
}

// OptionConflict is a group of options of which a job should get one source's only.
type OptionConflict struct {
	Options      document.Pattern `json:"options,omitzero" jsonschema:"Matches an option's words, unquoted and joined by one space."`
	Cut          document.Pattern `json:"cut,omitzero" jsonschema:"Where this matches in a word of the script's option, only that text is taken out."`
	OnlyDefaults bool             `json:"onlyDefaults,omitempty" jsonschema:"The manager's defaults yield to the script's options of this group, but the launch's join them."`
}

// ImpliedOption is an option that stands in a variable, or in a line that is no directive of the scheduler's own.
type ImpliedOption struct {
	Variable string           `json:"variable,omitempty" jsonschema:"A variable of the submit command."`
	Line     document.Pattern `json:"line,omitzero" jsonschema:"Instead of variable: matches a line of the script."`
	Unless   document.Pattern `json:"unless,omitzero" jsonschema:"Matches an option, written or implied by an entry above, under which the scheduler does not read this one."`
	Option   string           `json:"option,omitempty" jsonschema:"The option, with $1 for the variable's value or the pattern's first group."`
}

// TakesScripts reports whether the scheduler can be given a user's script with its own directives.
func (d *Definition) TakesScripts() bool { return len(d.BatchScript.Submit) > 0 }

// dropStaleScriptSubmit keeps scripts from going round a submit command that a file has replaced, as for a site's wrapper.
func (d *Definition) dropStaleScriptSubmit(own *Definition) {
	submit := own.Commands.Get(Submit)
	if submit != nil && len(submit.Argv) > 0 && !own.TakesScripts() {
		d.BatchScript.Submit = nil
	}
}

func (d *Definition) checkScriptSubmission() (problems fault.Problems) {
	if name := d.BatchScript.PIDVariable; name != "" && !shell.IsVariableName(name) {
		problems.Add("batchScript.pidVariable", "is not the name of a variable")
	}
	for name, conflict := range d.BatchScript.Conflicts.All() {
		if conflict.Options.Regexp == nil {
			problems.Add("batchScript.conflicts."+name, "needs a pattern in options")
		}
	}
	for name, implied := range d.BatchScript.Implied.All() {
		if implied.Option == "" || (implied.Variable == "") == (implied.Line.Regexp == nil) {
			problems.Add("batchScript.implied."+name, "needs option, and either variable or line")
		}
	}
	return problems
}

// ScriptSubmissionParts is the rendered batchScript section of a scheduler.
type ScriptSubmissionParts struct {
	Interpreter, Before, After []shell.Word
	Shell, Sibling             shell.Word
	Spooled                    bool
	// These two are shell code.
	Log, LogID string
}

// BatchScript renders the batchScript section, apart from its command.
func (s *Scope) BatchScript() (ScriptSubmissionParts, error) {
	section, r := &s.definition.BatchScript, renderer{data: s.data}
	parts := ScriptSubmissionParts{
		Interpreter: r.argv(section.Interpreter),
		Before:      r.argv(section.Before),
		After:       r.argv(section.After),
		Shell:       r.word(&section.Shell),
		Sibling:     r.word(&section.Sibling),
		Spooled:     r.holds(&section.Spooled),
		Log:         r.code(&section.Log),
		LogID:       r.code(&section.LogID),
	}
	return parts, s.blame("batchScript", r.err)
}

// ScriptCommand renders the command that submits a user's script. getenv reads the host's variables.
func (s *Scope) ScriptCommand(getenv func(string) string) (Invocation, error) {
	section := &s.definition.BatchScript
	invocation, err := s.Command(Submit)
	if err != nil {
		return invocation, err
	}
	invocation.Unset = section.Unset
	if section.InJob != "" && getenv(section.InJob) != "" {
		invocation.Unset = slices.Concat(section.Unset, section.UnsetInJob)
	}
	invocation.Argv, err = section.Submit.Render(s.data)
	if err == nil && len(invocation.Argv) == 0 {
		return invocation, fault.New(fault.Unsupported, "%s cannot submit a script with these settings", s.definition.Name)
	}
	return invocation, s.blame("batchScript.submit", err)
}
