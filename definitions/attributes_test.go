package definitions_test

import (
	"encoding/json"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
)

const toyAttributes = `
[attributes]
mode = {choices = ["fast", "c", "C"], default = "FAST", title = "Mode", description = "How."}
count = {type = "integer", min = 1, max = 2000000}
ratio = {type = "number", choices = [1.0, 2.5]}
flag = {type = "boolean", default = true}
project = {pattern = '^p\d+$', required = true}
tags = {type = "list", choices = ["a", "b"], default = "a"}
limit = {type = "walltime", choices = ["1h", "2h"], default = "1h"}
heap = {type = "memory"}
[env]
mode = "{{.attributes.mode}}"
count = "{{.attributes.count}}"
ratio = "{{.attributes.ratio}}"
flag = "{{.attributes.flag}}"
project = "{{.attributes.project}}"
tags = "{{join \"+\" .attributes.tags}}"
limit = "{{.attributes.limit}}"
heap = "{{.attributes.heap}}"
`

type settingsMap = map[string]any

func toyEnv(t *testing.T, d *definitions.Definition, layers ...settingsMap) map[string]string {
	t.Helper()
	scope, err := d.Scope(definitions.Variables{}, layers...)
	require.NoError(t, err)
	variables, err := scope.Env()
	require.NoError(t, err)
	env := map[string]string{}
	for _, variable := range variables {
		env[variable.Name] = variable.Value.Text()
	}
	return env
}

func TestAttributesTakeTheirTypes(t *testing.T) {
	d := toyWith(t, toyAttributes)
	assert.Equal(t, map[string]string{"mode": "fast", "flag": "true", "tags": "a", "limit": "3600"}, toyEnv(t, d))
	manager := settingsMap{"mode": "c", "count": 4.0, "ratio": int64(1), "heap": "1K"}
	launch := settingsMap{"MODE": "C", "flag": false, "project": "p1", "tags": []any{"B", "a"}, "limit": "120m"}
	assert.Empty(t, definitions.CheckAttributes(manager, d))
	assert.Empty(t, definitions.CheckAttributes(launch, d))
	assert.Equal(t, map[string]string{
		"mode": "C", "count": "4", "ratio": "1", "heap": "1024", "flag": "false", "project": "p1", "tags": "b+a",
		"limit": "7200",
	}, toyEnv(t, d, manager, launch))
	assert.Equal(t, map[string]string{"flag": "true", "limit": "3600"},
		toyEnv(t, d, settingsMap{"mode": "", "tags": []any{}}))
}

func TestAttributesRefuse(t *testing.T) {
	d := toyWith(t, toyAttributes)
	second := toyWith(t, "attributes.Heap.type = 'boolean'")
	for given, want := range map[string]string{
		`{"mode":"slow"}`: "mode: must be one of fast, c, C", `{"mdoe":1}`: `nearest is "mode"`,
		`{"mode":"c","Mode":"c"}`: "same attribute",
		`{"count":0}`:             "at least 1,", `{"count":2000001}`: "at most 2000000,",
		`{"count":1.5}`: "whole number",
		`{"count":"1"}`: "whole number",
		`{"ratio":2}`:   "one of 1, 2.5", `{"flag":"yes"}`: "true or false", `{"project":"x"}`: "matches",
		`{"project":"p\u0000"}`: "NUL",
		`{"tags":["a","z"]}`:    "item 2 must be one of", `{"limit":"3h"}`: "one of 1h, 2h", `{"heap":4}`: "add a unit",
		`{"heap":"4G"}`: "true or false",
	} {
		var values settingsMap
		require.Empty(t, document.DecodeJSON([]byte(given), &values))
		assert.ErrorContains(t, definitions.CheckAttributes(values, d, second).Err(), want, given)
	}
}

func TestRulesAndRequiredAttributes(t *testing.T) {
	d := toyWith(t, toyAttributes+`[rules]
many = {when = '{{gt .attributes.count 8}}', key = "attributes.count", message = "{{.attributes.count}} is too many"}
slow = {when = '{{eq .attributes.mode "c"}}', message = "is slow", severity = "warning"}
held = {when = '{{.hold}}', message = "cannot hold", severity = "unsupported"}`)
	check := func(hold bool, given settingsMap) (fault.Problems, []string, error) {
		scope, err := d.Scope(definitions.Variables{Hold: hold}, given)
		require.NoError(t, err)
		return scope.Check()
	}
	problems, warnings, err := check(false, settingsMap{"count": int64(9), "mode": "c"})
	require.NoError(t, err)
	assert.EqualError(t, problems.Err(), "attributes.project: is required by site\nattributes.count: 9 is too many")
	assert.Equal(t, []string{"is slow"}, warnings)
	problems, warnings, err = check(false, settingsMap{"project": "p1"})
	require.NoError(t, err)
	assert.Empty(t, problems)
	assert.Empty(t, warnings)
	_, _, err = check(true, nil)
	assert.True(t, fault.Is(err, fault.Unsupported))
}

// asClientSees passes a schema through JSON, and returns a validator of TOML text.
func asClientSees(t *testing.T, schema *jsonschema.Schema) func(text string) error {
	t.Helper()
	encoded, err := json.Marshal(schema)
	require.NoError(t, err)
	var received jsonschema.Schema
	require.NoError(t, json.Unmarshal(encoded, &received))
	resolved, err := received.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	require.NoError(t, err)
	return func(text string) error {
		var values settingsMap
		require.NoError(t, toml.Unmarshal([]byte(text), &values))
		return resolved.Validate(values)
	}
}

func TestFormAgreesWithTheAttributes(t *testing.T) {
	form := toyWith(t, toyAttributes).Form()
	assert.Equal(t, []string{"raw", "mode", "count", "ratio", "flag", "project", "tags", "limit", "heap"},
		form.PropertyOrder)
	encoded, err := json.Marshal(form.Properties["mode"])
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"string","title":"Mode","description":"How.","default":"fast","enum":["fast","c","C"]}`,
		string(encoded))
	validate := asClientSees(t, form)
	assert.NoError(t, validate("project = 'p1'\ncount = 3\ntags = ['b']\nheap = '1G'"))
	for _, text := range []string{"", "project = 'x'", "project = 'p1'\ncount = 0", "project = 'p1'\ntags = ['z']"} {
		assert.Error(t, validate(text), text)
	}
}

func TestResourcesFormOffersWhatIsHonoured(t *testing.T) {
	form, err := toyWith(t, "resources.queue = 'short'\ndirectives.nodes = '{{.layout.nodes}}'").ResourcesForm()
	require.NoError(t, err)
	assert.Equal(t, []string{"ranks", "nodes", "ranksPerNode", "threads", "walltime", "queue", "account"},
		form.PropertyOrder)
	assert.JSONEq(t, `"short"`, string(form.Properties["queue"].Default))
	assert.Equal(t, "integer", form.Properties["ranks"].Type)
	assert.Error(t, asClientSees(t, form)("gpus = 1"))
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	schema, err := definitions.Schema()
	require.NoError(t, err)
	validate := asClientSees(t, schema)
	for _, text := range []string{toyScheduler, toyAttributes, toyImport, toyFailures,
		"extends = 'toy'\nresources = {ranks = 2, memory = '1G'}"} {
		assert.NoError(t, validate(text))
	}
	for _, text := range []string{"titel = 'x'", "kind = 'tool'", "grace = 30", "commands.submit.argv = 'sub'",
		"directives.a = [1]", "parsers.p.cases.c.skip = 1"} {
		assert.Error(t, validate(text), text)
		_, err := tryToy(t, text)
		assert.Error(t, err, text)
	}
}
