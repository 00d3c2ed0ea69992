package rpc

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions/document"
	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/rpc/internal/wire"
)

type specification struct {
	OpenRPC       string            `json:"openrpc"`
	Info          map[string]string `json:"info"`
	Methods       []methodObject    `json:"methods"`
	Notifications []methodObject    `json:"x-notifications"`
	Questions     []methodObject    `json:"x-clientMethods"`
	Components    struct {
		Schemas map[string]*jsonschema.Schema `json:"schemas"`
	} `json:"components"`
}

type methodObject struct {
	Name           string       `json:"name"`
	Summary        string       `json:"summary"`
	ParamStructure string       `json:"paramStructure"`
	Params         []descriptor `json:"params"`
	Result         *descriptor  `json:"result,omitempty"`
}

type descriptor struct {
	Name        string             `json:"name"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

const componentPath = "#/components/schemas/"

// components are the types that several methods share.
var components = map[string]reflect.Type{
	"Launch":    reflect.TypeFor[description.Description](),
	"Job":       reflect.TypeFor[resourcemgr.Job](),
	"Manager":   reflect.TypeFor[resourcemgr.Manager](),
	"Queue":     reflect.TypeFor[resourcemgr.Queue](),
	"Node":      reflect.TypeFor[resourcemgr.Node](),
	"SystemJob": reflect.TypeFor[resourcemgr.SystemJob](),
	"ErrorData": reflect.TypeFor[wire.ErrorData](),
}

// schemaOf returns a type's schema, with references to the components. spellOut expands a type that is one itself.
func schemaOf(of reflect.Type, spellOut bool) (*jsonschema.Schema, error) {
	given := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
	}
	for name, component := range components {
		if component != of || !spellOut {
			given[component] = &jsonschema.Schema{Ref: componentPath + name}
		}
	}
	schema, err := document.SchemaWith(of, given)
	if err == nil {
		leaveOpen(schema)
	}
	return schema, err
}

// leaveOpen allows further keys, which later versions are free to add.
func leaveOpen(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Not != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		leaveOpen(property)
	}
	leaveOpen(schema.Items)
	leaveOpen(schema.AdditionalProperties)
}

func describeMethod(name, summary string, params, result reflect.Type) (methodObject, error) {
	object := methodObject{Name: name, Summary: summary, ParamStructure: "by-name", Params: []descriptor{}}
	schema, err := schemaOf(params, true)
	if err != nil {
		return object, err
	}
	keys := schema.PropertyOrder
	if keys == nil {
		keys = slices.Sorted(maps.Keys(schema.Properties))
	}
	for _, key := range keys {
		property := schema.Properties[key]
		object.Params = append(object.Params, descriptor{
			Name:        key,
			Description: property.Description,
			Required:    slices.Contains(schema.Required, key),
			Schema:      property,
		})
	}
	if result != nil {
		object.Result = &descriptor{Name: "result"}
		object.Result.Schema, err = schemaOf(result, false)
	}
	return object, err
}

func openRPC(version string) (*specification, error) {
	spec := &specification{OpenRPC: "1.3.2", Info: map[string]string{"title": "Slipway", "version": version}}
	for _, m := range methods() {
		object, err := describeMethod(m.name, m.summary, m.params, m.result)
		if err != nil {
			return nil, err
		}
		spec.Methods = append(spec.Methods, object)
	}
	for _, n := range notifications {
		object, err := describeMethod(n.name, n.summary, n.params, nil)
		if err != nil {
			return nil, err
		}
		spec.Notifications = append(spec.Notifications, object)
	}
	const promptSummary = "A question of a login, for a client that has said in initialize that it prompts. " +
		"Answers are neither stored nor logged. Once no request waits for the login any more, as when manager/start is " +
		"cancelled, the service withdraws the question with $/cancelRequest."
	prompt, err := describeMethod(authPrompt, promptSummary,
		reflect.TypeFor[resourcemgr.Prompt](), reflect.TypeFor[Answer]())
	if err != nil {
		return nil, err
	}
	spec.Questions = []methodObject{prompt}
	spec.Components.Schemas = map[string]*jsonschema.Schema{}
	for name, component := range components {
		schema, err := schemaOf(component, true)
		if err != nil {
			return nil, err
		}
		spec.Components.Schemas[name] = schema
	}
	return spec, nil
}

func discover(r *request, _ *nothing) (json.RawMessage, error) {
	document, err := openRPC(r.version)
	if err != nil {
		return nil, err
	}
	return json.Marshal(document)
}
