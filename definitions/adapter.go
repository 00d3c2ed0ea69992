package definitions

import (
	"encoding/json"
	"fmt"

	"slipway/definitions/document"
	"slipway/definitions/internal/template"
)

// Adapter describes a debugger that runs within the program's processes, and speaks DAP to the relay.
type Adapter struct {
	Programs  document.Pattern  `json:"programs,omitzero" jsonschema:"In debugpy: the programs for which it is the default, in place of gdb."`
	Arguments template.Template `json:"arguments,omitzero" jsonschema:"The arguments of DAP's request attach, as a JSON object. With this key the debugger is an adapter, which run must start."`
}

// HasAdapter reports whether a debugger speaks DAP, and not GDB/MI.
func (d *Definition) HasAdapter() bool { return !d.Adapter.Arguments.IsZero() }

// AdapterArguments renders the arguments of an adapter's request attach.
func (s *Scope) AdapterArguments() (arguments map[string]any, err error) {
	render := renderer{data: s.data}
	text := render.text(&s.definition.Adapter.Arguments)
	if render.err != nil {
		return nil, s.blame("adapter.arguments", render.err)
	}
	if err := json.Unmarshal([]byte(text), &arguments); err != nil {
		return nil, s.blame("adapter.arguments", fmt.Errorf("is not a JSON object: %w", err))
	}
	return arguments, nil
}
