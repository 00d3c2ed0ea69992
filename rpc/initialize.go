package rpc

import "github.com/google/jsonschema-go/jsonschema"

// initializeParams takes whatever an editor says about itself.
type initializeParams struct{ prompts bool }

func (p *initializeParams) Decode(value any) error {
	params, _ := value.(map[string]any)
	capabilities, _ := params["capabilities"].(map[string]any)
	p.prompts = capabilities["prompts"] == true
	return nil
}

func (*initializeParams) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"capabilities": {
			Type:          "object",
			Description:   "What the client can do. Other keys are ignored.",
			PropertyOrder: []string{"prompts"},
			Properties: map[string]*jsonschema.Schema{
				"prompts": {Type: "boolean", Description: "It answers auth/prompt."},
			},
		},
	}}
}

type serviceInfo struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Protocol int    `json:"protocol"`
}

func initialize(r *request, p *initializeParams) (serviceInfo, error) {
	r.prompts.CompareAndSwap(false, p.prompts)
	r.rm.Resume()
	return serviceInfo{Name: "slipway", Version: r.version, Protocol: protocol}, nil
}
