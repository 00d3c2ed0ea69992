package definitions

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Variables is what templates can read, besides .attributes and .values. A zero
// field is unset. docs/definitions.md describes each.
type Variables struct {
	Name, Launcher              string
	Program, Cwd, Hostfile      shell.Word
	Hold, Interactive, IsScript bool
	Resources                   Resources
	Array                       *Array
	AfterSuccess, AfterAny      []Reference
	// ScriptOptions is the Text of each option in the user's own script.
	ScriptOptions []string

	// Directory is the job's folder on the host, which is Folder within Root, and
	// JobScript is the script in it.
	Root, Directory, JobScript, Files shell.Word
	Folder, User                      string
	// Sh is the POSIX shell that passes on all of the host's environment; /bin/sh by default.
	Sh      string
	Options []shell.Word

	// Variant is the installed build of a tool, Data the folder for what it measures, and Rank the process's own.
	Variant    string
	Data, Rank shell.Word
	// Mode is a debug launch's.
	Mode    string
	Subject Subject

	NativeID, Task, Signal, Node string
	Jobs                         []Reference
}

// Subject is what a debugger's processes are to look at, and the way there.
type Subject struct {
	// Target is program, job, pid or core.
	Target, Core string
	PID          int
	// Debugged is whether the rank is among those that were chosen.
	Debugged bool
	// Env holds NAME=value, and SourceMap pairs of folders in double quotes.
	Args, Env, SourceMap []string
	// SSH is the command that logs in to the manager's host.
	SSH []string
}

// Reference names another job.
type Reference struct {
	NativeID, Folder string
}

func column(jobs []Reference, pick func(Reference) string) []any {
	var items []any
	for _, job := range jobs {
		if item := pick(job); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func nativeIDs(jobs []Reference) []any {
	return column(jobs, func(r Reference) string { return r.NativeID })
}

func folders(jobs []Reference) []any {
	return column(jobs, func(r Reference) string { return r.Folder })
}

// data spells the variables for templates. Unset ones are present as zero
// values, so the same tree is the list of names that a template may use.
func (v Variables) data() template.Data {
	ranks, nodes, perNode := v.Resources.Layout()
	if v.IsScript && v.Resources.Ranks == nil && v.Resources.RanksPerNode == nil {
		// A script places itself, and a default of one rank would contradict it.
		ranks, perNode = 0, 0
	}
	var pid string
	if v.Subject.PID != 0 {
		pid = strconv.Itoa(v.Subject.PID)
	}
	return template.Data{
		"name": v.Name, "launcher": v.Launcher, "program": v.Program, "cwd": v.Cwd, "hostfile": v.Hostfile,
		"hold": v.Hold, "interactive": v.Interactive, "isScript": v.IsScript, "scriptOptions": document.Anys(v.ScriptOptions),
		"resources": v.Resources.Given(),
		"layout":    withoutUnset(template.Data{"ranks": int64(ranks), "nodes": int64(nodes), "ranksPerNode": int64(perNode)}),
		"array":     v.Array.data(),
		"after": template.Data{
			"success": nativeIDs(v.AfterSuccess), "any": nativeIDs(v.AfterAny),
			"successFolders": folders(v.AfterSuccess), "anyFolders": folders(v.AfterAny),
		},
		"root": v.Root, "user": v.User, "directory": v.Directory, "folder": v.Folder, "jobScript": v.JobScript, "files": v.Files,
		"sh":      cmp.Or(v.Sh, "/bin/sh"),
		"options": document.Anys(v.Options),
		"variant": v.Variant, "data": v.Data, "rank": v.Rank, "item": "", "mode": v.Mode,
		"target": v.Subject.Target, "core": v.Subject.Core, "pid": pid, "debugged": v.Subject.Debugged, "ssh": document.Anys(v.Subject.SSH),
		"args": document.Anys(v.Subject.Args), "env": document.Anys(v.Subject.Env), "sourceMap": document.Anys(v.Subject.SourceMap),
		"nativeId": v.NativeID, "task": v.Task, "signal": v.Signal, "node": v.Node,
		"nativeIds": nativeIDs(v.Jobs), "folders": folders(v.Jobs),
	}
}

// Scope is a definition with everything that its templates read.
type Scope struct {
	definition *Definition
	data       template.Data
}

// Scope binds variables and layers of attributes, later layers winning.
func (d *Definition) Scope(variables Variables, attributes ...map[string]any) (*Scope, error) {
	s := &Scope{definition: d, data: variables.data()}
	values := template.Data{}
	maps.Copy(s.data, template.Data{"attributes": d.attributeValues(attributes), "values": values})
	for name, source := range d.Values.All() {
		value, err := source.Value(s.data)
		if err != nil {
			return nil, s.blame("values."+name, err)
		}
		values[name] = value
	}
	return s, nil
}

func (s *Scope) blame(key string, err error) error {
	if err == nil {
		return nil
	}
	return fault.At(key, "in the definition %s: %v", s.definition.Name, err)
}

// Severity says what breaking a rule leads to.
type Severity string

// Choices lists the severities.
func (Severity) Choices() []string { return []string{"error", "warning", "unsupported"} }

// Rule names a combination of settings that a tool cannot take.
type Rule struct {
	When     template.Template `json:"when,omitzero" jsonschema:"The condition under which the rule is broken."`
	Key      string            `json:"key,omitempty" jsonschema:"The key of the launch to blame."`
	Message  template.Template `json:"message,omitzero"`
	Severity Severity          `json:"severity,omitempty" jsonschema:"error by default."`
}

// Check applies the rules, and reports required attributes that are missing.
func (s *Scope) Check() (problems fault.Problems, warnings []string, err error) {
	for name, attribute := range s.definition.Attributes.All() {
		if given := s.data["attributes"].(template.Data)[name]; attribute.Required && len(template.List(given)) == 0 {
			problems.Add("attributes."+name, "is required by %s", s.definition.Name)
		}
	}
	for name, rule := range s.definition.Rules.All() {
		broken, err := rule.When.Holds(s.data)
		if err != nil {
			return nil, nil, s.blame("rules."+name, err)
		}
		if !broken {
			continue
		}
		message, err := rule.Message.Word(s.data)
		if err != nil {
			return nil, nil, s.blame("rules."+name, err)
		}
		problem := fault.Problem{Key: rule.Key, Message: cmp.Or(message.Text(), "breaks the rule "+name)}
		switch rule.Severity {
		case "warning":
			warnings = append(warnings, problem.String())
		case "unsupported":
			return nil, nil, fault.New(fault.Unsupported, "%s", problem)
		default:
			problems = append(problems, problem)
		}
	}
	return problems, warnings, nil
}

// Variable is one variable to set.
type Variable struct {
	Name  string
	Value shell.Word
}

// Env renders the variables that the tool wants in the job.
func (s *Scope) Env() ([]Variable, error) { return s.variables("env", &s.definition.Env) }

func (s *Scope) variables(key string, table *document.Table[template.Template]) ([]Variable, error) {
	var variables []Variable
	for name, source := range table.All() {
		value, err := source.Word(s.data)
		if err != nil {
			return nil, s.blame(key+"."+name, err)
		}
		if value != "" {
			variables = append(variables, Variable{Name: name, Value: value})
		}
	}
	return variables, nil
}

// Run renders the candidates for the tool's program, and its options.
func (s *Scope) Run() (programs, options []shell.Word, err error) {
	if programs, err = s.definition.Run.Program.Render(s.data); err != nil {
		return nil, nil, s.blame("run.program", err)
	}
	for name, group := range s.definition.Run.Options.All() {
		words, err := template.Argv{*group}.Render(s.data)
		if err != nil {
			return nil, nil, s.blame("run.options."+name, err)
		}
		options = append(options, words...)
	}
	return programs, options, nil
}

// Launcher returns the name of the scheduler's default launcher.
func (s *Scope) Launcher() (string, error) {
	name, err := s.definition.Launcher.Word(s.data)
	return name.Text(), s.blame("launcher", err)
}

// Advice renders what a profiler has to say when its data is missing, and when Slipway cannot read it.
func (s *Scope) Advice() (missing, viewer string, err error) {
	first, errMissing := s.definition.Missing.Word(s.data)
	second, errViewer := s.definition.Viewer.Word(s.data)
	return first.Text(), second.Text(), cmp.Or(s.blame("missing", errMissing), s.blame("viewer", errViewer))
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
			directives = append(directives, Directive{Line: s.definition.Script.Prefix + " " + line, Arguments: arguments})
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

// ScriptParts is the rendered script section of a scheduler.
type ScriptParts struct {
	// These four are shell code.
	NativeID, Task, Node, Hosts string
	Hostfile, Cwd, Program      shell.Word
	Interpreter, Stdout, Stderr shell.Word
	Merge, Append               bool
	Before                      [][]shell.Word
}

// Script renders the script section.
func (s *Scope) Script() (parts ScriptParts, err error) {
	script := &s.definition.Script
	for target, code := range map[*string]*template.Code{
		&parts.NativeID: &script.NativeID, &parts.Task: &script.Task, &parts.Node: &script.Node, &parts.Hosts: &script.Hosts,
	} {
		if *target, err = code.Render(s.data); err != nil {
			return parts, s.blame("script", err)
		}
	}
	for target, word := range map[*shell.Word]*template.Template{
		&parts.Hostfile: &script.Hostfile, &parts.Cwd: &script.Cwd, &parts.Program: &script.Program,
		&parts.Interpreter: &script.Interpreter, &parts.Stdout: &script.Stdout, &parts.Stderr: &script.Stderr,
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
