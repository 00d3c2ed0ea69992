package definitions

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
)

// Form returns a JSON Schema of the definition's attributes, in their order,
// from which a client can draw a dialog.
func (d *Definition) Form() *jsonschema.Schema {
	form := &jsonschema.Schema{
		Type:          "object",
		Title:         d.Title,
		Properties:    map[string]*jsonschema.Schema{},
		PropertyOrder: d.Attributes.Keys(),
	}
	for name, attribute := range d.Attributes.All() {
		form.Properties[name] = attribute.schema(name)
		if attribute.Required && attribute.Default == nil {
			form.Required = append(form.Required, name)
		}
	}
	return form
}

// ResourcesForm is Form for the resources that a scheduler honours, with its defaults.
func (d *Definition) ResourcesForm() (*jsonschema.Schema, error) {
	form, err := document.Schema(reflect.TypeFor[Resources]())
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(d.Resources)
	if err != nil {
		return nil, err
	}
	var defaults map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &defaults); err != nil {
		return nil, err
	}
	keys := form.PropertyOrder
	form.PropertyOrder = nil
	for _, key := range keys {
		if !d.HonoursResource(key) {
			delete(form.Properties, key)
			continue
		}
		form.PropertyOrder = append(form.PropertyOrder, key)
		if field := form.Properties[key]; len(field.Types) > 0 {
			field.Type, field.Types = "integer", nil
		}
		form.Properties[key].Default = defaults[key]
	}
	return form, nil
}

func (a *Attribute) schema(name string) *jsonschema.Schema {
	field := &jsonschema.Schema{
		Type:    cmp.Or(string(a.Type), "string"),
		Enum:    a.Choices,
		Minimum: a.Min,
		Maximum: a.Max,
	}
	if a.Pattern.Regexp != nil {
		field.Pattern = a.Pattern.String()
	}
	switch a.Type {
	case "walltime", "memory":
		field.Type, field.Format = "string", string(a.Type)
	case "list":
		field.Type = "string"
		field = &jsonschema.Schema{Type: "array", Items: field}
	}
	field.Title, field.Description = cmp.Or(a.Title, name), a.Description
	if a.Default != nil {
		// Loading has checked the default, but it may be spelled in a way that the form refuses.
		preset, _ := a.read(a.Default)
		if items, isList := preset.([]any); isList {
			preset = append([]any{}, items...)
		} else if field.Format != "" {
			preset = a.Default
		}
		field.Default, _ = json.Marshal(preset)
	}
	return field
}
