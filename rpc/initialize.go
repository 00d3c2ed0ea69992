package rpc

// initializeParams takes whatever an editor says about itself.
type initializeParams struct {
	Capabilities clientCapabilities `json:"capabilities,omitzero" jsonschema:"What the client can do. Other keys are ignored."`
}

type clientCapabilities struct {
	Prompts bool `json:"prompts,omitempty" jsonschema:"It answers auth/prompt."`
}

func (p *initializeParams) Decode(value any) error {
	params, _ := value.(map[string]any)
	capabilities, _ := params["capabilities"].(map[string]any)
	p.Capabilities.Prompts = capabilities["prompts"] == true
	return nil
}

type serviceInfo struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Protocol int    `json:"protocol"`
}

func initialize(r *request, p *initializeParams) (serviceInfo, error) {
	r.prompts.CompareAndSwap(false, p.Capabilities.Prompts)
	r.rm.Resume()
	return serviceInfo{Name: "slipway", Version: r.version, Protocol: protocol}, nil
}
