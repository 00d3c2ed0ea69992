package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"slipway/launch/description"
	"slipway/resourcemgr"
)

var resourceFlags = []paramFlag{
	{"queue", "q", "string", "resources.queue", "the queue or partition"},
	{"account", "A", "string", "resources.account", "the account to charge"},
	{"module", "", "list", "modules", "an environment module to load; may be repeated"},
}

var launchFlags = slices.Concat([]paramFlag{
	{"manager", "m", "string", "manager", "where to run (default local)"},
	{"within", "", "string", "within", "the id of an allocation to run in, without queueing"},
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
	{"wrapper", "", "words", "wrapper", "a command to put before the program in each rank, such as 'apptainer exec x.sif'"},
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
	{"isolate", "", "bool", "sync.isolate",
		"sync, build and run in a new copy of --cwd, which leaves other jobs' files alone"},
	{"overwrite", "", "bool", "sync.overwrite",
		"sync and build even over the host's changes, and over what waiting jobs will run"},
	{"build", "", "string", "build.command", "shell lines that build the program, such as make"},
	{"build-only", "", "bool", "build.only", "stop after the build"},
})

const launchUsage = " [flags] PROGRAM [ARGUMENT]... | LAUNCH"

// launchOptions holds the flags of run, submit, profile and debug that launchFlags cannot set by a key alone.
type launchOptions struct {
	id, saved, profiler                    string
	env, attributes, profileOptions, after []string
	debug                                  debugOptions
	dryRun, interactive                    bool

	// profiles and debugs are whether the command is slipway profile, or slipway debug.
	profiles, debugs bool
	// target is the target of launch/resolve.
	target params
	// submitted is called before the job's output is shown.
	submitted func(resourcemgr.Job) error
	// sent is the params that the job was submitted with.
	sent params
}

// launchCommand gives a command the flags that describe a launch.
func (a *app) launchCommand(command *cobra.Command) *launchOptions {
	o, flags := &launchOptions{}, command.Flags()
	// What follows the program belongs to it.
	flags.SetInterspersed(false)
	flags.StringVarP(&o.saved, "launch", "l", "", "start from this saved launch of "+description.ProjectFile)
	addFlags(flags, launchFlags)
	flags.StringArrayVarP(&o.env, "env", "e", nil, "NAME=VALUE, a variable for the program; may be repeated")
	addAttributeFlag(flags, &o.attributes)
	flags.StringVarP(&o.profiler, "profile", "p", "", "the profiler to run under, such as tau or perf")
	flags.StringArrayVarP(&o.profileOptions, "profile-option", "O", nil,
		"NAME=VALUE, a setting of the profiler; may be repeated")
	completeFlag(command, "profile", a.completeDefinitions("profiler"))
	a.addDebugFlags(command, &o.debug)
	a.addSubmitFlags(command, o)
	completeFlag(command, "launch", a.completeLaunches())
	completeFlag(command, "manager", a.completeManagers())
	completeFlag(command, "launcher", a.completeDefinitions("launcher"))
	completeFlag(command, "within", a.completeJobs())
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 && o.saved == "" && !flags.Changed("script") && !flags.Changed("build-only") {
			return errors.New("name a program, a saved launch or a --script")
		}
		return nil
	}
	return o
}

// addSubmitFlags adds the flags that any command takes which submits a job.
func (a *app) addSubmitFlags(command *cobra.Command, o *launchOptions) {
	flags := command.Flags()
	flags.StringArrayVar(&o.after, "after", nil,
		"ID or ID:any, a job that must succeed, or merely end, first; may be repeated")
	flags.StringVar(&o.id, "id", "", "the job's id; the same id never runs twice")
	flags.BoolVar(&o.dryRun, "dry-run", false, "print the commands, and run nothing")
	completeFlag(command, "after", a.completeJobs())
}
