// Package tool joins the definition of a launch's profiler or debugger with the launch's settings for it.
package tool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/launch/description"
	"slipway/launch/internal/compiler"
)

const (
	// DefaultDebugger is the tool of a launch whose debug names none, unless its program calls for another.
	DefaultDebugger = "gdb"
	// RawFolder is the part of a tool's data that is not fetched.
	RawFolder = "raw"
	// RebuiltMark is a file in a tool's data if the program was built again before its job started.
	RebuiltMark = ".rebuilt"
)

// Tool is the profiler or the debugger of a launch.
type Tool struct {
	*definitions.Definition
	// Key is that of the tool's table in the launch: profile or debug.
	Key string
	// StandsIn is set for the most preferred profiler, in a launch for which none has been chosen yet.
	StandsIn bool
	DebugKeys
	attributes map[string]any
}

// Load returns a launch's tool, or nil if it has none. If only its settings are wrong, it comes with the error.
func Load(catalog *definitions.Catalog, d *description.Description) (*Tool, error) {
	if d.Debug == nil && d.Profile == nil {
		return nil, nil
	}
	t := &Tool{Key: "profile", attributes: map[string]any{}}
	kind, table := definitions.Profiler, d.Profile
	var name string
	if d.Debug != nil {
		t.Key = "debug"
		kind, table = definitions.Debugger, d.Debug
	}
	for key, value := range table {
		switch {
		case value == nil:
		case strings.EqualFold(key, "tool"):
			name, _ = value.(string)
		default:
			t.attributes[key] = value
		}
	}
	var problems fault.Problems
	if kind == definitions.Debugger {
		problems = t.takeDebugKeys()
		if !IsNamed(table) {
			name = t.defaultDebugger(catalog, d.Program)
		}
	}
	if kind == definitions.Profiler && !IsNamed(table) && len(t.attributes) == 0 {
		if best := catalog.ProfilersFor(d.Program); len(best) > 0 {
			t.Definition, t.StandsIn = best[0], true
			return t, nil
		}
	}
	if name == "" {
		var names []string
		for _, entry := range catalog.List(kind) {
			names = append(names, entry.Name)
		}
		wanted := "a " + string(kind)
		if len(t.attributes) > 0 {
			wanted = fmt.Sprintf("the %s that the settings are for", kind)
		}
		return nil, fault.At(t.Key+".tool", "must name %s: %s", wanted, strings.Join(names, ", "))
	}
	definition, err := catalog.LoadKind(t.Key+".tool", name, kind)
	if err != nil {
		return nil, err
	}
	t.Definition = definition
	problems = append(problems, t.underKey(definitions.CheckAttributes(t.attributes, definition))...)
	return t, problems.Err()
}

// underKey moves the problems of a tool's attributes to where a launch has them.
func (t *Tool) underKey(problems fault.Problems) fault.Problems {
	for i, problem := range problems {
		if name, ok := strings.CutPrefix(problem.Key, "attributes."); ok {
			problems[i].Key = t.Key + "." + name
		}
	}
	return problems
}

// Bind returns the scope of the tool's templates, with the launch's settings.
func (t *Tool) Bind(variables definitions.Variables) (*definitions.Scope, error) {
	variables.Mode = string(t.Mode)
	return t.Scope(variables, t.attributes)
}

// CheckLaunch applies the tool's rules, including those about the compiler options that the launch shows.
func (t *Tool) CheckLaunch(d *description.Description, scope *definitions.Scope) (warnings []string, err error) {
	problems, warnings, err := scope.Check()
	if err != nil {
		return nil, err
	}
	built, err := scope.Instrumentation()
	if err != nil {
		return nil, err
	}
	wrapper, _, err := scope.Run()
	if err != nil {
		return nil, err
	}
	needsOwnBuild := built.Folder != "" && !t.Build.Optional
	if d.IsScript() && (len(wrapper) > 0 || needsOwnBuild) {
		problems.Add(t.Key, "a script starts its own program, so Slipway cannot put %s there; give program instead", t.Name)
	}
	if d.Array != "" && t.IsChecker() {
		problems.Add("array", "%s checks one job, not an array; give it the arguments of one task", t.Name)
	}
	options := compilerOptions(d)
	for _, key := range slices.Sorted(maps.Keys(options)) {
		refused, warned := built.CheckFlags(key, options[key])
		problems = append(problems, refused...)
		warnings = append(warnings, warned...)
	}
	return warnings, t.underKey(problems).Err()
}

// compilerOptions returns the options that a launch shows, by the key that has them.
func compilerOptions(d *description.Description) map[string][]string {
	options := map[string][]string{}
	if d.Build != nil {
		options["build.flags"] = d.Build.Flags
		options["build.command"] = compiler.Options(string(d.Build.Command))
	}
	for _, name := range append(description.FlagVariables(), "LDFLAGS") {
		options["env."+name] = strings.Fields(d.Env[name])
	}
	return options
}

// MakeDataFolder returns the command that makes the folder for a tool's data, with RawFolder in it.
func MakeDataFolder(data shell.Word) []shell.Word {
	return append(shell.Words("mkdir", "-p", "-m", "700"), data, data+"/"+RawFolder)
}
