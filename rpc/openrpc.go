package rpc

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/resourcemgr"
	"slipway/rpc/dap"
	"slipway/rpc/internal/wire"
)

type specification struct {
	OpenRPC       string            `json:"openrpc"`
	Info          map[string]string `json:"info"`
	Methods       []methodObject    `json:"methods"`
	Notifications []methodObject    `json:"x-notifications"`
	Questions     []methodObject    `json:"x-clientMethods"`
	DebugRequests []methodObject    `json:"x-debugRequests"`
	DebugEvents   []methodObject    `json:"x-debugEvents"`
	Components    components        `json:"components"`
}

type methodObject struct {
	Name           string       `json:"name"`
	Summary        string       `json:"summary"`
	ParamStructure string       `json:"paramStructure"`
	Params         []descriptor `json:"params"`
	// ParamsType refers to the params as one object, which is how JSON-RPC libraries take them.
	ParamsType *jsonschema.Schema `json:"x-params"`
	Result     *descriptor        `json:"result,omitempty"`
}

type descriptor struct {
	Name        string             `json:"name"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

// describe makes the entry of a method, whose params are the component paramsName. result is nil for a notification.
func (c *components) describe(name, summary, paramsName string, params, result reflect.Type) (methodObject, error) {
	object := methodObject{Name: name, Summary: summary, ParamStructure: "by-name", Params: []descriptor{}}
	var err error
	object.ParamsType, err = c.refer(paramsName, params)
	if err != nil {
		return object, err
	}
	schema := c.resolved(object.ParamsType)
	for _, key := range schema.PropertyOrder {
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
		object.Result.Schema, err = c.schemaOf(result)
	}
	return object, err
}

// describeAll makes the entries of the requests, or of the events, that Slipway adds to the Debug Adapter Protocol.
func (c *components) describeAll(extensions []dap.Extension, areRequests bool) (objects []methodObject, _ error) {
	empty := reflect.TypeFor[nothing]()
	for _, e := range extensions {
		params, result := cmp.Or(e.Params, empty), e.Result
		if areRequests {
			result = cmp.Or(result, empty)
		}
		object, err := c.describe(e.Name, e.Summary, protocolName(params), params, result)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func openRPC(version string) (*specification, error) {
	spec := &specification{
		OpenRPC:    "1.3.2",
		Info:       map[string]string{"title": "Slipway", "version": version},
		Components: components{Schemas: map[string]*jsonschema.Schema{}, types: map[string]reflect.Type{}},
	}
	types := &spec.Components
	for _, m := range methods() {
		object, err := types.describe(m.name, m.summary, identifier(m.name)+"Params", m.params, m.result)
		if err != nil {
			return nil, err
		}
		spec.Methods = append(spec.Methods, object)
	}
	for _, n := range notifications {
		object, err := types.describe(n.name, n.summary, protocolName(n.params), n.params, nil)
		if err != nil {
			return nil, err
		}
		spec.Notifications = append(spec.Notifications, object)
	}
	const promptSummary = "A question of a login, for a client that has said in initialize that it prompts. " +
		"Answers are neither stored nor logged. Once no request waits for the login any more, as when manager/start is " +
		"cancelled, the service withdraws the question with $/cancelRequest."
	question := reflect.TypeFor[resourcemgr.Prompt]()
	prompt, err := types.describe(authPrompt, promptSummary, protocolName(question), question, reflect.TypeFor[Answer]())
	if err != nil {
		return nil, err
	}
	spec.Questions = []methodObject{prompt}
	if spec.DebugRequests, err = types.describeAll(dap.Requests(), true); err != nil {
		return nil, err
	}
	if spec.DebugEvents, err = types.describeAll(dap.Events(), false); err != nil {
		return nil, err
	}
	// OpenRPC's own generator names a type after each title, and another after each method, as JobList after job/list.
	for _, m := range spec.Methods {
		if namesake := types.Schemas[identifier(m.Name)]; namesake != nil {
			namesake.Title += "Result"
		}
	}
	_, err = types.schemaOf(reflect.TypeFor[wire.ErrorData]())
	return spec, err
}

func discover(r *request, _ *nothing) (json.RawMessage, error) {
	document, err := openRPC(r.version)
	if err != nil {
		return nil, err
	}
	return json.Marshal(document)
}
