package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// promises holds what clients, scripts and users' files rely on: for each method, key, verb and flag, the facts about it.
type promises map[string][]string

// required is the one fact that may go, and that may not come to a key whose table is already promised.
const required = "required"

func (p promises) add(subject string, facts ...string) {
	p[subject] = slices.Compact(slices.Sorted(slices.Values(append(p[subject], facts...))))
}

// addSchema records a value and all below it. Input may come to take more types; output may not come to have more.
func (p promises) addSchema(subject string, schema *jsonschema.Schema, input bool) {
	if schema == nil {
		return
	}
	reference := strings.TrimPrefix(schema.Ref, "#/components/schemas/")
	types := slices.DeleteFunc(append(slices.Clone(schema.Types), schema.Type, reference),
		func(name string) bool { return name == "" || name == "null" })
	switch {
	case input && schema.Enum != nil:
		types = []string{"choice"}
	case !input || len(types) == 0:
		types = []string{cmp.Or(strings.Join(types, " or "), "any")}
	}
	p.add(subject, types...)
	for _, value := range schema.Enum {
		p.add(subject, fmt.Sprint("=", value))
	}
	for key, property := range schema.Properties {
		p.addSchema(subject+"."+key, property, input)
	}
	presence := "always"
	if input {
		presence = required
	}
	for _, key := range schema.Required {
		p.add(subject+"."+key, presence)
	}
	p.addSchema(subject+"[]", schema.Items, input)
	if more := schema.AdditionalProperties; more != nil && more.Not == nil {
		p.addSchema(subject+".*", more, input)
	}
}

type described struct {
	Name   string
	Params []struct {
		Name     string
		Required bool
		Schema   *jsonschema.Schema
	}
	Result struct{ Schema *jsonschema.Schema }
}

func (p promises) addMethods(kind string, methods []described, served bool) {
	for _, method := range methods {
		params := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		for _, param := range method.Params {
			params.Properties[param.Name] = param.Schema
			if param.Required {
				params.Required = append(params.Required, param.Name)
			}
		}
		p.addSchema(kind+" "+method.Name+" params", params, served)
		p.addSchema(kind+" "+method.Name+" result", method.Result.Schema, !served)
	}
}

// sharedTypes are promised once, by name. The other types are promised in each place where they are used.
var sharedTypes = []string{"ErrorData", "Job", "Launch", "Manager", "Node", "Queue", "SystemJob"}

type openRPC struct {
	Methods       []described
	Notifications []described `json:"x-notifications"`
	Questions     []described `json:"x-clientMethods"`
	DebugRequests []described `json:"x-debugRequests"`
	DebugEvents   []described `json:"x-debugEvents"`
	Components    struct{ Schemas map[string]*jsonschema.Schema }
}

// discover returns the OpenRPC document, with all but the sharedTypes spelled out in place.
func discover(c *st.Client) openRPC {
	spec := st.Call[openRPC](c, "rpc.discover", nil)
	for _, schema := range spec.Components.Schemas {
		spec.spellOut(schema)
	}
	all := slices.Concat(spec.Methods, spec.Notifications, spec.Questions, spec.DebugRequests, spec.DebugEvents)
	for _, method := range all {
		for _, param := range method.Params {
			spec.spellOut(param.Schema)
		}
		spec.spellOut(method.Result.Schema)
	}
	return spec
}

func (spec openRPC) spellOut(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if name := strings.TrimPrefix(schema.Ref, "#/components/schemas/"); name != "" && !slices.Contains(sharedTypes, name) {
		*schema = *spec.Components.Schemas[name]
	}
	for _, property := range schema.Properties {
		spec.spellOut(property)
	}
	spec.spellOut(schema.Items)
	spec.spellOut(schema.AdditionalProperties)
}

// addProtocol covers manager files and saved launches too, whose keys are those of manager/add and Launch.
func (p promises) addProtocol(c *st.Client) {
	spec := discover(c)
	p.addMethods("method", spec.Methods, true)
	p.addMethods("notification", spec.Notifications, false)
	p.addMethods("question", spec.Questions, false)
	p.addMethods("debug request", spec.DebugRequests, true)
	p.addMethods("debug event", spec.DebugEvents, false)
	for name, schema := range spec.Components.Schemas {
		p.add("name "+name, schema.Type)
		if slices.Contains(sharedTypes, name) {
			p.addSchema("type "+name, schema, name == "Launch")
		}
	}
}

func (p promises) addDefinitions(c *st.Client) {
	p.addSchema("file definition", st.Call[*jsonschema.Schema](c, "definition/schema", nil), true)
	definitions := st.Call[struct{ Definitions []struct{ Name, Kind string } }](c, "definition/list", nil).Definitions
	for _, entry := range definitions {
		forms := st.Call[struct{ Form, ResourcesForm *jsonschema.Schema }](c, "definition/describe", M{"name": entry.Name})
		p.add("built-in "+entry.Name, entry.Kind)
		p.addSchema("built-in "+entry.Name+" attributes", forms.Form, true)
		p.addSchema("built-in "+entry.Name+" resources", forms.ResourcesForm, true)
	}
}

var flagHelp = regexp.MustCompile(`^ +(?:(-\w), )?(--[\w-]+)( \S+)?`)

// addCommand reads a command's help, and that of each command below it.
func (p promises) addCommand(h *st.Home, words ...string) {
	help := h.Run(append(slices.Clone(words), "--help")...)
	require.Zero(h.T, help.Code, help.Stderr)
	subject, section := strings.Join(append([]string{"slipway"}, words...), " "), ""
	p.add(subject, "command")
	_, usage, _ := strings.Cut(help.Stdout, "Usage:\n")
	for line := range strings.Lines(usage) {
		fields, flag := strings.Fields(strings.ReplaceAll(line, ",", "")), flagHelp.FindStringSubmatch(line)
		switch {
		case len(fields) == 0:
		case line[0] != ' ':
			section = strings.TrimSpace(line)
		case section == "Aliases:":
			p.add(subject, fields...)
		case section == "Flags:" && flag != nil && flag[2] != "--help":
			kind := "value"
			if flag[3] == "" {
				kind = "switch"
			}
			p.add(subject+" "+flag[2], append(strings.Fields(flag[1]), kind)...)
		case !slices.Contains([]string{"", "Examples:", "Flags:", "Global Flags:"}, section):
			p.addCommand(h, append(slices.Clone(words), fields[0])...)
		}
	}
}

// brokenBy lists the promises that a later version does not keep.
func (p promises) brokenBy(later promises) (broken []string) {
	for subject, facts := range p {
		lost := slices.DeleteFunc(slices.Clone(facts), func(fact string) bool {
			return fact == required || slices.Contains(later[subject], fact)
		})
		if later[subject] == nil {
			broken = append(broken, subject+" is gone")
		} else if len(lost) > 0 {
			broken = append(broken, subject+" has lost "+strings.Join(lost, ", "))
		}
	}
	for subject, facts := range later {
		if !slices.Contains(facts, required) || slices.Contains(p[subject], required) {
			continue
		}
		if table := subject[:strings.LastIndex(subject, ".")]; p[table] != nil {
			broken = append(broken, subject+" has become required")
		}
	}
	slices.Sort(broken)
	return broken
}

// Each line of the file is a subject and its facts, between tabs. With -update it takes in what is new, and loses nothing.
func TestPromisesAreKept(t *testing.T) {
	c := st.Serve(t)
	path, made, now := st.Repository("testdata/promises.txt"), promises{}, promises{}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		made.add(fields[0], fields[1:]...)
	}
	now.addProtocol(c)
	now.addDefinitions(c)
	now.addCommand(c.Home)
	if broken := made.brokenBy(now); len(broken) > 0 {
		t.Fatalf("users rely on all that %s lists, and\n%s", path, strings.Join(broken, "\n"))
	}
	if *update {
		var lines strings.Builder
		for _, subject := range slices.Sorted(maps.Keys(now)) {
			made.add(subject, now[subject]...)
			fmt.Fprintf(&lines, "%s\t%s\n", subject, strings.Join(made[subject], "\t"))
		}
		require.NoError(t, os.WriteFile(path, []byte(lines.String()), 0o644))
	}
}

func TestWhatBreaksAPromise(t *testing.T) {
	const id, state = `"id": {"type": "string"}`, `"state": {"type": "string", "enum": ["a", "b"]}`
	read := func(properties, requires string, input bool) promises {
		p := promises{}
		text := `{"type": "object", "properties": {` + properties + `}, "required": [` + requires + `]}`
		p.addSchema("m", new(st.Decode[jsonschema.Schema](t, []byte(text))), input)
		return p
	}
	for _, c := range []struct{ properties, requires, asInput, asOutput string }{
		{
			id + "," + state + `, "more": {"type": "object", "properties": {` + id + `}, "required": ["id"]}`,
			`"id"`,
			"",
			"",
		},
		{id, `"id"`, "m.state is gone", "m.state is gone"},
		{id + `, "state": {"type": "string", "enum": ["a", "c"]}`, `"id"`, "m.state has lost =b", "m.state has lost =b"},
		{`"id": {"type": "integer"},` + state, `"id"`, "m.id has lost string", "m.id has lost string"},
		{`"id": {"type": ["string", "array"]},` + state, `"id"`, "", "m.id has lost string"},
		{`"id": {"type": "string", "enum": ["x"]},` + state, `"id"`, "m.id has lost string", ""},
		{id + "," + state, "", "", "m.id has lost always"},
		{id + "," + state, `"id", "state"`, "m.state has become required", ""},
		{id + "," + state + `, "more": {}`, `"id", "more"`, "m.more has become required", ""},
	} {
		for input, want := range map[bool]string{true: c.asInput, false: c.asOutput} {
			broken := read(id+","+state, `"id"`, input).brokenBy(read(c.properties, c.requires, input))
			require.Equal(t, want, strings.Join(broken, "\n"), "%+v", c)
		}
	}
}
