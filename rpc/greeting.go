package rpc

import "github.com/google/jsonschema-go/jsonschema"

// greeting takes whatever an editor says about itself.
type greeting struct{ prompts bool }

func (g *greeting) Decode(value any) error {
	params, _ := value.(map[string]any)
	capabilities, _ := params["capabilities"].(map[string]any)
	g.prompts = capabilities["prompts"] == true
	return nil
}

func (*greeting) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"capabilities": {
			Type: "object", Description: "What the client can do. Other keys are ignored.", PropertyOrder: []string{"prompts"},
			Properties: map[string]*jsonschema.Schema{"prompts": {Type: "boolean", Description: "It answers auth/prompt."}},
		},
	}}
}

type identity struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Protocol int    `json:"protocol"`
}

func initialize(r *request, p *greeting) (identity, error) {
	r.prompts.CompareAndSwap(false, p.prompts)
	r.jobs.Resume()
	return identity{Name: "slipway", Version: r.version, Protocol: protocol}, nil
}
