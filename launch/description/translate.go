package description

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
)

// ImpliedBy returns the settings that the options in a batch script's directives stand for.
func ImpliedBy(scheduler *definitions.Definition, options []definitions.Option) Description {
	settings, _ := translate(scheduler, options, func(*Description) bool { return true })
	return settings
}

// translate turns options into settings. raw has the place of each that no accepted setting can say.
func translate(
	scheduler *definitions.Definition, options []definitions.Option, accepts func(*Description) bool,
) (settings Description, raw []int) {
	for place, option := range options {
		next := settings.clone()
		// The keys are about the first component of a heterogeneous job.
		if option.Component == 0 && next.takeOption(scheduler, option) && accepts(&next) {
			settings = next
		} else {
			raw = append(raw, place)
		}
	}
	return settings, raw
}

// takeOption sets all keys that an option stands for, and reports whether it could.
func (d *Description) takeOption(scheduler *definitions.Definition, option definitions.Option) bool {
	for _, key := range slices.Sorted(maps.Keys(option.Settings)) {
		if !d.set(scheduler, key, option.Settings[key]) {
			return false
		}
	}
	return option.Settings != nil
}

// canBeSaved reports whether a project's file would take the settings, once they have their script.
func (d *Description) canBeSaved() bool {
	whole := *d
	whole.ScriptText = "#"
	return len(whole.Check())+len(whole.checkPaths()) == 0
}

func (d *Description) clone() (copied Description) {
	// A description holds only what JSON can.
	encoded, _ := json.Marshal(d)
	document.DecodeJSON(encoded, &copied)
	return copied
}

// set gives a dotted key the first of text's possible values that it accepts, and reports whether there was one.
func (d *Description) set(scheduler *definitions.Definition, key, text string) bool {
	for _, value := range d.possibleValues(scheduler, key, text) {
		for _, name := range slices.Backward(strings.Split(key, ".")) {
			value = map[string]any{name: value}
		}
		next := d.clone()
		if len(document.Decode(value, &next)) > 0 {
			continue
		}
		problems := append(next.Resources.Check(), definitions.CheckAttributes(next.Attributes, scheduler)...)
		_, err := ParseArray(next.Array)
		if len(problems) == 0 && err == nil {
			*d = next
			return true
		}
	}
	return false
}

// possibleValues returns what text may mean for a key: itself, a number, a boolean, or one more item of a list.
func (d *Description) possibleValues(scheduler *definitions.Definition, key, text string) []any {
	if name, ok := strings.CutPrefix(key, "attributes."); ok {
		attribute := scheduler.Attributes.Get(name)
		if attribute != nil && attribute.Type == "list" {
			earlier, _ := d.Attributes[name].([]any)
			return []any{append(earlier, text)}
		}
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return []any{text, number}
	}
	if text == "true" || text == "false" {
		return []any{text, text == "true"}
	}
	return []any{text}
}
