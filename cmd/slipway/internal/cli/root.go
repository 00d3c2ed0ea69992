// Package cli is the command line. Every verb but serve and dap is a JSON-RPC client of the service, which it runs in
// its own process. A verb turns flags into params, and prints the result through screen.go. It reads only the typed
// fields of replies, and never matches their words.
package cli

import (
	"context"
	"log"
	"os"

	"github.com/spf13/cobra"

	"slipway/launch/debug/relay"
)

// app is what the verbs share.
type app struct {
	version string
	args    []string
	json    bool
	// loginHolder is the command that holds a shared login, or nil.
	loginHolder []string
	// ctx ends at the first INT, TERM or HUP, with that signal as its cause.
	ctx    context.Context
	client *client
	// study is the id of the scaling study that the command runs, if it runs one.
	study string
	// started is whether the command line was understood.
	started bool
	// completing is whether the shell is asking for completions, which must not prompt.
	completing bool
}

// Main runs the command line, and returns the exit code.
func Main(version string) int {
	if len(os.Args) > 1 && os.Args[1] == "relay" {
		return relay.Main(os.Args[2:])
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	catchSignals(stop)
	if len(os.Args) > 1 && os.Args[1] == holdLoginVerb {
		return holdLogin(ctx)
	}
	suspendBetweenLocks()
	log.SetFlags(0)
	log.SetPrefix("slipway: ")
	return execute(ctx, version, loginHolder(), os.Args[1:])
}

func execute(ctx context.Context, version string, loginHolder, args []string) int {
	a := &app{version: version, args: args, loginHolder: loginHolder, ctx: ctx}
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if a.client != nil {
		a.client.close()
	}
	return a.report(command, err)
}

const versionTemplate = `{{if .Flags.Changed "json"}}{"name": "slipway", "version": {{printf "%q" .Version}}}` +
	`{{else}}slipway {{.Version}}{{end}}` + "\n"

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Run jobs on this machine or on an HPC cluster",
		Long: "Slipway runs jobs on this machine or through PBS, Torque, LSF, Slurm, Grid Engine or HTCondor,\n" +
			"also over SSH. Editors and scripts speak JSON-RPC to \"slipway serve\"; the other commands are\n" +
			"for people.",
		Version:          a.version,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetVersionTemplate(versionTemplate)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	addGroup(root, "Running jobs:", a.run(), a.submit(), a.rerun(), a.allocate(), a.importScript(), a.adopt())
	addGroup(root, "Looking after jobs:",
		a.jobs(), a.logs(), a.wait(), a.fetch(), a.forward(), a.processes(), a.signal(), a.prune(), a.forget(),
		a.control("cancel", "End jobs"),
		a.control("hold", "Keep queued jobs from starting"),
		a.control("release", "Let held jobs start"),
		a.control("suspend", "Pause running jobs"),
		a.control("resume", "Let suspended jobs go on"))
	addGroup(root, "Profiles:", a.profile(), a.reportCommand(), a.compare(), a.scaling(), a.export())
	addGroup(root, "Debugging:", a.debug(), a.attach(), a.stacks())
	addGroup(root, "Clusters:",
		a.managers(), a.login(), a.logout(), a.hosts(), a.queues(), a.nodes(), a.check(), a.definitions())
	addGroup(root, "For editors and scripts:", a.serve(), a.dap(), a.callMethod())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
