package description

import (
	"cmp"
	"maps"
	"strings"
	"unicode/utf8"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
)

// Imported is a batch script as a launch.
type Imported struct {
	Launch     Description `json:"launch"`
	Definition string      `json:"definition,omitempty" jsonschema:"The scheduler whose directives the script has."`
	Warnings   []string    `json:"warnings,omitempty"`
}

// Managers is what an import needs of the user's managers.
type Managers interface {
	Names() []string
	Config(name string) (resourcemgr.Config, *definitions.Definition, error)
}

// Importer turns batch scripts into launches.
type Importer struct {
	Catalog  *definitions.Catalog
	Managers Managers
}

// Import turns a batch script into a launch. Each directive becomes a setting, or
// else a raw directive, and the rest of the script becomes scriptText. Without a
// manager, the user's managers and then the known schedulers are tried, and the
// one that understands most of the script wins. file is the script's path, as Source has it.
func (i *Importer) Import(text, file, manager string) (Imported, error) {
	if err := document.CheckSize("the script", len(text)); err != nil {
		return Imported{}, err
	}
	text = document.Text([]byte(text))
	if err := checkImportable(text); err != nil {
		return Imported{}, err
	}
	candidates, err := i.candidates(manager)
	if err != nil {
		return Imported{}, err
	}

	file = cmp.Or(file, "script")
	plain := Imported{Launch: Description{Manager: manager, ScriptText: text, Imported: &Source{File: file}}}
	var best *reading
	// This error counts only if no scheduler understands anything: a mere comment may begin as its directives do.
	var unreadable error
	for _, c := range candidates {
		script, err := c.scheduler.ReadScript(text)
		if err != nil {
			unreadable = cmp.Or(unreadable, err)
			continue
		}
		if plain.Warnings == nil {
			plain.Warnings = script.Warnings
		}
		if len(script.Directives) == 0 {
			continue
		}
		next := &reading{candidate: c, script: script}
		next.settings, next.raw = translate(c.scheduler, script.Options, (*Description).canBeSaved)
		if best == nil || next.beats(best) {
			best = next
		}
	}
	switch {
	case unreadable != nil && (best == nil || best.understood() == 0):
		return Imported{}, unreadable
	case best == nil:
		return plain, nil
	}
	return best.imported(text, file), nil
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

// candidate is a scheduler for which a script may be written. manager is empty if the user has none for it.
type candidate struct {
	manager   string
	scheduler *definitions.Definition
}

func (i *Importer) candidates(manager string) ([]candidate, error) {
	if manager != "" {
		config, scheduler, err := i.Managers.Config(manager)
		if err != nil {
			return nil, err
		}
		return []candidate{{config.Name, scheduler}}, nil
	}
	var candidates []candidate
	servedPrefixes := map[string]bool{}
	for _, name := range i.Managers.Names() {
		config, scheduler, err := i.Managers.Config(name)
		if err == nil {
			servedPrefixes[scheduler.Script.Prefix] = true
			candidates = append(candidates, candidate{config.Name, scheduler})
		}
	}
	for _, entry := range i.Catalog.List(definitions.Scheduler) {
		scheduler, err := i.Catalog.Load(entry.Name)
		if err == nil && scheduler.Detects() && !servedPrefixes[scheduler.Script.Prefix] {
			candidates = append(candidates, candidate{scheduler: scheduler})
		}
	}
	return candidates, nil
}

// reading is what one scheduler makes of a script: settings, and the places of the options that no setting can say.
type reading struct {
	candidate
	script   definitions.BatchScript
	settings Description
	raw      []int
}

func (r *reading) understood() int { return len(r.script.Options) - len(r.raw) }

func (r *reading) beats(other *reading) bool {
	if r.understood() != other.understood() {
		return r.understood() > other.understood()
	}
	if len(r.raw) != len(other.raw) {
		return len(r.raw) < len(other.raw)
	}
	// Nothing in the script speaks for a site's variant of a scheduler.
	return other.manager == "" && other.scheduler.Refines(r.scheduler)
}

// imported returns the reading as a launch. text is the whole script.
func (r *reading) imported(text, file string) Imported {
	d := r.settings
	d.Manager = r.manager
	d.ScriptText = r.script.Body
	d.Imported = &Source{File: file, Header: upToLast(text, r.script.Directives)}
	if strings.TrimSpace(d.ScriptText) == "" {
		d.ScriptText += "#!/bin/sh\n"
	}
	if attribute := r.scheduler.Import.Raw; attribute != "" && len(r.raw) > 0 {
		var sources []any
		for _, place := range r.raw {
			sources = append(sources, r.script.Options[place].Source)
		}
		d.Attributes = maps.Collect(maps.All(d.Attributes))
		d.Attributes[attribute] = sources
	}
	warnings := r.script.Warnings
	if r.manager == "" {
		warnings = append(warnings, "no manager uses "+r.scheduler.Name+"; add one, and name it in the launch")
	}
	return Imported{Launch: d, Definition: r.scheduler.Name, Warnings: warnings}
}

// upToLast returns a script's text up to the end of its last directive.
func upToLast(text string, directives []string) string {
	end := 0
	for line := range strings.Lines(text) {
		if len(directives) == 0 {
			break
		}
		if strings.TrimRight(line, "\n") == directives[0] {
			directives = directives[1:]
		}
		end += len(line)
	}
	return text[:end]
}
