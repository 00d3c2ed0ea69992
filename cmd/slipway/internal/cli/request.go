package cli

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/definitions/fault"
	"slipway/launch/description"
)

// request turns the command line into the params of job/preview.
func (a *app) request(command *cobra.Command, o *launchOptions, args []string) (params, error) {
	for _, arg := range a.args {
		// JSON would quietly replace the bytes.
		if !utf8.ValidString(arg) {
			return nil, fmt.Errorf("the argument %q is not UTF-8", arg)
		}
	}
	saved, args, err := a.savedName(command, o, args)
	if err != nil {
		return nil, err
	}
	changes := params{}
	if saved == "" && !command.Flags().Changed("script") && len(args) > 0 {
		changes["program"], args = args[0], args[1:]
	}
	if len(args) > 0 {
		changes["args"] = args
	}
	return a.launchRequest(command.Flags(), o, saved, changes)
}

// savedName returns the saved launch that the command line names, or "", and the arguments that are left.
// A lone word is a saved launch if the project has one of that name, unless -- comes before it.
func (a *app) savedName(command *cobra.Command, o *launchOptions, args []string) (saved string, rest []string, _ error) {
	isLoneWord := len(args) == 1 && !strings.Contains(args[0], "/")
	if o.saved != "" || !isLoneWord || command.ArgsLenAtDash() >= 0 || command.Flags().Changed("script") {
		return o.saved, args, nil
	}
	_, err := findLaunch[params](a, findProject(), args[0])
	switch {
	case dataOf(err).Kind == fault.NotFound:
		return "", args, nil
	case err != nil:
		return "", nil, fmt.Errorf("%w\nto run a program of that name, put -- before it", err)
	}
	return args[0], nil, nil
}

// findLaunch returns one of a project's saved launches.
func findLaunch[T any](a *app, project, name string) (T, error) {
	found, err := call[struct{ Launches map[string]T }](a, "launch/list", params{"directory": project, "name": name})
	return found.Launches[name], err
}

// launchRequest adds the flags to some changes, and has the service lay those over the saved launch, if one is named.
func (a *app) launchRequest(flags *pflag.FlagSet, o *launchOptions, saved string, changes params) (params, error) {
	if err := o.readFlags(flags, changes); err != nil {
		return nil, err
	}
	request := params{"launch": changes}
	if saved == "" {
		if changes["sync"] != nil && !flags.Changed("sync") && !flags.Changed("exclude") {
			// --isolate and --overwrite alone are about the build.
			subtable(changes, "sync")["copy"] = false
		}
		return request, a.readDependentFlags(o, changes, changes)
	}
	request["directory"], request["saved"], request["mode"] = findProject(), saved, o.mode(changes)
	sofar, err := call[params](a, "launch/get", request)
	if err != nil {
		return nil, err
	}
	if err := a.readDependentFlags(o, subtable(sofar, "launch"), changes); err != nil {
		return nil, err
	}
	return call[params](a, "launch/get", request)
}

// mode returns how the command starts a saved launch, or nil. A mode would drop the flags for the other kind of tool,
// which are a mistake to report.
func (o *launchOptions) mode(changes params) any {
	switch {
	case o.profiles && changes["debug"] == nil:
		return description.Profile
	case o.debugs && changes["profile"] == nil:
		return description.Debug
	}
	return nil
}

// readFlags sets the keys of the flags that mean the same for every launch.
func (o *launchOptions) readFlags(flags *pflag.FlagSet, changes params) error {
	readFlags(flags, launchFlags, changes)
	o.debug.read(changes)
	if o.interactive {
		changes["interactive"] = true
	}
	for _, variable := range o.env {
		name, value, found := strings.Cut(variable, "=")
		if !found {
			return fmt.Errorf("--env %s: write NAME=VALUE", variable)
		}
		subtable(changes, "env")[name] = value
	}
	if o.profiler != "" {
		subtable(changes, "profile")["tool"] = o.profiler
	}
	if o.profiles {
		// For an empty table, the service chooses the tool.
		subtable(changes, "profile")
	}
	return nil
}

// readDependentFlags sets the keys of the flags that add to a launch's list, or whose types its tools decide.
func (a *app) readDependentFlags(o *launchOptions, launch, changes params) error {
	after, _ := launch["after"].([]any)
	for _, dependency := range o.after {
		id, on, _ := strings.Cut(dependency, ":")
		after = append(after, params{"id": id, "on": cmp.Or(on, "success")})
		changes["after"] = after
	}
	if len(o.attributes) > 0 {
		if err := a.readSettings(changes, "attributes", o.attributes, a.toolsOf(launch)...); err != nil {
			return err
		}
	}
	if err := a.readSettings(changes, "profile", o.profileOptions, toolOf(launch, "profile")); err != nil {
		return err
	}
	return a.readDebuggerSettings(&o.debug, launch, changes)
}

// readSettings adds NAME=VALUE settings of some tools to one of a launch's tables.
func (a *app) readSettings(changes params, table string, settings []string, tools ...string) error {
	if len(settings) == 0 {
		return nil
	}
	typed, err := a.attributes(settings, tools...)
	if err != nil {
		return err
	}
	maps.Copy(subtable(changes, table), typed)
	return nil
}

// toolOf returns the tool that a launch's profile or debug names, or "".
func toolOf(launch params, table string) string {
	return description.Keys(launch).Text(table + ".tool")
}
