package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/launch/debug/editors"
	"slipway/launch/description"
)

// debugVerb is slipway debug.
type debugVerb struct {
	*app
	server                         bool
	job, format, output, gdb, core string
	pid                            int
	written                        []editors.File
}

// serverFlags mean nothing to the console, so each implies --server.
var serverFlags = []string{"job", "format", "output", "local-gdb", "json"}

func (a *app) debug() *cobra.Command {
	command := &cobra.Command{
		Use:   "debug" + launchUsage,
		Short: "Debug all ranks of a job in one console",
		Long: `Run a job with all its ranks stopped at the start of the program, and take gdb's
everyday commands for all of them at once, from a terminal or a pipe. Equal answers
are merged. Type help for the commands. Ctrl-C pauses, and quit cancels the job.

The exit code is as in slipway run if the job has ended. Otherwise it is 0, or 1 if
a command from a pipe has failed.

With --server, each rank runs under gdbserver instead, and this prints how your own
gdb or editor reaches it. Keep the command running: the connections pass through it.
With --dry-run it prints the commands of any debugger, for you to run.`,
		Example: "  slipway debug -n 64 ./solver\n" +
			"  printf 'continue\\nbacktrace\\n' | slipway debug -m cluster solve\n" +
			"  slipway debug --core core.4711 ./solver\n" +
			"  slipway debug --server -m cluster --format cppdbg --output .vscode solve\n" +
			"  slipway debug --dry-run --debugger dbx --job 3f9c21aa",
	}
	o := a.launchCommand(command)
	v := &debugVerb{app: a}
	flags := command.Flags()
	flags.IntVar(&v.pid, "pid", 0, "a process on the manager's host to attach to, instead of a launch")
	flags.StringVar(&v.core, "core", "", "a core file of the program to open, on the manager's host")
	flags.BoolVar(&v.server, "server", false, "serve your own gdb or editor instead; the next four flags imply this")
	flags.StringVar(&v.job, "job", "", "a job that was submitted with --debug server; with --dry-run, any running job")
	flags.StringVar(&v.format, "format", string(editors.GDB), "gdb, cppdbg, cdt or nvim-dap")
	flags.StringVarP(&v.output, "output", "o", "", "write the configurations into this folder, instead of printing them")
	flags.StringVar(&v.gdb, "local-gdb", "", "the gdb on this machine that they name")
	_ = flags.MarkHidden("debug")
	completeFlag(command, "job", a.completeJobs())
	completeFlag(command, "format", completeChoices(editors.GDB.Choices()...))
	needsLaunch := command.Args
	command.Args = func(_ *cobra.Command, args []string) error {
		v.server = v.server || strings.EqualFold(o.debug.mode, "server") || slices.ContainsFunc(serverFlags, flags.Changed)
		if err := v.check(flags, o, args); err != nil {
			return err
		}
		if v.job != "" || v.pid != 0 {
			return nil
		}
		return needsLaunch(command, args)
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		o.debugs = true
		switch {
		case o.dryRun:
			o.target = params{"job": v.job, "pid": v.pid, "core": v.core}
			_, err := a.runJob(command, o, args)
			return err
		case v.server:
			return v.serve(command, o, args)
		case v.pid != 0 || v.core != "":
			return v.examine(flags, o, args)
		}
		return v.launch(command, o, args)
	}
	return command
}

// launch runs a job under the console.
func (v *debugVerb) launch(command *cobra.Command, o *launchOptions, args []string) error {
	request, err := v.request(command, o, args)
	if err != nil {
		return err
	}
	arguments := subtable(request, "launch")
	switch mode := description.Keys(arguments).Text("debug.mode"); {
	case strings.EqualFold(mode, "server"):
		return v.serve(command, o, args)
	case mode != "":
		// A launch that is saved to run unattended can be debugged too.
		arguments = description.Keys(arguments).With("debug.mode", "session")
	}
	arguments["stopOnEntry"] = true
	if directory, saved := request["directory"]; saved {
		arguments["directory"] = directory
	}
	if o.id != "" {
		arguments["id"] = o.id
	}
	return v.runConsole("launch", arguments)
}

// examine opens the console on a process or a core file.
func (v *debugVerb) examine(flags *pflag.FlagSet, o *launchOptions, args []string) error {
	arguments := params{"pid": v.pid, "core": v.core, "stopOnEntry": true}
	if len(args) > 0 {
		arguments["program"] = args[0]
	}
	readFlags(flags, launchFlags, arguments)
	if err := v.readDebugFlags(&o.debug, arguments); err != nil {
		return err
	}
	return v.runConsole("attach", arguments)
}

// check finds mistakes before a job is queued.
func (v *debugVerb) check(flags *pflag.FlagSet, o *launchOptions, args []string) error {
	examines := v.pid != 0 || v.core != ""
	writesLaunchJSON := v.output != "" && strings.EqualFold(v.format, string(editors.CppDbg))
	switch formats := editors.GDB.Choices(); {
	case !slices.Contains(formats, strings.ToLower(v.format)):
		return fmt.Errorf("--format must be one of %s", strings.Join(formats, ", "))
	case o.dryRun:
		return nil
	case !slices.Contains([]string{"", "session", "server"}, strings.ToLower(o.debug.mode)):
		return fmt.Errorf("for the mode %s, use slipway run --debug", o.debug.mode)
	case examines && v.server:
		return errors.New("--pid and --core do not go with --server, or with a flag that implies it")
	case examines && (len(args) > 1 || v.core != "" && len(args) == 0):
		return errors.New("name the program, and give it no arguments")
	case examines:
		allowed := []string{"pid", "core", "manager", "cwd", "setup", "module", "debugger", "debug-option"}
		return refuseOtherFlags(flags, allowed, "does not go with --pid or --core")
	case writesLaunchJSON && exists(filepath.Join(v.output, "launch.json")):
		return fmt.Errorf("%s has a launch.json already; name another folder, "+
			"or leave --output out and copy what is printed", v.output)
	case v.job != "" && len(args) > 0:
		return errors.New("give a program or --job, not both")
	case v.job != "":
		allowed := slices.Concat(serverFlags, []string{"server", "debug-ranks"})
		return refuseOtherFlags(flags, allowed, "cannot change a job that has been submitted")
	}
	return nil
}

func refuseOtherFlags(flags *pflag.FlagSet, allowed []string, why string) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(allowed, flag.Name) {
			err = fmt.Errorf("--%s %s", flag.Name, why)
		}
	})
	return err
}
