package rpc

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
)

const componentPath = "#/components/schemas/"

// describedKeys are the keys of a described definition that a client draws from. The others are the definition
// itself, whose schema definition/schema gives.
var describedKeys = []string{"name", "source", "kind", "title", "form", "resourcesForm"}

// components collects the named types of the OpenRPC document: every struct and enum that a message can hold.
// Objects are left open, since later versions are free to add keys.
type components struct {
	Schemas map[string]*jsonschema.Schema `json:"schemas"`
	types   map[string]reflect.Type
}

// schemaOf returns a type's schema, in which each struct and enum is a reference.
func (c *components) schemaOf(of reflect.Type) (*jsonschema.Schema, error) {
	switch reflect.New(of).Interface().(type) {
	case *json.RawMessage:
		return &jsonschema.Schema{Type: "object"}, nil
	case *[]byte:
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}, nil
	case *time.Time:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}, nil
	case document.Enum:
		return c.refer(protocolName(of), of)
	case interface{ Schema() *jsonschema.Schema }:
		return document.Schema(of)
	}
	switch of.Kind() {
	case reflect.Struct:
		return c.refer(protocolName(of), of)
	case reflect.Pointer:
		return c.schemaOf(of.Elem())
	case reflect.Slice:
		items, err := c.schemaOf(of.Elem())
		return &jsonschema.Schema{Type: "array", Items: items}, err
	case reflect.Map:
		values, err := c.schemaOf(of.Elem())
		return &jsonschema.Schema{Type: "object", AdditionalProperties: values}, err
	case reflect.Int64:
		return &jsonschema.Schema{Type: "integer", Format: "int64"}, nil
	}
	return document.Schema(of)
}

// refer makes a struct or an enum the component of a name, and returns a reference to it.
func (c *components) refer(name string, of reflect.Type) (reference *jsonschema.Schema, err error) {
	reference = &jsonschema.Schema{Ref: componentPath + name}
	if known, taken := c.types[name]; taken {
		if known != of {
			return nil, fmt.Errorf("%v and %v are both named %s; rename one in rpc/typenames.go", known, of, name)
		}
		return reference, nil
	}
	c.types[name] = of
	var schema *jsonschema.Schema
	if of.Kind() == reflect.Struct {
		schema, err = c.objectOf(of)
	} else {
		schema, err = document.Schema(of)
	}
	if err != nil {
		return nil, err
	}
	schema.Title = name
	c.Schemas[name] = schema
	return reference, nil
}

func (c *components) objectOf(structure reflect.Type) (*jsonschema.Schema, error) {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, field := range reflect.VisibleFields(structure) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		undescribed := structure == reflect.TypeFor[describedDefinition]() && !slices.Contains(describedKeys, key)
		if key == "" || key == "-" || undescribed {
			continue
		}
		property, err := c.schemaOf(field.Type)
		if err != nil {
			return nil, err
		}
		if description := field.Tag.Get("jsonschema"); description != "" {
			property.Description = description
		}
		if object.Properties[key] == nil {
			object.PropertyOrder = append(object.PropertyOrder, key)
		}
		object.Properties[key] = property
		if options == "" && property.Type == "array" {
			// An empty list may be written as null.
			property.Type, property.Types = "", []string{"null", "array"}
		}
		if options == "" {
			object.Required = append(object.Required, key)
		}
	}
	return object, nil
}

// resolved returns the component that a schema refers to, or else the schema.
func (c *components) resolved(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema.Ref == "" {
		return schema
	}
	return c.Schemas[strings.TrimPrefix(schema.Ref, componentPath)]
}
