package launch

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
)

// Imported is a batch script as a launch.
type Imported struct {
	Launch     Description `json:"launch"`
	Definition string      `json:"definition,omitempty" jsonschema:"The scheduler whose directives the script has."`
	Warnings   []string    `json:"warnings,omitempty"`
}

// Import turns a batch script into a launch. Each directive becomes a setting, or
// else a raw directive, and the rest of the script becomes scriptText. Without a
// manager, the user's managers and then the known schedulers are tried, and the
// one that understands most of the script wins.
func (s *Service) Import(text, manager string) (Imported, error) {
	if err := document.CheckSize("the script", len(text)); err != nil {
		return Imported{}, err
	}
	text = document.Text([]byte(text))
	if err := checkImportable(text); err != nil {
		return Imported{}, err
	}
	candidates, err := s.candidates(manager)
	if err != nil {
		return Imported{}, err
	}
	best, most, fewest := Imported{Launch: Description{Manager: manager, ScriptText: text}}, 0, -1
	// A mere comment may begin as another scheduler's directives do.
	var unreadable error
	for _, c := range candidates {
		script, err := c.definition.ReadScript(text)
		if err != nil {
			unreadable = cmp.Or(unreadable, err)
			continue
		}
		t := translate(c.definition, script.Options, (*Description).canBeSaved)
		understood := len(script.Options) - len(t.raw)
		if fewest < 0 && best.Warnings == nil {
			best.Warnings = script.Warnings
		}
		if len(script.Directives) == 0 || (fewest >= 0 && cmp.Or(understood-most, fewest-len(t.raw)) <= 0) {
			continue
		}
		most, fewest, best = understood, len(t.raw), Imported{Launch: t.launch, Definition: c.definition.Name, Warnings: script.Warnings}
		best.Launch.Manager, best.Launch.ScriptText = c.manager, script.Body
		if strings.TrimSpace(script.Body) == "" {
			best.Launch.ScriptText += "#!/bin/sh\n"
		}
		if c.manager == "" {
			best.Warnings = append(best.Warnings, "no manager uses "+c.definition.Name+"; add one, and name it in the launch")
		}
		if raw := c.definition.Import.Raw; len(t.raw) > 0 && raw != "" {
			best.Launch.Attributes = maps.Collect(maps.All(t.launch.Attributes))
			best.Launch.Attributes[raw] = document.Anys(t.raw)
		} else if len(t.raw) > 0 {
			// With nowhere else to keep them, the directives stay in the script.
			best.Launch.ScriptText = text
		}
	}
	if unreadable != nil && most == 0 {
		return Imported{}, unreadable
	}
	return best, nil
}

// checkImportable refuses the bytes that JSON and TOML would replace.
func checkImportable(text string) error {
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return fault.Problems{{Key: "text", Line: i + 1, Message: "is not text in UTF-8; " + document.SaveAsUTF8}}.Err()
		}
	}
	if strings.TrimSpace(text) == "" {
		return fault.At("text", "the script is empty")
	}
	return nil
}

type candidate struct {
	manager    string
	definition *definitions.Definition
}

func (s *Service) candidates(manager string) ([]candidate, error) {
	if manager != "" {
		config, definition, err := s.RM.Managers.Config(manager)
		return []candidate{{config.Name, definition}}, err
	}
	var candidates []candidate
	served := map[string]bool{}
	for _, known := range s.RM.Managers.List() {
		if _, definition, err := s.RM.Managers.Config(known.Name); err == nil {
			served[definition.Script.Prefix], candidates = true, append(candidates, candidate{known.Name, definition})
		}
	}
	for _, entry := range s.Catalog.List(definitions.Scheduler) {
		if definition, err := s.Catalog.Load(entry.Name); err == nil && definition.Detects() && !served[definition.Script.Prefix] {
			candidates = append(candidates, candidate{definition: definition})
		}
	}
	return candidates, nil
}

// translation is what a script's options say, and the options that say nothing that a launch can.
type translation struct {
	launch Description
	raw    []string
}

func translate(scheduler *definitions.Definition, options []definitions.Option, accepts func(*Description) bool) translation {
	var t translation
	for _, option := range options {
		next, understood := t.launch.clone(), option.Settings != nil
		for _, key := range slices.Sorted(maps.Keys(option.Settings)) {
			understood = understood && next.set(scheduler, key, option.Settings[key])
		}
		if understood && accepts(&next) {
			t.launch = next
		} else {
			t.raw = append(t.raw, option.Source)
		}
	}
	return t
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

// set gives a dotted key whichever reading of text it accepts, and reports whether there was one.
func (d *Description) set(scheduler *definitions.Definition, key, text string) bool {
	readings := []any{text}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		readings = append(readings, number)
	} else if text == "true" || text == "false" {
		readings = append(readings, text == "true")
	}
	if name, ok := strings.CutPrefix(key, "attributes."); ok {
		if attribute := scheduler.Attributes.Get(name); attribute != nil && attribute.Type == "list" {
			earlier, _ := d.Attributes[name].([]any)
			readings = []any{append(earlier, text)}
		}
	}
	for _, value := range readings {
		for _, name := range slices.Backward(strings.Split(key, ".")) {
			value = map[string]any{name: value}
		}
		next := d.clone()
		problems := slices.Concat(document.Decode(value, &next), next.Resources.Check(), definitions.CheckAttributes(next.Attributes, scheduler))
		if _, err := next.array(); len(problems) == 0 && err == nil {
			*d = next
			return true
		}
	}
	return false
}
