package rpc

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

func requireCurrent(t *testing.T, path, marker, generated string) {
	text, _ := os.ReadFile(path)
	written, _, _ := strings.Cut(string(text), marker)
	want := written + marker + generated
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		return
	}
	require.Equal(t, want, string(text), "run go test ./rpc -update")
}

func TestTheDefinitionSchemaIsCurrent(t *testing.T) {
	schema, err := definitions.Schema()
	require.NoError(t, err)
	text, err := json.MarshalIndent(schema, "", "  ")
	require.NoError(t, err)
	requireCurrent(t, "../docs/definition.schema.json", "", string(text)+"\n")
}

// typesOf returns the JSON types that a schema allows, without null.
func typesOf(schema *jsonschema.Schema) []string {
	types := append(slices.Clone(schema.Types), schema.Type)
	return slices.DeleteFunc(types, func(name string) bool { return name == "" || name == "null" })
}

func optionalMark(required bool) string {
	if required {
		return ""
	}
	return "?"
}

func nameOf(reference *jsonschema.Schema) string {
	return strings.TrimPrefix(reference.Ref, componentPath)
}

// eachSchema calls visit with a schema and all that is written out within it.
func eachSchema(schema *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(schema)
	for _, property := range schema.Properties {
		eachSchema(property, visit)
	}
	eachSchema(schema.Items, visit)
	eachSchema(schema.AdditionalProperties, visit)
}

// page writes the reference. It spells out an object where it is used, unless that is in several places.
type page struct {
	*components
	uses map[string]int
}

func newPage(spec *specification) page {
	p := page{&spec.Components, map[string]int{}}
	count := func(schema *jsonschema.Schema) { p.uses[nameOf(schema)]++ }
	for _, schema := range spec.Components.Schemas {
		eachSchema(schema, count)
	}
	for _, m := range slices.Concat(spec.Methods, spec.Notifications, spec.Questions, spec.DebugRequests, spec.DebugEvents) {
		count(m.ParamsType)
		if m.Result != nil {
			count(m.Result.Schema)
		}
	}
	return p
}

// hasSection reports whether a component is listed under Types.
func (p page) hasSection(name string) bool {
	return name != "" && p.uses[name] != 1 && len(p.Schemas[name].Properties) > 0
}

func (p page) typeName(schema *jsonschema.Schema) string {
	types := typesOf(schema)
	switch name, enum := nameOf(schema), p.resolved(schema).Enum; {
	case p.hasSection(name):
		return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
	case enum != nil:
		return name + ": " + strings.ReplaceAll(strings.Trim(fmt.Sprint(enum), "[]"), " ", ", ")
	case name != "":
		return name
	case len(types) == 1 && schema.Items != nil:
		return "list of " + p.typeName(schema.Items)
	case schema.AdditionalProperties != nil:
		return "map of " + p.typeName(schema.AdditionalProperties)
	case schema.Format == "date-time":
		return "time"
	}
	return cmp.Or(strings.Join(types, " or "), "any")
}

// rows spells out nested objects with dotted keys.
func (p page) rows(prefix string, schema *jsonschema.Schema) (text string) {
	if p.hasSection(nameOf(schema)) {
		return ""
	}
	schema = p.resolved(schema)
	for _, key := range schema.PropertyOrder {
		text += p.row(prefix+key, schema.Properties[key], slices.Contains(schema.Required, key))
	}
	return text
}

func (p page) row(key string, schema *jsonschema.Schema, required bool) string {
	text := fmt.Sprintf("| `%s`%s | %s | %s |\n", key, optionalMark(required), p.typeName(schema), schema.Description)
	switch {
	case schema.Items != nil:
		return text + p.rows(key+"[].", schema.Items)
	case schema.AdditionalProperties != nil:
		return text + p.rows(key+".*.", schema.AdditionalProperties)
	}
	return text + p.rows(key+".", schema)
}

func markdownTable(heading, rows string) string {
	if rows == "" {
		return ""
	}
	return "\n| " + heading + " | type | |\n| --- | --- | --- |\n" + rows
}

func (p page) section(m methodObject) string {
	text := fmt.Sprintf("\n### %s\n\n%s\n", m.Name, m.Summary)
	if m.Result == nil {
		text += "\nParams: " + p.typeName(m.ParamsType) + ".\n"
	}
	text += markdownTable("param", p.rows("", m.ParamsType))
	if m.Result == nil || len(p.resolved(m.Result.Schema).Properties) == 0 {
		return text
	}
	text += "\nResult: " + p.typeName(m.Result.Schema) + ".\n"
	return text + markdownTable("result", p.rows("", m.Result.Schema))
}

func TestTheProtocolPageIsCurrent(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	p := newPage(spec)
	text := "\n## Methods\n\nA key with ? may be absent.\n"
	for _, m := range spec.Methods {
		text += p.section(m)
	}
	text += "\n## Notifications\n"
	for _, m := range spec.Notifications {
		text += p.section(m)
	}
	text += "\n## Requests to the client\n"
	for _, m := range spec.Questions {
		text += p.section(m)
	}
	text += "\n## Requests to the debug adapter\n\nSlipway adds these to the Debug Adapter Protocol. " +
		"The params are a request's `arguments`, and the result is its response's `body`.\n"
	for _, m := range spec.DebugRequests {
		text += p.section(m)
	}
	text += "\n## Events of the debug adapter\n\nThe params are an event's `body`.\n"
	for _, m := range spec.DebugEvents {
		text += p.section(m)
	}
	text += "\n## Types\n"
	for _, name := range slices.Sorted(maps.Keys(spec.Components.Schemas)) {
		if p.hasSection(name) {
			text += "\n### " + name + "\n" + markdownTable("key", p.rows("", p.Schemas[name]))
		}
	}
	const marker = "<!-- The rest is generated from the method table: go test ./rpc -update -->\n"
	requireCurrent(t, "../docs/protocol.md", marker, text)
}
