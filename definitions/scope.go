package definitions

import (
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
	"slipway/definitions/shell"
)

// Scope is a definition with everything that its templates read.
type Scope struct {
	definition *Definition
	data       template.Data
}

// Scope binds variables and layers of attributes, later layers winning.
func (d *Definition) Scope(variables Variables, attributes ...map[string]any) (*Scope, error) {
	s := &Scope{definition: d, data: variables.data()}
	values := template.Data{}
	s.data["attributes"] = d.attributeValues(attributes)
	s.data["tables"] = template.TableData(&d.Tables)
	s.data["values"] = values
	for name, source := range d.Values.All() {
		value, err := source.Value(s.data)
		if err != nil {
			return nil, s.blame("values."+name, err)
		}
		values[name] = value
	}
	return s, nil
}

// blame names the definition and the key in an error from a template. It is nil if err is.
func (s *Scope) blame(key string, err error) error {
	if err == nil {
		return nil
	}
	return fault.At(key, "in the definition %s: %v", s.definition.Name, err)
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
	cause, err := s.definition.Missing.Word(s.data)
	if err != nil {
		return "", "", s.blame("missing", err)
	}
	howToOpen, err := s.definition.Viewer.Word(s.data)
	return cause.Text(), howToOpen.Text(), s.blame("viewer", err)
}
