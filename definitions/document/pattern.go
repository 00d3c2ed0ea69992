package document

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Pattern is a regular expression in RE2 syntax. The zero Pattern is unset.
//
// A long one can be written in two further ways: as a list of alternatives, and with the flag (?x) at its start,
// after which white space and comments are only layout.
type Pattern struct{ *regexp.Regexp }

// Decode compiles an expression, or a list of alternatives.
func (p *Pattern) Decode(value any) error {
	alternatives, isList := value.([]any)
	if !isList {
		compiled, err := compile(value)
		if err == nil {
			p.Regexp = compiled
		}
		return err
	}
	if len(alternatives) == 0 {
		return errors.New("needs at least one regular expression")
	}
	groups := make([]string, len(alternatives))
	for i, alternative := range alternatives {
		compiled, err := compile(alternative)
		if err != nil {
			return err
		}
		groups[i] = "(?:" + compiled.String() + ")"
	}
	return p.Decode(strings.Join(groups, "|"))
}

func compile(value any) (*regexp.Regexp, error) {
	text, ok := value.(string)
	if !ok {
		return nil, Mismatch("a regular expression in quotes", value)
	}
	if spaced, found := strings.CutPrefix(text, "(?x)"); found {
		text = withoutLayout(spaced)
	}
	compiled, err := regexp.Compile(text)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return compiled, nil
}

// layout matches white space and comments. Its group matches an escape or a class, in which these are plain characters.
var layout = regexp.MustCompile(`(\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\])|\s+|#.*`)

func withoutLayout(expression string) string { return layout.ReplaceAllString(expression, "$1") }

// Matches reports whether the pattern is set and occurs in text.
func (p Pattern) Matches(text string) bool { return p.Regexp != nil && p.MatchString(text) }

// MarshalJSON writes the pattern as one plain expression, however it was written.
func (p Pattern) MarshalJSON() ([]byte, error) { return json.Marshal(p.String()) }

// Schema describes what MarshalJSON writes.
func (*Pattern) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

// WrittenSchema describes what Decode reads.
func (*Pattern) WrittenSchema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "array"}, Items: &jsonschema.Schema{Type: "string"}}
}
