package definitions

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/definitions/internal/template"
)

// AttributeType is the type of a setting's value.
type AttributeType string

// Choices lists the types.
func (AttributeType) Choices() []string {
	return []string{"string", "integer", "number", "boolean", "list", "walltime", "memory"}
}

// Attribute is one typed setting of a tool.
type Attribute struct {
	Type        AttributeType    `json:"type,omitempty" jsonschema:"The type of the value; string by default. A list holds strings."`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Default     any              `json:"default,omitempty"`
	Required    bool             `json:"required,omitempty"`
	Choices     []any            `json:"choices,omitempty" jsonschema:"The only values allowed."`
	ChoicesFrom string           `json:"choicesFrom,omitempty" jsonschema:"A command whose records name the values found on a host."`
	Min         *float64         `json:"min,omitempty"`
	Max         *float64         `json:"max,omitempty"`
	Pattern     document.Pattern `json:"pattern,omitzero" jsonschema:"A regular expression that text must contain; anchor it with ^ and $."`
}

// read checks a value and returns it as templates see it.
func (a *Attribute) read(given any) (any, error) {
	switch a.Type {
	case "", "string":
		return a.readText(given)
	case "list":
		items := slices.Clone(template.List(given))
		for i, item := range items {
			var err error
			if items[i], err = a.readText(item); err != nil {
				return nil, fmt.Errorf("item %d %w", i+1, err)
			}
		}
		return items, nil
	}
	read, err := a.readQuantity(given)
	// Choices go by value: "1h" is "60m", and 2 is 2.0.
	if err == nil && len(a.Choices) > 0 && !slices.ContainsFunc(a.Choices, func(choice any) bool {
		other, err := a.readQuantity(choice)
		return err == nil && other == read
	}) {
		err = document.Mismatch("one of "+strings.Join(a.choiceTexts(), ", "), given)
	}
	return read, err
}

func (a *Attribute) readQuantity(given any) (any, error) {
	switch a.Type {
	case "walltime":
		return parseWalltime(given)
	case "memory":
		return parseMemory(given)
	case "boolean":
		if _, ok := given.(bool); !ok {
			return nil, document.Mismatch("true or false", given)
		}
		return given, nil
	}
	return a.readNumber(given)
}

func (a *Attribute) readNumber(given any) (any, error) {
	number, isFloat := given.(float64)
	// JSON does not tell 2.0 from 2, and a setting means the same in TOML.
	if isFloat && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		given = int64(number)
	}
	whole, isWhole := given.(int64)
	if isWhole {
		number = float64(whole)
	}
	switch {
	case a.Type == "integer" && !isWhole:
		return nil, document.Mismatch("a whole number", given)
	case !isWhole && !isFloat, math.IsNaN(number), math.IsInf(number, 0):
		return nil, document.Mismatch("a number", given)
	case a.Min != nil && number < *a.Min:
		return nil, fmt.Errorf("must be at least %s, not %v", strconv.FormatFloat(*a.Min, 'f', -1, 64), given)
	case a.Max != nil && number > *a.Max:
		return nil, fmt.Errorf("must be at most %s, not %v", strconv.FormatFloat(*a.Max, 'f', -1, 64), given)
	}
	return given, nil
}

func (a *Attribute) readText(given any) (any, error) {
	text, ok := given.(string)
	switch {
	case !ok:
		return nil, document.Mismatch("text in quotes", given)
	case text == "":
		return "", nil
	case strings.Contains(text, "\x00"):
		return nil, errors.New("cannot hold a NUL character")
	case len(a.Choices) > 0:
		return document.Choose(text, a.choiceTexts())
	case a.Pattern.Regexp != nil && !a.Pattern.MatchString(text):
		return nil, document.Mismatch("text that matches "+a.Pattern.String(), text)
	}
	return text, nil
}

func (a *Attribute) choiceTexts() []string {
	texts := make([]string, len(a.Choices))
	for i, choice := range a.Choices {
		texts[i] = fmt.Sprint(choice)
	}
	return texts
}

// attributeName finds the attribute that key spells, in any letter case.
func (d *Definition) attributeName(key string) (string, bool) {
	name, err := document.Choose(key, d.Attributes.Keys())
	return name, err == nil
}

// CheckAttributes reports the settings that none of the tools knows, or that
// one of them refuses. A launch's attributes serve its scheduler and its launcher.
func CheckAttributes(given map[string]any, tools ...*Definition) fault.Problems {
	var problems fault.Problems
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Attributes.Keys()...)
	}
	spelled := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		name, err := document.Choose(key, names)
		switch {
		case err != nil:
			problems.Add("attributes."+key, "%s has no such attribute%s", tools[0].Name, fault.Suggest(key, names))
			continue
		case spelled[name] != "":
			problems.Add("attributes."+key, "%q and %q are the same attribute; keep one", spelled[name], key)
		}
		spelled[name] = key
		for _, tool := range tools {
			if own, known := tool.attributeName(key); known {
				if _, err := tool.Attributes.Get(own).read(given[key]); err != nil {
					problems.Add("attributes."+key, "%v", err)
					break
				}
			}
		}
	}
	return problems
}

// attributeValues lays settings over the defaults, later layers winning. It
// passes over what CheckAttributes reports.
func (d *Definition) attributeValues(layers []map[string]any) template.Data {
	defaults := map[string]any{}
	for name, attribute := range d.Attributes.All() {
		if attribute.Default != nil {
			defaults[name] = attribute.Default
		}
	}
	values := template.Data{}
	for _, layer := range append([]map[string]any{defaults}, layers...) {
		for key, given := range layer {
			if name, known := d.attributeName(key); known {
				if read, err := d.Attributes.Get(name).read(given); err == nil {
					values[name] = read
				}
			}
		}
	}
	return values
}
