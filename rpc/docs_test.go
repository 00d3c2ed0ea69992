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

func typeName(schema *jsonschema.Schema) string {
	types := typesOf(schema)
	switch name := strings.TrimPrefix(schema.Ref, componentPath); {
	case name != "":
		return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
	case schema.Enum != nil:
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(schema.Enum), "[]"), " ", ", ")
	case len(types) == 1 && schema.Items != nil:
		return "list of " + typeName(schema.Items)
	case schema.AdditionalProperties != nil:
		return "map of " + typeName(schema.AdditionalProperties)
	case schema.Format == "date-time":
		return "time"
	}
	return cmp.Or(strings.Join(types, " or "), "any")
}

// rows spells out nested objects with dotted keys.
func rows(prefix string, schema *jsonschema.Schema) (text string) {
	for _, key := range schema.PropertyOrder {
		text += row(prefix+key, schema.Properties[key], slices.Contains(schema.Required, key))
	}
	return text
}

func row(key string, schema *jsonschema.Schema, required bool) string {
	text := fmt.Sprintf("| `%s`%s | %s | %s |\n", key, optionalMark(required), typeName(schema), schema.Description)
	if schema.Items != nil {
		return text + rows(key+"[].", schema.Items)
	}
	return text + rows(key+".", schema)
}

func markdownTable(heading, rows string) string {
	if rows == "" {
		return ""
	}
	return "\n| " + heading + " | type | |\n| --- | --- | --- |\n" + rows
}

var describedKeys = []string{"name", "source", "kind", "title", "form", "resourcesForm"}

func section(m methodObject) string {
	var params string
	for _, p := range m.Params {
		params += row(p.Name, p.Schema, p.Required)
	}
	text := fmt.Sprintf("\n### %s\n\n%s\n", m.Name, m.Summary)
	switch {
	case m.Name == jobChanged:
		return text + "\nParams: [Job](#job).\n"
	case m.Name == managerChanged:
		return text + "\nParams: [Manager](#manager).\n"
	case m.Result == nil:
		return text + markdownTable("param", params)
	case m.Result.Schema.Ref != "":
		return text + markdownTable("param", params) + "\nResult: " + typeName(m.Result.Schema) + ".\n"
	case m.Name == "definition/describe":
		// The rest is the definition itself, which has a page of its own.
		m.Result.Schema.PropertyOrder = describedKeys
	}
	return text + markdownTable("param", params) + markdownTable("result", rows("", m.Result.Schema))
}

func TestTheProtocolPageIsCurrent(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	text := "\n## Methods\n\nA key with ? may be absent.\n"
	for _, m := range spec.Methods {
		text += section(m)
	}
	text += "\n## Notifications\n"
	for _, m := range spec.Notifications {
		text += section(m)
	}
	text += "\n## Requests to the client\n"
	for _, m := range spec.Questions {
		text += section(m)
	}
	text += "\n## Types\n"
	for _, name := range slices.Sorted(maps.Keys(spec.Components.Schemas)) {
		text += "\n### " + name + "\n" + markdownTable("key", rows("", spec.Components.Schemas[name]))
	}
	const marker = "<!-- The rest is generated from the method table: go test ./rpc -update -->\n"
	requireCurrent(t, "../docs/protocol.md", marker, text)
}
