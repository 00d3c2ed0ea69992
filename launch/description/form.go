package description

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/launch/debug/relay"
)

// Form returns a JSON Schema of the keys that a definition takes in a launch.
func Form(definition *definitions.Definition) *jsonschema.Schema {
	form := definition.Form()
	if definition.Kind != definitions.Debugger {
		return form
	}
	form.PropertyOrder = slices.Concat([]string{"mode", "ranks"}, form.PropertyOrder)
	form.Properties["mode"] = &jsonschema.Schema{
		Type:    "string",
		Title:   "Mode",
		Enum:    document.Anys(relay.Session.Choices()),
		Default: []byte(`"` + relay.Session + `"`),
		Description: "session is for a debug adapter, server for an editor's own gdb, " +
			"and unattended records stacks on a crash and before walltime.",
	}
	form.Properties["ranks"] = &jsonschema.Schema{
		Type:        "string",
		Title:       "Ranks to debug",
		Description: "Such as 0,5-7; all by default. The rest run free.",
	}
	return form
}
