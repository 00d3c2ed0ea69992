package description

import (
	"maps"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/internal/sourcemap"
	"slipway/resourcemgr"
)

// SetupCode returns the pieces of code for the manager's shell: its own setup, the launch's, and the modules.
func (d *Description) SetupCode(site *resourcemgr.Site) (pieces []string) {
	for _, code := range []string{string(site.Config.Setup), string(d.Setup)} {
		if strings.TrimSpace(code) != "" {
			pieces = append(pieces, code)
		}
	}
	for _, module := range d.Modules {
		pieces = append(pieces, "module load "+module)
	}
	return pieces
}

// Environment returns the launch's own variables, in the order of their names.
func (d *Description) Environment() (variables []definitions.Variable) {
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		variables = append(variables, definitions.Variable{Name: name, Value: shell.Word(d.Env[name])})
	}
	return variables
}

// Getenv returns a function that sees the host's variables as the job will, with the launch's own on top.
func (d *Description) Getenv(site *resourcemgr.Site) func(string) string {
	return func(name string) string {
		if value := d.Env[name]; value != "" {
			return value
		}
		return site.Getenv(name)
	}
}

// CwdOn returns the folder that the launch runs in, which may still hold variables.
func (d *Description) CwdOn(site *resourcemgr.Site) shell.Word {
	return sourcemap.Within(site.Home, d.Cwd)
}

// ExpandCwd is CwdOn with the host's variables filled in. key is where the request has cwd, for the error.
func (d *Description) ExpandCwd(site *resourcemgr.Site, key string) (string, error) {
	cwd, err := d.CwdOn(site).Expand(d.Getenv(site))
	if err != nil {
		return "", fault.At(key, "on the host, %v", err)
	}
	return cwd, nil
}

// SourcePaths maps the sources on the host to the ones that the user edits.
func (d *Description) SourcePaths(site *resourcemgr.Site, folders sourcemap.Folders) sourcemap.Map {
	local := folders.Cwd
	if d.Syncs() {
		local = d.Sync.Source(site.Origin)
	}
	further := sourcemap.Map{}
	for remote, written := range d.SourceMap {
		from, err := sourcemap.Within(shell.Word(folders.Cwd), remote).Expand(d.Getenv(site))
		if err == nil {
			further[from] = sourcemap.LocalPath(site.Origin, written)
		}
	}
	return folders.Map(local, further)
}

// Fallbacks returns the variables that some paths read, with their values on the login node.
// A job needs them before its setup runs, and PBS brings none along.
func Fallbacks(site *resourcemgr.Site, paths ...shell.Word) (variables []definitions.Variable) {
	for _, name := range shell.Variables(paths...) {
		if name == "HOME" || strings.HasPrefix(name, "SLIPWAY_") {
			continue
		}
		if value := site.Getenv(name); value != "" {
			variables = append(variables, definitions.Variable{Name: name, Value: shell.Word(value)})
		}
	}
	return variables
}
