package template

import (
	"encoding/json"
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
	"slipway/definitions/shell"
)

// Group is words that stand or fall together, such as an option and its value.
// It is left out if one of them is unset, and repeated if one is a list.
type Group []Template

// Decode reads a list of templates, or a single one.
func (g *Group) Decode(value any) error {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	*g = make(Group, len(sources))
	var errs []error
	for i, source := range sources {
		errs = append(errs, (*g)[i].Decode(source))
	}
	return errors.Join(errs...)
}

// MarshalJSON writes the form that Decode reads.
func (g Group) MarshalJSON() ([]byte, error) {
	if len(g) == 1 {
		return json.Marshal(g[0])
	}
	return json.Marshal([]Template(g))
}

// Schema describes the written form.
func (*Group) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "array"}, Items: &jsonschema.Schema{Type: "string"}}
}

// Render returns the group's words, once for each repetition.
func (g Group) Render(data Data) ([][]shell.Word, error) {
	rendered := make([][]shell.Word, len(g))
	repeats := min(1, len(g))
	for i := range g {
		words, err := g[i].Words(data)
		switch {
		case err != nil:
			return nil, err
		case g[i].IsZero():
			words = []shell.Word{""}
		case len(words) == 0:
			return nil, nil
		case len(words) > 1 && repeats > 1:
			return nil, errors.New("holds two lists, and can repeat for only one")
		}
		rendered[i], repeats = words, max(repeats, len(words))
	}
	lines := make([][]shell.Word, repeats)
	for n := range lines {
		for _, words := range rendered {
			lines[n] = append(lines[n], words[min(n, len(words)-1)])
		}
	}
	return lines, nil
}

// Argv is a command line: a list of words and groups.
type Argv []Group

// Decode reads the list.
func (a *Argv) Decode(value any) error {
	entries, ok := value.([]any)
	if !ok {
		return document.Mismatch("a list with one item for each argument", value)
	}
	*a = make(Argv, len(entries))
	var errs []error
	for i, entry := range entries {
		errs = append(errs, (*a)[i].Decode(entry))
	}
	return errors.Join(errs...)
}

// Schema describes the written form.
func (*Argv) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Items: new(Group).Schema()}
}

// Fixed returns the arguments that are in no list of their own.
func (a Argv) Fixed() (arguments []Template) {
	for _, group := range a {
		if len(group) == 1 {
			arguments = append(arguments, group[0])
		}
	}
	return arguments
}

// Render returns the words of the command line.
func (a Argv) Render(data Data) ([]shell.Word, error) {
	var words []shell.Word
	for _, group := range a {
		lines, err := group.Render(data)
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			words = append(words, line...)
		}
	}
	return words, nil
}
