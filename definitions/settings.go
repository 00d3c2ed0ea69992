package definitions

import (
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
)

// ReadSettings turns settings that are written as NAME=VALUE into attributes, each of the type that the first
// form with that name gives it. A list has an item for each time that it is named. A value that does not fit
// its type stays text, for CheckAttributes to report.
func ReadSettings(settings []string, forms ...*jsonschema.Schema) (map[string]any, error) {
	values := map[string]any{}
	for _, setting := range settings {
		written, text, found := strings.Cut(setting, "=")
		if !found {
			return nil, fmt.Errorf("the setting %s has no value; write NAME=VALUE", setting)
		}
		switch name, kind := findSetting(written, forms); kind {
		case "string":
			values[name] = text
		case "array":
			earlier, _ := values[name].([]any)
			values[name] = append(earlier, text)
		default:
			var value any
			if problems := document.DecodeJSON([]byte(text), &value); len(problems) > 0 {
				value = text
			}
			values[name] = value
		}
	}
	return values, nil
}

// findSetting returns a setting's name as its form spells it, and its JSON type. That is empty if no form has it.
func findSetting(written string, forms []*jsonschema.Schema) (name, kind string) {
	for _, form := range forms {
		for name, property := range form.Properties {
			if strings.EqualFold(name, written) {
				return name, property.Type
			}
		}
	}
	return written, ""
}
