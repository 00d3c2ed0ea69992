package form

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
)

// Field is one key of a launch, as an editor shows it.
type Field struct {
	Key         string   `json:"key" jsonschema:"Such as resources.ranks."`
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Widget      Widget   `json:"widget"`
	Text        string   `json:"text" jsonschema:"Its value. That of a checkbox is true or false."`
	Placeholder string   `json:"placeholder,omitempty" jsonschema:"What to show while text is empty."`
	Choices     []string `json:"choices,omitempty" jsonschema:"The texts that a choice can have. The first is empty."`
	Browse      *Browse  `json:"browse,omitempty" jsonschema:"The field has a button, with which the user picks its value."`

	syntax syntax
	// preset is whether a checkbox is ticked while its key is not set.
	preset bool
}

// Widget is the kind of control that shows a field.
type Widget string

const (
	textWidget     Widget = "text"
	linesWidget    Widget = "lines"
	checkboxWidget Widget = "checkbox"
	choiceWidget   Widget = "choice"
)

// Choices lists the widgets.
func (Widget) Choices() []string {
	return []string{string(textWidget), string(linesWidget), string(checkboxWidget), string(choiceWidget)}
}

// Browse says what a field's button offers.
type Browse struct {
	Kind    BrowseKind `json:"kind" jsonschema:"A file or a folder of host/files, or a module of host/modules."`
	Manager string     `json:"manager" jsonschema:"Whose host to look on."`
	Start   string     `json:"start,omitempty" jsonschema:"The path to list first. It may not exist yet."`
}

// BrowseKind is what the user picks with a field's button.
type BrowseKind string

const (
	browseFile   BrowseKind = "file"
	browseFolder BrowseKind = "folder"
	browseModule BrowseKind = "module"
)

// Choices lists the kinds.
func (BrowseKind) Choices() []string {
	return []string{string(browseFile), string(browseFolder), string(browseModule)}
}

// syntax is how a field's text stands for its value.
type syntax int

const (
	oneLine syntax = iota
	number
	boolean
	// code is kept as it is typed.
	code
	// list has an item on each line, as have the next two.
	list
	pairs
	dependencies
)

var hints = map[syntax]string{
	list:         "one on each line",
	pairs:        "NAME=value, one on each line",
	dependencies: "ID, or ID:any if it need not succeed, one on each line",
}

func syntaxOf(schema *jsonschema.Schema) syntax {
	is := func(name string) bool { return schema.Type == name || slices.Contains(schema.Types, name) }
	switch {
	case is("array") && is("string"):
		return code
	case is("array") && schema.Items.Type == "object":
		return dependencies
	case is("array"):
		return list
	case is("object") && len(schema.Properties) == 0:
		return pairs
	case is("boolean") || is("object"):
		return boolean
	case is("integer") || is("number"):
		return number
	}
	return oneLine
}

// newField returns the field for a key. preset is what holds while the key is not set, if that is known.
func newField(key, title string, schema *jsonschema.Schema, value, preset any) Field {
	if preset == nil && schema.Default != nil {
		_ = json.Unmarshal(schema.Default, &preset) // A default that cannot be read is not shown.
	}
	field := Field{Key: key, Title: title, Description: schema.Description, Widget: textWidget, syntax: syntaxOf(schema)}
	field.Text, field.Placeholder = field.format(value), field.format(preset)
	switch field.syntax {
	case boolean:
		field.Widget, field.preset, field.Placeholder = checkboxWidget, preset == true, ""
		field.Text = strconv.FormatBool(value == true || (value == nil && field.preset))
	case oneLine, number:
		if len(schema.Enum) > 0 {
			field.offer(strings.Split(field.format(schema.Enum), "\n"), "default")
		}
	default:
		field.Widget = linesWidget
		if field.Placeholder == "" {
			field.Placeholder = hints[field.syntax]
		}
	}
	return field
}

// offer makes the field a choice. unset is what no choice means, unless the field has a default.
func (f *Field) offer(choices []string, unset string) {
	f.Widget, f.Choices = choiceWidget, append([]string{""}, choices...)
	if known, err := document.Choose(f.Text, f.Choices); err == nil {
		f.Text = known
	} else {
		f.Choices = append(f.Choices, f.Text)
	}
	if f.Placeholder != "" {
		unset = "default: " + f.Placeholder
	}
	f.Placeholder = unset
}

// format returns the text for a value, which need not be of the field's type.
func (f *Field) format(value any) string {
	var lines []string
	switch typed := value.(type) {
	case nil:
	case float64:
		return strconv.FormatFloat(typed, 'f', -1, 64)
	case []any:
		for _, item := range typed {
			lines = append(lines, f.formatItem(item))
		}
	case map[string]any:
		if f.syntax == dependencies {
			return strings.TrimSuffix(f.format(typed["id"])+":"+f.format(typed["on"]), ":")
		}
		for _, name := range slices.Sorted(maps.Keys(typed)) {
			lines = append(lines, name+"="+f.formatItem(typed[name]))
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(lines, "\n")
}

// formatItem is format for an item of a list or of pairs, which must come back from its line as it was.
func (f *Field) formatItem(item any) string {
	text := f.format(item)
	if (f.syntax == list || (f.syntax == pairs && text != "")) && needsQuotes(text) {
		return strconv.Quote(text)
	}
	return text
}

// needsQuotes reports whether an item cannot stand on a line as it is: it is blank, has a line break, or looks like
// such an item in quotes.
func needsQuotes(item string) bool {
	return strings.TrimSpace(item) == "" || strings.ContainsAny(item, "\r\n") || parseItem(item) != item
}

// parseItem undoes formatItem. Quotes that an item does not need are a part of it.
func parseItem(line string) string {
	item, err := strconv.Unquote(line)
	if err == nil && line[0] == '"' && utf8.ValidString(item) && needsQuotes(item) {
		return item
	}
	return line
}

var decimal = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// parse returns the value for a text, or nil if the key is not to be set. What does not fit the field's type is
// returned as text, for the launch's checks to say what is wrong with it.
func (f *Field) parse(text string) any {
	text = document.Text([]byte(text))
	trimmed := strings.TrimSpace(text)
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if trimmed == "" {
		return nil
	}
	switch f.syntax {
	case number:
		return parseNumber(trimmed)
	case boolean:
		if trimmed == strconv.FormatBool(f.preset) {
			return nil
		}
		if trimmed == strconv.FormatBool(!f.preset) {
			return !f.preset
		}
	case code:
		return text
	case list:
		for i, line := range lines {
			lines[i] = parseItem(line)
		}
		return document.Anys(lines)
	case pairs:
		entries := map[string]any{}
		for _, line := range lines {
			name, value, _ := strings.Cut(line, "=")
			entries[strings.TrimSpace(name)] = parseItem(value)
		}
		return entries
	case dependencies:
		return parseDependencies(lines)
	case oneLine:
	}
	return trimmed
}

func parseNumber(text string) any {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil && decimal.MatchString(text) {
		return fraction
	}
	return text
}

func parseDependencies(lines []string) (items []any) {
	for _, line := range lines {
		id, on, _ := strings.Cut(line, ":")
		item := map[string]any{"id": strings.TrimSpace(id)}
		if on = strings.TrimSpace(on); on != "" {
			item["on"] = on
		}
		items = append(items, item)
	}
	return items
}
