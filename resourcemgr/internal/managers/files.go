package managers

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/document"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/store"
)

// configFolder is the folder that has a TOML file for each manager.
type configFolder string

// files maps each manager's name to its file. That of the local manager is "" until it is given settings.
func (f configFolder) files() map[string]string {
	files := map[string]string{Local: ""}
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		name := strings.TrimSuffix(entry.Name(), extension)
		if !strings.EqualFold(extension, ".toml") || !records.IsName(name) {
			continue
		}
		if strings.EqualFold(name, Local) {
			name = Local
		}
		files[name] = filepath.Join(string(f), entry.Name())
	}
	return files
}

// sortedNames returns the local manager, and then the others in order.
func sortedNames(files map[string]string) []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == Local })
	return append([]string{Local}, others...)
}

// find returns the manager that name spells, in any letter case, and its file.
func (f configFolder) find(name string) (found, file string, err error) {
	files := f.files()
	names := sortedNames(files)
	found, err = document.Choose(name, names)
	if err == nil {
		return found, files[found], nil
	}
	hint := document.Misnamed(name, string(f))
	if !records.IsName(name) {
		hint = "; a manager's name, and so that of its file, " + records.NameRule
	}
	absent := fault.New(fault.NotFound, "there is no manager %.100q%s", name, cmp.Or(hint, fault.Suggest(name, names)))
	if hint != "" {
		return "", "", absent
	}
	return "", "", absent.Advise(fault.AddManager, "add it with manager/add")
}

// Names lists the managers, the local one first.
func (r *Registry) Names() []string { return sortedNames(r.folder.files()) }

// Config reads a manager's settings, and its definition. If the manager exists, Name is set even with an error.
func (r *Registry) Config(name string) (Config, *definitions.Definition, error) {
	name, file, err := r.folder.find(name)
	if err != nil {
		return Config{}, nil, err
	}
	if file == "" {
		definition, err := r.options.Catalog.LoadKind("definition", Local, definitions.Scheduler)
		return Config{Name: Local, Definition: Local}, definition, err
	}
	text, err := document.Load(file)
	if err != nil {
		return Config{Name: name}, nil, err
	}
	var stored Addition
	problems := text.Decode(&stored)
	if stored.Name != "" && !strings.EqualFold(stored.Name, name) {
		misnamed := fault.Problems{{Key: "name", Message: "must be " + name + ", like the file, or be left out"}}
		problems = append(problems, document.Locate(misnamed, text)...)
	}
	if stored.Definition == "" && len(problems) == 0 {
		missing := fault.Problems{{File: file, Key: "definition", Message: "is required in a manager's file"}}
		problems = fault.Of(missing.Err()).
			Advise(fault.DetectDefinition, "manager/add can find it by asking the host").Problems
	}
	config := stored.Config
	config.Name = name
	if len(problems) > 0 {
		return config, nil, problems.Err()
	}
	if running := r.snapshot(name).connection; running != nil && running.Config.equal(config) {
		// Every request comes by here, and these two have been checked together.
		if definition, _ := r.options.Catalog.Load(config.Definition); definition == running.Definition() {
			return config, definition, nil
		}
	}
	definition, err := config.checkWith(r.options.Catalog)
	if problems := fault.ProblemsOf(err); len(problems) > 0 && problems[0].File == "" {
		err = document.Locate(problems, text).Err()
	}
	return config, definition, err
}

// writeConfig keeps the user's comments, and a link to the file. One that is too broken to edit is kept beside the new one.
func writeConfig(file string, config *Config) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	text, err := document.ReadFile(file)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	if edited, err := document.Set(file, text, nil, config); err == nil {
		return store.WriteFile(file, edited, 0o600)
	}
	fresh, err := document.Set(file, nil, nil, config)
	if err != nil {
		return err
	}
	if err := store.WriteFile(file+".damaged-"+store.Token(), text, 0o600); err != nil {
		return err
	}
	return store.WriteFile(file, fresh, 0o600)
}
