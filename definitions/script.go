package definitions

import (
	"cmp"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Script describes a scheduler's job script.
type Script struct {
	Prefix             string                        `json:"prefix,omitempty" jsonschema:"What starts a directive line."`
	DirectivesAnywhere bool                          `json:"directivesAnywhere,omitempty" jsonschema:"The scheduler also reads directives that follow a command."`
	LoosePrefix        document.Pattern              `json:"loosePrefix,omitzero" jsonschema:"Matches the start of other lines that the scheduler takes for directives, up to their options."`
	Continues          bool                          `json:"continues,omitempty" jsonschema:"A directive that ends in a backslash goes on in the next line."`
	ReadsPast          document.Pattern              `json:"readsPast,omitzero" jsonschema:"Matches the commands that do not end the directives."`
	NativeID           template.Code                 `json:"nativeId,omitzero" jsonschema:"A shell word that gives, inside the job, the id that submit printed."`
	Task               template.Code                 `json:"task,omitzero" jsonschema:"A shell word that gives the index of an array's task."`
	Node               template.Code                 `json:"node,omitzero" jsonschema:"A shell word that gives the scheduler's name for this node, where that is not the host name."`
	Hosts              template.Code                 `json:"hosts,omitzero" jsonschema:"Shell code that prints the job's hosts, one line for each slot."`
	Hostfile           template.Template             `json:"hostfile,omitzero" jsonschema:"The scheduler's own host file, if launchers should get that one."`
	HostfileVariables  []string                      `json:"hostfileVariables,omitempty" jsonschema:"Variables that name the host file, for an MPI that is not told of it otherwise."`
	Before             document.Table[template.Argv] `json:"before,omitzero" jsonschema:"Commands that run in the launch's folder before the program."`
	Cwd                template.Template             `json:"cwd,omitzero" jsonschema:"Where the program runs, instead of the launch's folder."`
	Program            template.Template             `json:"program,omitzero" jsonschema:"The program to run, instead of the launch's."`
	Interpreter        template.Template             `json:"interpreter,omitzero" jsonschema:"The shell that runs a user's own script, instead of the one on its first line."`
	Stdout             template.Template             `json:"stdout,omitzero" jsonschema:"The file for standard output, if the launch names none."`
	Stderr             template.Template             `json:"stderr,omitzero" jsonschema:"The file for standard error, if the launch names none."`
	StdoutName         template.Template             `json:"stdoutName,omitzero" jsonschema:"The name of the file in stdout, if that is a folder."`
	StderrName         template.Template             `json:"stderrName,omitzero" jsonschema:"The name of the file in stderr, if that is a folder."`
	Merge              template.Template             `json:"merge,omitzero" jsonschema:"The condition under which standard error goes where standard output goes."`
	Append             template.Template             `json:"append,omitzero" jsonschema:"The condition under which output is added to its files, instead of replacing them."`
	Unset              []template.Template           `json:"unset,omitempty" jsonschema:"Variables that the job has only because of commands.submit, and that the program should not get."`
	StopSignal         string                        `json:"stopSignal,omitempty" jsonschema:"The signal by which the scheduler begins to end a job, where that is not TERM."`
	Forward            document.Pattern              `json:"forward,omitzero" jsonschema:"A directive that has the scheduler signal the job script alone, which must then pass signals on."`
}

// ScriptParts is the rendered script section of a scheduler.
type ScriptParts struct {
	// These four are shell code.
	NativeID, Task, Node, Hosts string
	Hostfile, Cwd, Program      shell.Word
	Interpreter, Stdout, Stderr shell.Word
	StdoutName, StderrName      shell.Word
	Merge, Append               bool
	Before                      [][]shell.Word
	Unset                       []shell.Word
}

// Script renders the script section.
func (s *Scope) Script() (parts ScriptParts, err error) {
	script := &s.definition.Script
	for target, code := range map[*string]*template.Code{
		&parts.NativeID: &script.NativeID, &parts.Task: &script.Task, &parts.Node: &script.Node,
		&parts.Hosts: &script.Hosts,
	} {
		if *target, err = code.Render(s.data); err != nil {
			return parts, s.blame("script", err)
		}
	}
	for target, word := range map[*shell.Word]*template.Template{
		&parts.Hostfile: &script.Hostfile, &parts.Cwd: &script.Cwd, &parts.Program: &script.Program,
		&parts.Interpreter: &script.Interpreter, &parts.Stdout: &script.Stdout, &parts.Stderr: &script.Stderr,
		&parts.StdoutName: &script.StdoutName, &parts.StderrName: &script.StderrName,
	} {
		if *target, err = word.Word(s.data); err != nil {
			return parts, s.blame("script", err)
		}
	}
	if parts.Merge, err = script.Merge.Holds(s.data); err != nil {
		return parts, s.blame("script.merge", err)
	}
	if parts.Append, err = script.Append.Holds(s.data); err != nil {
		return parts, s.blame("script.append", err)
	}
	for i := range script.Unset {
		names, err := script.Unset[i].Words(s.data)
		if err != nil {
			return parts, s.blame("script.unset", err)
		}
		parts.Unset = append(parts.Unset, names...)
	}
	for name, argv := range script.Before.All() {
		words, err := argv.Render(s.data)
		if err != nil {
			return parts, s.blame("script.before."+name, err)
		}
		if len(words) > 0 {
			parts.Before = append(parts.Before, words)
		}
	}
	return parts, nil
}

// Directive is one rendered directive.
type Directive struct {
	// Line is the text for a script, with the prefix; Arguments is the same for a command line.
	Line      string
	Arguments []shell.Word
}

// Directives renders the directives that are set. A value that a directive
// cannot carry is blamed on the key of the launch that it came from.
func (s *Scope) Directives() ([]Directive, error) {
	var directives []Directive
	var problems fault.Problems
	for name, group := range s.definition.Directives.All() {
		lines, err := group.Render(s.data)
		if err != nil {
			return nil, s.blame("directives."+name, err)
		}
		for _, words := range lines {
			if len(words) == 1 && words[0] == "" {
				continue
			}
			line, lineErr := shell.Directive(words)
			arguments, argumentsErr := shell.Arguments(words)
			if err := cmp.Or(lineErr, argumentsErr); err != nil {
				problems.Add(cmp.Or(settingIn(*group), "directives."+name), "%v", err)
			}
			directives = append(directives,
				Directive{Line: s.definition.Script.Prefix + " " + line, Arguments: arguments})
		}
	}
	return directives, problems.Err()
}

func settingIn(group template.Group) string {
	for _, word := range group {
		for _, name := range word.Names() {
			if strings.HasPrefix(name, "attributes.") || strings.HasPrefix(name, "resources.") {
				return name
			}
		}
	}
	return ""
}
