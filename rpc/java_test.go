package rpc

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"
)

// javaKeywords are those that a key could plausibly be. javac finds any other.
var javaKeywords = []string{"class", "default", "final", "long", "native", "new", "package", "return", "short"}

var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// javaConstant turns job/submit into JOB_SUBMIT, and notFound into NOT_FOUND.
func javaConstant(name string) string {
	words := notInName.ReplaceAllString(wordStart.ReplaceAllString(name, "${1}_$2"), "_")
	return strings.ToUpper(strings.Trim(words, "_"))
}

// javaTypes collects the components that the plug-in's methods refer to.
type javaTypes struct {
	*components
	// sent has the name of each component in use, and says whether params can hold it.
	sent map[string]bool
}

func (j javaTypes) use(schema *jsonschema.Schema, sent bool) {
	eachSchema(schema, func(part *jsonschema.Schema) {
		name := nameOf(part)
		wasSent, known := j.sent[name]
		if name == "" || name == "Launch" || known && (wasSent || !sent) {
			return
		}
		j.sent[name] = sent
		j.use(j.Schemas[name], sent)
	})
}

func (j javaTypes) typeOf(schema *jsonschema.Schema) string {
	switch name := nameOf(schema); {
	case name == "Launch":
		// The plug-in edits and saves launches, and must keep the keys that it does not know.
		return "JsonObject"
	case name != "" && j.Schemas[name].Enum != nil:
		// A Java enum would lose the values that later versions add.
		return "String"
	case name != "":
		return name
	}
	switch strings.Join(typesOf(schema), " ") {
	case "string":
		return "String"
	case "boolean":
		return "Boolean"
	case "integer":
		return "Long"
	case "number":
		return "Double"
	case "array":
		return "List<" + j.typeOf(schema.Items) + ">"
	case "object":
		if schema.AdditionalProperties == nil || j.typeOf(schema.AdditionalProperties) == "JsonElement" {
			return "JsonObject"
		}
		return "Map<String, " + j.typeOf(schema.AdditionalProperties) + ">"
	}
	return "JsonElement"
}

// field declares a key. Gson leaves out a null, so only the types that are never sent get defaults in its place.
func (j javaTypes) field(owner, key string) string {
	schema := j.Schemas[owner]
	kind, initial := j.typeOf(schema.Properties[key]), ""
	required, received := slices.Contains(schema.Required, key), !j.sent[owner]
	switch {
	case kind == "Boolean" && (required || received), required && (kind == "Long" || kind == "Double"):
		kind = strings.ToLower(kind)
	case received && strings.HasPrefix(kind, "List<"):
		initial = " = List.of()"
	case received && strings.HasPrefix(kind, "Map<"):
		initial = " = Map.of()"
	}
	if slices.Contains(javaKeywords, key) {
		return fmt.Sprintf("    @com.google.gson.annotations.SerializedName(%q) public %s %s_%s;\n", key, kind, key, initial)
	}
	return fmt.Sprintf("    public %s %s%s;\n", kind, key, initial)
}

func (j javaTypes) class(name string) string {
	text := "\n  public static final class " + name + " {\n"
	for _, value := range j.Schemas[name].Enum {
		text += fmt.Sprintf("    public static final String %s = %q;\n", javaConstant(fmt.Sprint(value)), value)
	}
	for _, key := range j.Schemas[name].PropertyOrder {
		text += j.field(name, key)
	}
	return text + "  }\n"
}

// With these, javac tells when the Eclipse plug-in and the service disagree.
func TestThePlugInsTypesAreCurrent(t *testing.T) {
	spec, err := openRPC("")
	require.NoError(t, err)
	types := javaTypes{&spec.Components, map[string]bool{}}
	var text string
	for _, m := range spec.Methods {
		types.use(m.ParamsType, true)
		types.use(m.Result.Schema, false)
		params, result := types.typeOf(m.ParamsType), types.typeOf(m.Result.Schema)
		text += fmt.Sprintf("  public static final Method<%s, %s> %s =\n      new Method<>(%q, %[1]s::new, %[2]s.class);\n",
			params, result, javaConstant(m.Name), m.Name)
	}
	for _, m := range spec.Notifications {
		types.use(m.ParamsType, false)
		text += fmt.Sprintf("  public static final Notification<%s> %s =\n      new Notification<>(%q, %[1]s.class);\n",
			types.typeOf(m.ParamsType), javaConstant(m.Name), m.Name)
	}
	for _, name := range []string{"AuthPrompt", "ErrorData"} {
		types.use(&jsonschema.Schema{Ref: componentPath + name}, false)
	}
	for _, name := range slices.Sorted(maps.Keys(types.sent)) {
		text += types.class(name)
	}
	const marker = "  // Generated from the method table: go test ./rpc -update\n"
	requireCurrent(t, "../editors/eclipse/src/slipway/eclipse/Protocol.java", marker, text+"}\n")
}
