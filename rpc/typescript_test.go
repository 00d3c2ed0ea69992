package rpc

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
)

func typeScript(schema *jsonschema.Schema) string {
	if schema == nil {
		return "unknown"
	}
	var choices []string
	for _, choice := range schema.Enum {
		choices = append(choices, fmt.Sprintf("%q", choice))
	}
	for _, name := range typesOf(schema) {
		switch {
		case schema.Enum != nil:
		case name == "integer":
			choices = append(choices, "number")
		case name == "array":
			choices = append(choices, "Array<"+typeScript(schema.Items)+">")
		case name == "object" && len(schema.Properties) == 0:
			choices = append(choices, "Record<string, "+typeScript(schema.AdditionalProperties)+">")
		case name == "object":
			var members []string
			for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
				mark := optionalMark(slices.Contains(schema.Required, key))
				members = append(members, key+mark+": "+typeScript(schema.Properties[key]))
			}
			choices = append(choices, "{ "+strings.Join(members, "; ")+" }")
		default:
			choices = append(choices, name)
		}
	}
	if schema.Ref != "" {
		return nameOf(schema)
	} else if len(choices) == 0 {
		return "unknown"
	}
	return strings.Join(choices, " | ")
}

// typeScriptInterface maps each method to its params and its result, and each notification to its params.
func typeScriptInterface(name string, methods []methodObject) string {
	text := "\nexport interface " + name + " {\n"
	for _, m := range methods {
		types := nameOf(m.ParamsType)
		if m.Result != nil {
			types = "[" + types + ", " + typeScript(m.Result.Schema) + "]"
		}
		text += fmt.Sprintf("  %q: %s;\n", m.Name, types)
	}
	return text + "}\n"
}

// With these, the type checker tells when the extension and the service disagree.
func TestTheExtensionsTypesAreCurrent(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	var text string
	for _, name := range slices.Sorted(maps.Keys(spec.Components.Schemas)) {
		text += fmt.Sprintf("\nexport type %s = %s;\n", name, typeScript(spec.Components.Schemas[name]))
	}
	text += typeScriptInterface("Methods", slices.Concat(spec.Methods, spec.Questions))
	text += typeScriptInterface("Notifications", spec.Notifications)
	text += typeScriptInterface("DebugRequests", spec.DebugRequests)
	text += typeScriptInterface("DebugEvents", spec.DebugEvents)
	const marker = "// Generated from the method table: go test ./rpc -update\n"
	requireCurrent(t, "../editors/vscode/src/protocol.ts", marker, text)
}
