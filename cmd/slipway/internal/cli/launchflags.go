package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway/launch"
	"slipway/resourcemgr"
)

var resourceFlags = []paramFlag{
	{"queue", "q", "string", "resources.queue", "the queue or partition"},
	{"account", "A", "string", "resources.account", "the account to charge"},
	{"module", "", "list", "modules", "an environment module to load; may be repeated"},
}

var launchFlags = slices.Concat([]paramFlag{
	{"manager", "m", "string", "manager", "where to run (default local)"},
	{"name", "", "string", "name", "the job's name"},
	{"script", "s", "string", "script", "a batch script to run instead of a program"},
	{"ranks", "n", "int", "resources.ranks", "MPI ranks in all"},
	{"nodes", "N", "int", "resources.nodes", "nodes"},
	{"ranks-per-node", "", "int", "resources.ranksPerNode", "ranks on each node"},
	{"threads", "", "int", "resources.threads", "threads of each rank"},
	{"gpus", "", "int", "resources.gpus", "GPUs on each node"},
	{"memory", "", "string", "resources.memory", "memory on each node, such as 4GB"},
	{"walltime", "t", "string", "resources.walltime", "the time limit, such as 90m"},
	{"exclusive", "", "bool", "resources.exclusive", "share no node with other jobs"},
}, resourceFlags, []paramFlag{
	{"launcher", "", "string", "launcher", "the MPI launcher, or none"},
	{"cwd", "C", "string", "cwd", "the folder to run in; over SSH a relative one starts at the home folder there"},
	{"setup", "", "string", "setup", "shell lines to run first"},
	{"stdin", "", "string", "stdin", "a file to read"},
	{"stdout", "", "string", "stdout", "a file to write"},
	{"stderr", "", "string", "stderr", "a file to write"},
	{"array", "", "string", "array", "task indices, such as 1-100%10"},
	{"hold", "", "bool", "hold", "submit the job held"},
	{"label-output", "", "bool", "labelOutput", "tag each line with its rank, unbuffered"},
	{"sync", "", "folder", "sync.from", "a local folder to copy to --cwd first"},
	{"exclude", "", "list", "sync.exclude", "a pattern to leave out of the sync; may be repeated"},
	{"isolate", "", "bool", "sync.isolate", "sync, build and run in a new copy of --cwd, which leaves other jobs' files alone"},
	{"overwrite", "", "bool", "sync.overwrite", "sync and build even over the host's changes, and over what waiting jobs will run"},
	{"build", "", "string", "build.command", "shell lines that build the program, such as make"},
	{"build-only", "", "bool", "build.only", "stop after the build"},
})

// launchOptions is the flags of run and submit.
type launchOptions struct {
	id, saved, tool                     string
	env, attributes, toolOptions, after []string
	debug                               debugOptions
	// profiles and debugs are whether the command is slipway profile, or slipway debug.
	dryRun, profiles, debugs bool
	// target is that of launch/resolve. submitted is called before the job's output is shown.
	target    params
	submitted func(resourcemgr.Job) error
	// sent is the request that they made.
	sent params
}

func (a *app) launchCommand(command *cobra.Command) *launchOptions {
	o, flags := &launchOptions{}, command.Flags()
	// What follows the program belongs to it.
	flags.SetInterspersed(false)
	flags.StringVarP(&o.saved, "launch", "l", "", "start from this saved launch of "+launch.ProjectFile)
	addFlags(flags, launchFlags)
	flags.StringArrayVarP(&o.env, "env", "e", nil, "NAME=VALUE, a variable for the program; may be repeated")
	addAttributeFlag(flags, &o.attributes)
	flags.StringVarP(&o.tool, "profile", "p", "", "the profiler to run under, such as tau or perf")
	flags.StringArrayVarP(&o.toolOptions, "profile-option", "O", nil, "NAME=VALUE, a setting of the profiler; may be repeated")
	completeFlag(command, "profile", a.completeDefinitions("profiler"))
	a.addDebugFlags(command, &o.debug)
	flags.StringArrayVar(&o.after, "after", nil, "ID or ID:any, a job that must succeed, or merely end, first; may be repeated")
	flags.StringVar(&o.id, "id", "", "the job's id; the same id never runs twice")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the commands, and run nothing")
	completeFlag(command, "launch", a.completeLaunches())
	completeFlag(command, "manager", a.completeManagers())
	completeFlag(command, "launcher", a.completeDefinitions("launcher"))
	completeFlag(command, "after", a.completeJobs())
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 && o.saved == "" && !flags.Changed("script") && !flags.Changed("build-only") {
			return errors.New("name a program, a saved launch or a --script")
		}
		return nil
	}
	return o
}

// findProject returns the nearest folder, from this one up, that has saved launches.
func findProject() string {
	here, _ := os.Getwd()
	for folder := here; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if launch.IsProject(folder) {
			return folder
		}
		// Above the user's own folders, others could leave a file.
		if home, _ := os.UserHomeDir(); !strings.HasPrefix(filepath.Dir(folder)+string(filepath.Separator), home+string(filepath.Separator)) {
			break
		}
	}
	return here
}

// savedLaunch returns the launch that the command line names, or nil. A lone word
// is a saved launch if the project has one of that name, unless -- comes before it.
func (a *app) savedLaunch(command *cobra.Command, o *launchOptions, args []string, project string) (saved params, rest []string, err error) {
	name, guessing := o.saved, o.saved == ""
	if guessing {
		if len(args) != 1 || command.ArgsLenAtDash() >= 0 || command.Flags().Changed("script") || strings.Contains(args[0], "/") {
			return nil, args, nil
		}
		name = args[0]
	}
	found, err := call[struct{ Launches map[string]params }](a, "launch/list", params{"directory": project, "name": name})
	switch {
	case guessing && dataOf(err).Kind == "notFound":
		return nil, args, nil
	case guessing && err != nil:
		return nil, nil, fmt.Errorf("%w\nto run a program of that name, put -- before it", err)
	case guessing:
		args = nil
	}
	return found.Launches[name], args, err
}

// request turns the command line into the params of job/preview.
func (a *app) request(command *cobra.Command, o *launchOptions, args []string) (params, error) {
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
	if request["launch"] = described; len(args) > 0 {
		described["args"] = args
	}
	syncs := described["sync"] != nil || command.Flags().Changed("sync") || command.Flags().Changed("exclude")
	readFlags(command.Flags(), launchFlags, described)
	if !syncs && described["sync"] != nil {
		// --isolate and --overwrite alone are about the build.
		within(described, "sync")["copy"] = false
	} else if command.Flags().Changed("sync") {
		delete(within(described, "sync"), "copy")
	}
	for _, variable := range o.env {
		name, value, found := strings.Cut(variable, "=")
		if !found {
			return nil, fmt.Errorf("--env %s: write NAME=VALUE", variable)
		}
		within(described, "env")[name] = value
	}
	if len(o.attributes) > 0 {
		attributes, err := a.attributes(o.attributes, a.toolsOf(described["manager"], described["launcher"])...)
		if err != nil {
			return nil, err
		}
		overrule(within(described, "attributes"), attributes)
	}
	saved, _ := described["profile"].(params)
	tool := textOf(saved, "tool")
	if o.tool != "" && !strings.EqualFold(tool, o.tool) {
		// Another tool's settings would mean nothing.
		described["profile"] = params{"tool": o.tool}
	}
	if len(o.toolOptions) > 0 {
		options, err := a.attributes(o.toolOptions, cmp.Or(o.tool, tool))
		if err != nil {
			return nil, err
		}
		overrule(within(described, "profile"), options)
	}
	for _, dependency := range o.after {
		id, on, _ := strings.Cut(dependency, ":")
		earlier, _ := described["after"].([]any)
		described["after"] = append(earlier, params{"id": id, "on": cmp.Or(on, "success")})
	}
	return request, a.readDebugFlags(&o.debug, described)
}
