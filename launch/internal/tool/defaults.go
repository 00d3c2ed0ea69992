package tool

import (
	"maps"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
)

// scriptDebugger takes the place of DefaultDebugger for the programs that its definition names.
const scriptDebugger = "debugpy"

// defaultDebugger returns the name of the debugger for a launch that names none. A mode or a setting that only
// DefaultDebugger has chooses that one, whatever the program.
func (t *Tool) defaultDebugger(catalog *definitions.Catalog, program string) string {
	other, err := catalog.Load(scriptDebugger)
	if err != nil || t.Mode != relay.Session || !other.Adapter.Programs.Matches(program) {
		return DefaultDebugger
	}
	usual, err := catalog.Load(DefaultDebugger)
	if err != nil {
		return scriptDebugger
	}
	for key := range t.attributes {
		if hasAttribute(usual, key) && !hasAttribute(other, key) {
			return DefaultDebugger
		}
	}
	return scriptDebugger
}

func hasAttribute(definition *definitions.Definition, key string) bool {
	_, err := document.Choose(key, definition.Attributes.Keys())
	return err == nil
}

// Chosen returns a launch's profile for a profiler that Slipway has chosen.
func Chosen(profiler *definitions.Definition) map[string]any {
	profile := map[string]any{"tool": profiler.Name}
	maps.Copy(profile, profiler.Choice.Settings)
	return profile
}

// IsNamed reports whether a launch's debug or profile names its tool.
func IsNamed(table map[string]any) bool {
	for key, value := range table {
		if strings.EqualFold(key, "tool") && value != nil {
			return true
		}
	}
	return false
}

// WithoutAdapter returns a launch's debug for what an adapter cannot do, such as to attach. If the launch's debugger
// is an adapter, DefaultDebugger takes its place, with the settings that both have.
func WithoutAdapter(catalog *definitions.Catalog, d *description.Description) map[string]any {
	t, _ := Load(catalog, d)
	if !t.Debugs() || !t.HasAdapter() {
		return d.Debug
	}
	debug := map[string]any{"tool": DefaultDebugger}
	usual, err := catalog.Load(DefaultDebugger)
	if err != nil {
		return debug
	}
	for key, value := range d.Debug {
		// Each debugger has exception filters of its own.
		namesFilters := strings.EqualFold(key, "catch") || strings.EqualFold(key, "ignore")
		if isDebugKey(key) || (hasAttribute(usual, key) && !namesFilters) {
			debug[key] = value
		}
	}
	return debug
}
