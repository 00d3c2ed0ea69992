package document

import (
	"maps"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

type described interface {
	Schema() *jsonschema.Schema
}

// Schema returns the JSON Schema of what Decode accepts for a type. Descriptions
// come from jsonschema tags.
func Schema(of reflect.Type) (*jsonschema.Schema, error) { return SchemaWith(of, nil) }

// SchemaWith is Schema with the schemas of some types given.
func SchemaWith(of reflect.Type, given map[reflect.Type]*jsonschema.Schema) (*jsonschema.Schema, error) {
	custom := map[reflect.Type]*jsonschema.Schema{}
	if err := collectSchemas(of, given, custom); err != nil {
		return nil, err
	}
	maps.Copy(custom, given)
	return jsonschema.ForType(of, &jsonschema.ForOptions{TypeSchemas: custom})
}

// collectSchemas finds the types below of whose written form is not their Go form.
func collectSchemas(of reflect.Type, given, custom map[reflect.Type]*jsonschema.Schema) error {
	switch special := reflect.New(of).Interface().(type) {
	case described:
		custom[of] = special.Schema()
		return nil
	case Enum:
		custom[of] = &jsonschema.Schema{Type: "string", Enum: Anys(special.Choices())}
		return nil
	case table:
		entry, err := SchemaWith(special.entryType(), given)
		custom[of] = &jsonschema.Schema{Type: "object", AdditionalProperties: entry}
		return err
	}
	switch of.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return collectSchemas(of.Elem(), given, custom)
	case reflect.Struct:
		for _, field := range fieldsOf(of) {
			if err := collectSchemas(of.FieldByIndex(field.index).Type, given, custom); err != nil {
				return err
			}
		}
	}
	return nil
}

// Anys converts a list to the form that schemas and parsed documents use.
func Anys[T any](items []T) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = item
	}
	return converted
}
