package definitions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Build says how a program is built for a profiler or a debugger.
type Build struct {
	Folder     template.Template        `json:"folder,omitzero" jsonschema:"The folder in cwd that holds this build, apart from the ordinary one. If it is unset, the program is built and run as it is."`
	Optional   bool                     `json:"optional,omitempty" jsonschema:"The tool can do without, so only a launch that has build gets one."`
	C          template.Argv            `json:"c,omitempty" jsonschema:"The command that takes the place of the C compiler. By default the build's own stays."`
	CXX        template.Argv            `json:"cxx,omitempty" jsonschema:"The same for C++."`
	Fortran    template.Argv            `json:"fortran,omitempty" jsonschema:"The same for Fortran."`
	Compile    template.Argv            `json:"compile,omitempty" jsonschema:"Options that follow the build's own when a source is compiled."`
	Link       template.Argv            `json:"link,omitempty" jsonschema:"Options that precede the build's own when a program or library is linked."`
	PlainPaths bool                     `json:"plainPaths,omitempty" jsonschema:"Those commands do not quote. So a file with a space or a shell's special character in its name is refused, and such an option is passed as @FILE."`
	Before     document.Table[Step]     `json:"before,omitzero" jsonschema:"Commands that run in the folder before the build."`
	Conflicts  document.Table[Conflict] `json:"conflicts,omitzero" jsonschema:"Compiler options that the tool cannot be combined with."`
}

// Step is a command that may repeat.
type Step struct {
	Each template.Template `json:"each,omitzero" jsonschema:"A list. The command runs for each of its items, which it reads as .item."`
	Argv template.Argv     `json:"argv,omitempty"`
}

// Conflict names compiler options that do not go with a tool.
type Conflict struct {
	When     template.Template `json:"when,omitzero" jsonschema:"The condition under which they conflict; by default always."`
	Flags    []string          `json:"flags,omitempty"`
	Message  string            `json:"message,omitempty" jsonschema:"What follows the option's name."`
	Severity Severity          `json:"severity,omitempty" jsonschema:"error by default."`
}

// Instrumentation is a rendered Build.
type Instrumentation struct {
	Folder string
	// Compilers holds, by Languages, the commands that replace compilers.
	Compilers     map[string][]shell.Word
	Compile, Link []shell.Word
	Before        [][]shell.Word
	// Conflicts holds those whose condition is met.
	Conflicts []Conflict
}

// Languages lists what can be compiled.
var Languages = []string{"c", "cxx", "fortran"}

// Instrumentation renders the build section.
func (s *Scope) Instrumentation() (Instrumentation, error) {
	build := &s.definition.Build
	render := renderer{data: maps.Clone(s.data)}
	result := Instrumentation{
		Folder:  render.text(&build.Folder),
		Compile: render.argv(build.Compile),
		Link:    render.argv(build.Link),
		Compilers: map[string][]shell.Word{
			"c":       render.argv(build.C),
			"cxx":     render.argv(build.CXX),
			"fortran": render.argv(build.Fortran),
		},
	}
	if strings.ContainsAny(result.Folder, "/:$") || strings.HasPrefix(result.Folder, ".") {
		return result, s.blame("build.folder", fmt.Errorf("%q is not a plain name for a folder", result.Folder))
	}
	for _, conflict := range build.Conflicts.All() {
		if conflict.When.IsZero() || render.holds(&conflict.When) {
			result.Conflicts = append(result.Conflicts, *conflict)
		}
	}
	for _, step := range build.Before.All() {
		items := []shell.Word{""}
		if !step.Each.IsZero() {
			items = render.words(&step.Each)
		}
		for _, item := range items {
			render.data["item"] = item
			if words := render.argv(step.Argv); len(words) > 0 {
				result.Before = append(result.Before, words)
			}
		}
		render.data["item"] = ""
	}
	return result, s.blame("build", render.err)
}

// CheckFlags reports those of the options under a key of the launch that conflict with the tool.
func (i *Instrumentation) CheckFlags(key string, flags []string) (problems fault.Problems, warnings []string) {
	for _, conflict := range i.Conflicts {
		for _, flag := range conflict.Flags {
			problem := fault.Problem{Key: key, Message: flag + " " + conflict.Message}
			switch {
			case !slices.Contains(flags, flag):
			case conflict.Severity == "warning":
				warnings = append(warnings, problem.String())
			default:
				problems = append(problems, problem)
			}
		}
	}
	return problems, warnings
}

// Files returns the definition's files, with those that it generates for this launch.
func (s *Scope) Files() (map[string]string, error) {
	files := map[string]string{}
	for name, data := range s.definition.files {
		files[name] = string(data)
	}
	for name, source := range s.definition.Generate.All() {
		lines, err := source.Render(s.data)
		if err != nil {
			return nil, s.blame("generate."+name, err)
		}
		text, err := s.joinLines("generate."+name, lines)
		if err != nil {
			return nil, err
		}
		if text != "" {
			files[name] += text
		}
	}
	return files, nil
}

// joinLines keeps a value from starting a line of its own.
func (s *Scope) joinLines(key string, lines []shell.Word) (string, error) {
	var text strings.Builder
	for _, line := range lines {
		if strings.ContainsAny(line.Text(), "\r\n") {
			return "", fault.At(key, "%s cannot take %.60q, which has a line break", s.definition.Name, line.Text())
		}
		text.WriteString(line.Text() + "\n")
	}
	return text.String(), nil
}

func (d *Definition) checkInstrumentation() (problems fault.Problems) {
	for name, conflict := range d.Build.Conflicts.All() {
		if len(conflict.Flags) == 0 || conflict.Message == "" {
			problems.Add("build.conflicts."+name, "needs both flags and message")
		}
	}
	for name := range d.Generate.All() {
		if strings.ContainsAny(name, `/\`) || strings.HasPrefix(name, ".") {
			problems.Add("generate."+name, "is not a plain name for a file")
		}
	}
	if command := d.Commands.Get(ListVariants); !d.Variants.When.IsZero() && (command == nil || command.Parser == "") {
		problems.Add("variants", "needs commands.%s, with a parser", ListVariants)
	}
	return problems
}
