package cli

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/definitions/fault"
)

// request turns the command line into the params of job/preview.
func (a *app) request(command *cobra.Command, o *launchOptions, args []string) (params, error) {
	for _, arg := range a.args {
		// JSON would quietly replace the bytes.
		if !utf8.ValidString(arg) {
			return nil, fmt.Errorf("the argument %q is not UTF-8", arg)
		}
	}
	request, project := params{}, findProject()
	described, args, err := a.savedLaunch(command, o, args, project)
	switch {
	case err != nil:
		return nil, err
	case described != nil:
		request["directory"] = project
	case command.Flags().Changed("script") || len(args) == 0:
		described = params{}
	default:
		described, args = params{"program": args[0]}, args[1:]
	}
	if len(args) > 0 {
		described["args"] = args
	}
	request["launch"] = described
	return request, a.readLaunchFlags(command.Flags(), o, described)
}

// savedLaunch returns the launch that the command line names, or nil, and the arguments that are left.
// A lone word is a saved launch if the project has one of that name, unless -- comes before it.
func (a *app) savedLaunch(
	command *cobra.Command, o *launchOptions, args []string, project string,
) (saved params, rest []string, err error) {
	if o.saved != "" {
		saved, err = findLaunch[params](a, project, o.saved)
		return saved, args, err
	}
	isLoneWord := len(args) == 1 && !strings.Contains(args[0], "/")
	if !isLoneWord || command.ArgsLenAtDash() >= 0 || command.Flags().Changed("script") {
		return nil, args, nil
	}
	saved, err = findLaunch[params](a, project, args[0])
	switch {
	case dataOf(err).Kind == fault.NotFound:
		return nil, args, nil
	case err != nil:
		return nil, nil, fmt.Errorf("%w\nto run a program of that name, put -- before it", err)
	}
	return saved, nil, nil
}

// findLaunch returns one of a project's saved launches.
func findLaunch[T any](a *app, project, name string) (T, error) {
	found, err := call[struct{ Launches map[string]T }](a, "launch/list", params{"directory": project, "name": name})
	return found.Launches[name], err
}

// readLaunchFlags lays the flags over a launch, which may be a saved one.
func (a *app) readLaunchFlags(flags *pflag.FlagSet, o *launchOptions, described params) error {
	copies := described["sync"] != nil || flags.Changed("sync") || flags.Changed("exclude")
	if flags.Changed("within") {
		// The allocation decides the manager, whichever a saved launch names.
		delete(described, "manager")
	}
	readFlags(flags, launchFlags, described)
	if !copies && described["sync"] != nil {
		// --isolate and --overwrite alone are about the build.
		subtable(described, "sync")["copy"] = false
	} else if flags.Changed("sync") {
		delete(subtable(described, "sync"), "copy")
	}
	if o.interactive {
		described["interactive"] = true
	}
	for _, variable := range o.env {
		name, value, found := strings.Cut(variable, "=")
		if !found {
			return fmt.Errorf("--env %s: write NAME=VALUE", variable)
		}
		subtable(described, "env")[name] = value
	}
	for _, dependency := range o.after {
		id, on, _ := strings.Cut(dependency, ":")
		earlier, _ := described["after"].([]any)
		described["after"] = append(earlier, params{"id": id, "on": cmp.Or(on, "success")})
	}
	if len(o.attributes) > 0 {
		attributes, err := a.attributes(o.attributes, a.toolsOf(described)...)
		if err != nil {
			return err
		}
		override(subtable(described, "attributes"), attributes)
	}
	if err := a.readProfileFlags(o, described); err != nil {
		return err
	}
	return a.readDebugFlags(&o.debug, described)
}

// readProfileFlags lays the flags over a launch's profile.
func (a *app) readProfileFlags(o *launchOptions, described params) error {
	saved, _ := described["profile"].(params)
	savedTool := textOf(saved, "tool")
	if o.profiler != "" && !strings.EqualFold(savedTool, o.profiler) {
		// Another tool's settings would mean nothing.
		described["profile"] = params{"tool": o.profiler}
	}
	// slipway profile sends even an empty table, for which the service chooses the tool.
	if len(o.profileOptions) == 0 && !o.profiles {
		return nil
	}
	options, err := a.attributes(o.profileOptions, cmp.Or(o.profiler, savedTool))
	if err != nil {
		return err
	}
	override(subtable(described, "profile"), options)
	return nil
}
