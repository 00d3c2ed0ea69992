package document

import (
	"regexp"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

var spacedDigits = regexp.MustCompile(`[\d.] [\d.]`)

// Squeeze returns a quantity in lower case and without spaces. One with a space
// between digits keeps it, and so fails to parse: "1 30m" is not 130 minutes.
func Squeeze(text string) string {
	words := strings.Fields(text)
	if spacedDigits.MatchString(strings.Join(words, " ")) {
		return text
	}
	return strings.ToLower(strings.Join(words, ""))
}

// Duration is a length of time written with its unit, such as "30s".
type Duration time.Duration

// Decode refuses a bare number, which has no unit.
func (d *Duration) Decode(value any) error {
	text, _ := value.(string)
	parsed, err := time.ParseDuration(Squeeze(text))
	if err != nil || parsed < 0 {
		return Mismatch(`a duration with its unit, such as "30s" or "1h30m"`, value)
	}
	*d = Duration(parsed)
	return nil
}

// Or returns the duration, or fallback if it is not set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// MarshalText writes the form that Decode reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText is Decode for clients of the service.
func (d *Duration) UnmarshalText(text []byte) error { return d.Decode(string(text)) }

// Schema describes the written form.
func (*Duration) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

// Lines is shell code, written as one text or as a list of lines.
type Lines string

// Decode also drops the carriage returns that a Windows editor leaves.
func (l *Lines) Decode(value any) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	lines := make([]string, len(items))
	for i, item := range items {
		line, ok := item.(string)
		if !ok {
			return Mismatch("shell lines in quotes", item)
		}
		lines[i] = line
	}
	*l = Lines(Text([]byte(strings.Join(lines, "\n"))))
	return nil
}

// Schema describes the written form.
func (*Lines) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "array"}, Items: &jsonschema.Schema{Type: "string"}}
}
