package description

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
)

// Source is what an imported launch keeps of its batch script.
//
// A key does not mean quite what the directive did that it came from. The scheduler would get it in other words and in
// another order, it would beat the scheduler's variables, and threads would set OMP_NUM_THREADS. So the keys say what
// the job asks for, and the header says how, for as long as the two agree.
type Source struct {
	File   string `json:"file,omitempty" jsonschema:"Its path, which starts at cwd. It names the job, and is where the job's script seems to be. scriptText is what runs."`
	Header string `json:"header,omitempty" jsonschema:"Its text up to the last directive, as it was written. Change the launch's keys, and not this."`
}

// SourceFile returns a script's absolute path as Source.File: within the project it is relative, so that it still
// holds in a copy of that. An empty path stays so.
func SourceFile(project, file string) string {
	project, _ = filepath.Abs(project)
	relative, err := filepath.Rel(project, file)
	if err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	return filepath.ToSlash(file)
}

// ScriptFile returns the path by which the launch's script is known, or "".
func (d *Description) ScriptFile() string {
	if d.Imported == nil || d.ScriptText == "" {
		return d.Script
	}
	return d.Imported.File
}

// AsWritten returns an imported launch with its directives back in scriptText, and without the keys that they
// stand for. A directive stays out if the user has changed or removed one of its keys. Other launches stay as they are.
func (d *Description) AsWritten(scheduler *definitions.Definition) (*Description, error) {
	if d.Imported == nil || d.ScriptText == "" {
		return d, nil
	}
	header, err := scheduler.ReadScript(d.Imported.Header)
	if err != nil || len(header.Directives) == 0 {
		// Another scheduler than the script's goes by the keys.
		return d, err
	}
	keys := d.Keys()
	headerText := scheduler.WithoutOptions(&header, keys.removeUnchanged(scheduler, header.Options))
	written, _ := keys.Description() // Keys have only been removed.

	text := document.Text([]byte(d.ScriptText))
	rest, startsAsImported := strings.CutPrefix(text, header.Body)
	hasNewInterpreter := header.Body == "" && strings.HasPrefix(text, "#!")
	if startsAsImported && !hasNewInterpreter {
		written.ScriptText = headerText + rest
		return &written, nil
	}
	left, err := scheduler.ReadScript(headerText)
	if err != nil {
		return nil, err
	}
	written.ScriptText = withDirectives(text, left.Directives)
	return &written, nil
}

// withDirectives puts lines at the start of a script, but after its interpreter.
func withDirectives(text string, lines []string) string {
	if !strings.HasPrefix(text, "#!") {
		return strings.Join(slices.Concat(lines, []string{text}), "\n")
	}
	first, rest, _ := strings.Cut(text, "\n")
	return strings.Join(slices.Concat([]string{first}, lines, []string{rest}), "\n")
}

// find returns the table that has a dotted key, which may be nil, and the key's name there.
func (k Keys) find(key string) (table map[string]any, name string) {
	first, rest, isDotted := strings.Cut(key, ".")
	if !isDotted {
		return k, key
	}
	inner, _ := k[first].(map[string]any)
	return Keys(inner).find(rest)
}

// removeUnchanged removes the keys of the options that are still as the import has set them. It returns the places of
// the other options.
func (k Keys) removeUnchanged(scheduler *definitions.Definition, options []definitions.Option) (changed []int) {
	settings, raw := translate(scheduler, options, (*Description).canBeSaved)
	imported := settings.Keys()
	hasChanged := func(key string) bool { return !reflect.DeepEqual(k.Get(key), imported.Get(key)) }
	// needed has the keys of the options that go, which must then speak for themselves.
	var unchanged, needed []string
	for place, option := range options {
		keys := slices.Collect(maps.Keys(option.Settings))
		switch {
		case slices.Contains(raw, place):
			if scheduler.Import.Raw != "" && !k.removeItem("attributes."+scheduler.Import.Raw, option.Source) {
				changed = append(changed, place)
			}
		case slices.ContainsFunc(keys, hasChanged):
			changed, needed = append(changed, place), append(needed, keys...)
		default:
			unchanged = append(unchanged, keys...)
		}
	}
	for _, key := range unchanged {
		if !slices.Contains(needed, key) {
			table, name := k.find(key)
			delete(table, name)
		}
	}
	return changed
}

// removeItem takes an item out of a list, and reports whether it was there.
func (k Keys) removeItem(key string, item any) bool {
	table, name := k.find(key)
	list, _ := table[name].([]any)
	place := slices.Index(list, item)
	switch {
	case place < 0:
		return false
	case len(list) == 1:
		delete(table, name)
	default:
		table[name] = slices.Delete(list, place, place+1)
	}
	return true
}
