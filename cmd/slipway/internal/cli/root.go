// Package cli is the command line. Every verb but serve and dap is a client of the same
// service, which it runs in its own process.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"slipway/launch/debug/relay"
	"slipway/rpc"
)

// The exit codes of Slipway's own. run and wait otherwise exit with the job's.
const (
	exitFailure = 1
	exitUsage   = 2
	exitNoCode  = 125
	exitSignal  = 128
)

// exitCode is an error that has nothing more to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

// app is what the verbs share.
type app struct {
	version string
	json    bool
	// ctx ends at the first INT, TERM or HUP, with that signal as its cause.
	ctx    context.Context
	client *client
	// started is whether the command line was understood.
	started bool
	// completing is whether the shell is asking for completions, which must not prompt.
	completing bool
}

type caught struct{ os.Signal }

func (c caught) Error() string { return "stopped by " + c.String() }

// Main runs the command line, and returns the exit code.
func Main(version string) int {
	if len(os.Args) > 1 && os.Args[1] == "relay" {
		return relay.Main(os.Args[2:])
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	signals := make(chan os.Signal, 1)
	// Signals are dropped and not ignored, which jobs would inherit. A closed stdout must be an error to handle.
	dropped := make(chan os.Signal, 1)
	signal.Notify(dropped, syscall.SIGPIPE)
	for _, stopping := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if signal.Ignored(stopping) {
			// As under nohup.
			signal.Notify(dropped, stopping)
		} else {
			signal.Notify(signals, stopping)
		}
	}
	log.SetFlags(0)
	log.SetPrefix("slipway: ")
	go func() {
		stop(caught{<-signals})
		for again := range signals {
			// A terminal that closes hangs up twice: once through the shell, and once through the kernel.
			if again != syscall.SIGHUP {
				os.Exit(exitSignal + int(again.(syscall.Signal)))
			}
		}
	}()
	a := &app{version: version, ctx: ctx}
	command, err := a.root().ExecuteC()
	if a.client != nil {
		a.client.close()
	}
	return a.report(command, err)
}

func (a *app) report(command *cobra.Command, err error) int {
	code, known := errors.AsType[exitCode](err)
	stopped, wasStopped := errors.AsType[caught](context.Cause(a.ctx))
	switch {
	case err == nil || known:
		return int(code)
	case wasStopped:
		return exitSignal + int(stopped.Signal.(syscall.Signal))
	case errors.Is(err, syscall.EPIPE):
		return exitSignal + int(syscall.SIGPIPE)
	case !a.started:
		printUsageError(err, command.CommandPath())
		return exitUsage
	}
	if reply, ok := errors.AsType[replyError](err); ok && a.json {
		_ = printJSON(map[string]any{"error": reply.wire})
	}
	notice("%s", verbs.Replace(err.Error()))
	return exitFailure
}

// verbs turns the advice in the service's errors into commands.
var verbs = strings.NewReplacer(
	"job/list ", "slipway jobs ", "job/tasks ", "slipway jobs ID ", "job/forget", "slipway forget", "manager/add", "slipway managers add",
	"manager/jobs ", "slipway jobs --all-users ", "definition/list ", "slipway definitions ", "give force", "give --force", "give unrecorded", "give --unrecorded", "give replace", "give --replace",
	"give overwrite", "give --overwrite", "give sync.isolate", "give --isolate (sync.isolate)", "or sync.overwrite", "or --overwrite (sync.overwrite)",
	" (with sync.copy = false, since this launch copies nothing)", "",
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:     "slipway",
		Short:   "Run jobs on this machine or on an HPC cluster",
		Long:    "Slipway runs jobs on this machine or through PBS, Torque, LSF, Slurm or Grid Engine, also over SSH.\nEditors and scripts speak JSON-RPC to \"slipway serve\"; the other commands are for people.",
		Version: a.version, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetVersionTemplate(`{{if .Flags.Changed "json"}}{"name": "slipway", "version": {{printf "%q" .Version}}}{{else}}slipway {{.Version}}{{end}}` + "\n")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Running jobs:", []*cobra.Command{a.run(), a.submit(), a.importScript(), a.adopt()}},
		{"Looking after jobs:", append([]*cobra.Command{a.jobs(), a.logs(), a.wait(), a.fetch(), a.processes(), a.signal(), a.prune()}, a.controls()...)},
		{"Profiles:", []*cobra.Command{a.profile(), a.reportCommand(), a.compare(), a.export()}},
		{"Debugging:", []*cobra.Command{a.debug(), a.stacks()}},
		{"Clusters:", []*cobra.Command{a.managers(), a.hosts(), a.queues(), a.nodes(), a.check(), a.definitions()}},
		{"For editors and scripts:", []*cobra.Command{a.serve(), a.dap(), a.callMethod()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

func (a *app) serve() *cobra.Command {
	command := a.door("serve", "Speak JSON-RPC on standard input and output", rpc.Serve)
	command.Example = "  slipway serve < testdata/requests/hello.jsonl"
	return command
}

func (a *app) dap() *cobra.Command {
	return a.door("dap", "Speak the Debug Adapter Protocol on standard input and output, for one job", rpc.ServeDAP)
}

func (a *app) door(name, summary string, serve func(context.Context, io.Reader, io.Writer, rpc.Options) error) *cobra.Command {
	command := &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			options, err := a.options()
			if err != nil {
				return err
			}
			return serve(a.ctx, os.Stdin, os.Stdout, options)
		},
	}
	// Editors' client libraries add this flag.
	command.Flags().Bool("stdio", true, "has no effect, since there is no other transport")
	return command
}

func (a *app) options() (rpc.Options, error) {
	config, errConfig := baseFolder("XDG_CONFIG_HOME", ".config")
	state, errState := baseFolder("XDG_STATE_HOME", ".local/state")
	options := rpc.Options{Version: a.version, Managers: filepath.Join(config, "managers"), State: state, Definitions: []string{filepath.Join(config, "definitions")}}
	for _, folder := range filepath.SplitList(os.Getenv("SLIPWAY_DEFINITIONS")) {
		if folder != "" {
			options.Definitions = append(options.Definitions, folder)
		}
	}
	return options, cmp.Or(errConfig, errState)
}

// baseFolder follows the XDG specification, which has a relative path ignored.
func baseFolder(variable, underHome string) (string, error) {
	if folder := os.Getenv(variable); filepath.IsAbs(folder) {
		return filepath.Join(folder, "slipway"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set HOME or %s, so that Slipway has a folder for its files", variable)
	}
	return filepath.Abs(filepath.Join(home, underHome, "slipway"))
}
