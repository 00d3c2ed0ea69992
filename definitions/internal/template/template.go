// Package template renders the templates in definitions. The syntax is that of
// text/template; the difference is what comes out. A template yields words, not
// shell code, and one that prints an unset value yields nothing at all.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
	"slipway/definitions/shell"
)

// Data holds the values that a template may name. What is unset is absent.
// Values are strings, shell words, int64, float64, bool, []any and nested Data.
type Data = map[string]any

// Marks in the output. Like those of shell.Word they are built on NUL, which
// printing refuses in plain text.
const (
	unsetMark = "\x00?\x00"
	itemMark  = "\x00|\x00"
)

// Template is text with {{actions}}. The zero Template is unset.
type Template struct {
	source string
	// field is set when the source is just {{.field}}, which parsers run per row.
	field string
	// direct is set when the source is just one call on a field, for the same reason.
	direct        func(Data) (string, error)
	compiled      *template.Template
	names         []string
	rewriteTables []string
}

var (
	singleField = regexp.MustCompile(`^\{\{\.(\w+)\}\}$`)
	errorPrefix = regexp.MustCompile(`^template: t:[0-9:]* (executing "t" )?(at <_print>: error calling _print: )?`)
	anyMark     = regexp.MustCompile(`\x00[^\x00]*\x00`)
)

func tidy(err error) error {
	return errors.New(errorPrefix.ReplaceAllString(err.Error(), ""))
}

// splitAt cuts text at a mark. A plain search would also find one in "${A}|${B}",
// between the marks of the two variables.
func splitAt(text, mark string) []string {
	if !strings.Contains(text, mark) {
		return []string{text}
	}
	var parts []string
	start := 0
	for _, span := range anyMark.FindAllStringIndex(text, -1) {
		if text[span[0]:span[1]] == mark {
			parts, start = append(parts, text[start:span[0]]), span[1]
		}
	}
	return append(parts, text[start:])
}

// Decode compiles the template.
func (t *Template) Decode(value any) error { return t.compile(value, printWords) }

func (t *Template) compile(value any, printer func(any) (string, error)) error {
	source, ok := value.(string)
	switch {
	case !ok:
		return document.Mismatch("a template in quotes", value)
	case strings.Contains(source, "\x00"):
		return errors.New("cannot hold a NUL character")
	case !strings.Contains(source, "{{"):
		*t = Template{source: source}
		return nil
	}
	compiled, err := template.New("t").Funcs(functionsIn(source, printer)).Parse(source)
	if err != nil {
		return tidy(err)
	}
	direct := directCall(compiled.Root, printer)
	var pass inspector
	pass.list(compiled.Root, true)
	if pass.err != nil {
		return pass.err
	}
	*t = Template{source: source, direct: direct, compiled: compiled, names: pass.names,
		rewriteTables: pass.rewriteTables}
	if match := singleField.FindStringSubmatch(source); match != nil {
		t.field = match[1]
	}
	return nil
}

// MarshalJSON writes the template's source.
func (t Template) MarshalJSON() ([]byte, error) { return json.Marshal(t.source) }

// Schema describes the written form.
func (*Template) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

// IsZero reports whether the template is unset.
func (t Template) IsZero() bool { return t.source == "" }

// Equal reports whether two templates are written alike.
func (t Template) Equal(other Template) bool { return t.source == other.source }

// Literal returns the template's text, or "" if it has actions.
func (t *Template) Literal() string {
	if t.compiled != nil {
		return ""
	}
	return t.source
}

// Names lists the dotted names that the template reads, such as resources.queue.
func (t *Template) Names() []string { return t.names }

// RewriteTables lists the tables whose keys the template takes as regular expressions.
func (t *Template) RewriteTables() []string { return t.rewriteTables }

func (t *Template) execute(data Data) (text string, set bool, err error) {
	if t.compiled == nil {
		return t.source, true, nil
	}
	if t.direct != nil {
		// An error is left to text/template, which says where it is.
		if text, err := t.direct(data); err == nil {
			return text, len(splitAt(text, unsetMark)) == 1, nil
		}
	}
	var out strings.Builder
	if err := t.compiled.Execute(&out, data); err != nil {
		return "", false, tidy(err)
	}
	return out.String(), len(splitAt(out.String(), unsetMark)) == 1, nil
}

// Words renders the template: no word if it is unset or empty, and one for each
// item if it prints a list.
func (t *Template) Words(data Data) ([]shell.Word, error) {
	text, set, err := t.execute(data)
	if !set || text == "" {
		return nil, err
	}
	return shell.Words(splitAt(text, itemMark)...), nil
}

// Word renders a template that yields one word. It is empty when unset.
func (t *Template) Word(data Data) (shell.Word, error) {
	words, err := t.Words(data)
	if len(words) > 1 {
		return "", errors.New("yields a list where one value is needed; use join")
	}
	if len(words) == 0 {
		return "", err
	}
	return words[0], nil
}

// Value renders the template as something that further templates can read: nil,
// text, a word or a list of them.
func (t *Template) Value(data Data) (any, error) {
	if t.field != "" {
		return data[t.field], nil
	}
	words, err := t.Words(data)
	items := make([]any, len(words))
	for i, word := range words {
		items[i] = fromWord(word)
	}
	switch len(items) {
	case 0:
		return nil, err
	case 1:
		return items[0], nil
	}
	return items, nil
}

// Holds renders the template as a condition: it holds unless it is unset,
// empty, false or 0.
func (t *Template) Holds(data Data) (bool, error) {
	text, set, err := t.execute(data)
	text = strings.TrimSpace(text)
	return set && text != "" && text != "false" && text != "0", err
}

// Code is a template for shell code: its own text is code, and every value that
// it prints is quoted.
type Code struct{ Template }

// Decode compiles the template.
func (c *Code) Decode(value any) error { return c.compile(value, printQuoted) }

// Render returns the code, which is empty if it prints an unset value.
func (c *Code) Render(data Data) (string, error) {
	text, set, err := c.execute(data)
	if !set {
		return "", err
	}
	return strings.TrimSpace(text), nil
}

func printWords(value any) (string, error) {
	return printItems(value, itemMark, func(word shell.Word) string { return string(word) })
}

func printQuoted(value any) (string, error) { return printItems(value, " ", shell.Word.Script) }

func printItems(value any, separator string, write func(shell.Word) string) (string, error) {
	if isUnset(value) {
		return unsetMark, nil
	}
	if _, isTable := value.(*Table); isTable {
		return "", errors.New("a table cannot be printed; give it to lookup or rewrite")
	}
	if value == (nothing{}) {
		return "", nil
	}
	if err := refuseNUL(value); err != nil {
		return "", err
	}
	var parts []string
	for _, item := range List(value) {
		parts = append(parts, write(shell.Word(text(item))))
	}
	return strings.Join(parts, separator), nil
}

// refuseNUL keeps plain text from passing for a mark.
func refuseNUL(value any) error {
	for _, item := range List(value) {
		if plain, ok := item.(string); ok && strings.Contains(plain, "\x00") {
			return fmt.Errorf("%q holds a NUL character", plain)
		}
	}
	return nil
}
