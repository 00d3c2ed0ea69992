package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"slipway/launch/debug/editors"
	"slipway/resourcemgr"
)

// debugOptions is the flags that fill a launch's debug.
type debugOptions struct {
	mode, tool, ranks string
	settings          []string
}

func (a *app) addDebugFlags(command *cobra.Command, o *debugOptions) {
	flags := command.Flags()
	flags.StringVar(&o.mode, "debug", "", "run under a debugger, in this mode: session, server or unattended")
	flags.StringVar(&o.tool, "debugger", "", "the debugger (default gdb)")
	flags.StringVar(&o.ranks, "debug-ranks", "", "the ranks to debug, such as 0,5-7; the rest run free")
	flags.StringArrayVarP(&o.settings, "debug-option", "D", nil, "NAME=VALUE, a setting of the debugger; may be repeated")
	completeFlag(command, "debug", cobra.FixedCompletions([]string{"session", "server", "unattended"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(command, "debugger", a.completeDefinitions("debugger"))
}

// readDebugFlags lays the flags over a launch's debug.
func (a *app) readDebugFlags(o *debugOptions, described params) error {
	if o.mode+o.tool+o.ranks == "" && len(o.settings) == 0 {
		return nil
	}
	debug := within(described, "debug")
	saved := cmp.Or(textOf(debug, "tool"), "gdb")
	given, err := a.attributes(o.settings, cmp.Or(o.tool, saved))
	if err != nil {
		return err
	}
	for key := range debug {
		// Another tool's settings would mean nothing.
		if o.tool != "" && !strings.EqualFold(o.tool, saved) && !slices.Contains([]string{"mode", "ranks"}, strings.ToLower(key)) {
			delete(debug, key)
		}
	}
	for key, value := range map[string]string{"mode": o.mode, "tool": o.tool, "ranks": o.ranks} {
		if value != "" {
			given[key] = value
		}
	}
	overrule(debug, given)
	return nil
}

// debugVerb is slipway debug.
type debugVerb struct {
	*app
	job, format, output, gdb, core string
	pid                            int
	written                        []editors.File
}

func (a *app) debug() *cobra.Command {
	command := &cobra.Command{
		Use: "debug" + launchUsage, Short: "Run a job under gdbserver, for your own gdb or editor",
		Long: `Run each rank under gdbserver, and print how your own gdb or editor reaches it.
A rank starts when its gdb connects. Keep this command running until the job ends:
the connections pass through it. Its output and exit code are as in slipway run.

With --dry-run it prints the commands of any debugger instead, for you to run.`,
		Example: "  slipway debug -n 2 ./pi\n  slipway debug -m cluster --format cppdbg --output .vscode solve\n  slipway debug --dry-run --debugger dbx --job 3f9c21aa",
	}
	o, v, flags := a.launchCommand(command), &debugVerb{app: a}, command.Flags()
	flags.StringVar(&v.job, "job", "", "a job that was submitted with --debug server; with --dry-run, any running job")
	flags.IntVar(&v.pid, "pid", 0, "with --dry-run: a process to attach to")
	flags.StringVar(&v.core, "core", "", "with --dry-run: a core file to open")
	flags.StringVar(&v.format, "format", string(editors.GDB), "gdb, cppdbg, cdt or nvim-dap")
	flags.StringVarP(&v.output, "output", "o", "", "write the configurations into this folder, instead of printing them")
	flags.StringVar(&v.gdb, "local-gdb", "", "the gdb on this machine that they name")
	_ = flags.MarkHidden("debug")
	completeFlag(command, "job", a.completeJobs())
	completeFlag(command, "format", cobra.FixedCompletions(editors.GDB.Choices(), cobra.ShellCompDirectiveNoFileComp))
	needsLaunch := command.Args
	command.Args = func(_ *cobra.Command, args []string) error {
		if err := v.check(flags, o, args); err != nil || v.job != "" || v.pid != 0 {
			return err
		}
		return needsLaunch(command, args)
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		defer v.tidy()
		if o.debugs = true; o.dryRun {
			o.target = params{"job": v.job, "pid": v.pid, "core": v.core}
		} else if v.job != "" {
			return v.join(o)
		} else {
			o.debug.mode, o.submitted = "server", func(job resourcemgr.Job) error { return v.configure(job.ID, "") }
		}
		_, err := a.runJob(command, o, args, false)
		return err
	}
	return command
}

// check finds mistakes before a job is queued.
func (v *debugVerb) check(flags *pflag.FlagSet, o *launchOptions, args []string) (err error) {
	switch formats := editors.GDB.Choices(); {
	case !slices.Contains(formats, strings.ToLower(v.format)):
		return fmt.Errorf("--format must be one of %s", strings.Join(formats, ", "))
	case o.dryRun:
		return nil
	case v.pid != 0 || v.core != "":
		return errors.New("--pid and --core go only with --dry-run; slipway dap opens them itself")
	case o.debug.mode != "" && !strings.EqualFold(o.debug.mode, "server"):
		return errors.New("this command is for the mode server; for another, use slipway run --debug")
	case v.job != "" && len(args) > 0:
		return errors.New("give a program or --job, not both")
	case v.job != "":
		flags.Visit(func(flag *pflag.Flag) {
			if !slices.Contains([]string{"job", "format", "output", "local-gdb", "debug-ranks", "json"}, flag.Name) {
				err = fmt.Errorf("--%s cannot change a job that has been submitted", flag.Name)
			}
		})
	}
	if _, absent := os.Lstat(filepath.Join(v.output, "launch.json")); absent == nil && v.output != "" && strings.EqualFold(v.format, string(editors.CppDbg)) {
		return fmt.Errorf("%s has a launch.json already; name another folder, or leave --output out and copy what is printed", v.output)
	}
	return err
}

// join attends to a job that exists. Unlike one that this command has submitted, it is not cancelled by Ctrl-C.
func (v *debugVerb) join(o *launchOptions) error {
	narrator := &narrator{}
	if err := listen(v.app, "job/changed", narrator.hear); err != nil {
		return err
	}
	job, err := call[resourcemgr.Job](v.app, "job/get", params{"id": v.job})
	if err == nil {
		err = v.configure(job.ID, o.debug.ranks)
	}
	if err != nil {
		return err
	}
	defer narrator.begin(job)()
	_, err = v.attend(v.ctx, job, o, narrator)
	return err
}

// tidy removes the files whose addresses now lead nowhere, unless the user has changed them.
func (v *debugVerb) tidy() {
	for _, file := range v.written {
		path := filepath.Join(v.output, file.Name)
		if text, _ := os.ReadFile(path); string(text) == file.Text {
			_ = os.Remove(path)
		}
	}
}

// configure prints or writes the configurations.
func (v *debugVerb) configure(id, ranks string) error {
	if err := v.showCopying(); err != nil {
		return err
	}
	result, err := show(v.app, "debug/configurations", params{"id": id, "format": v.format, "ranks": ranks, "localGdb": v.gdb}, func(result editors.Configurations) error {
		if warn(result.Warnings); v.output != "" {
			return nil
		}
		return printConfigurations(result)
	})
	if err != nil {
		return err
	}
	for _, file := range result.Files {
		if v.output == "" {
			break
		}
		path := filepath.Join(v.output, file.Name)
		if err := os.MkdirAll(v.output, 0o777); err != nil {
			return err
		}
		if err := setAside(path); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Text), 0o600); err != nil {
			return err
		}
		v.written = append(v.written, file)
		notice("wrote %s", path)
	}
	notice("each rank of job %s starts when its gdb connects; leave this command running", id)
	return nil
}

// setAside renames a file that is in the way, since the user may have edited it.
func setAside(path string) error {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	if !exists(path) {
		return nil
	}
	kept := path + "~"
	for exists(kept) {
		kept += "~"
	}
	if err := os.Rename(path, kept); err != nil {
		return err
	}
	notice("kept the earlier %s as %s", path, kept)
	return nil
}

func printConfigurations(result editors.Configurations) error {
	var text string
	for i, file := range result.Files {
		if len(result.Files) > 1 || result.Format == editors.GDB {
			text += fmt.Sprintf("# rank %d\n", result.Ranks[i].Rank)
		}
		argv, isCommand := result.Configurations[i]["argv"].([]any)
		if !isCommand {
			text += file.Text
			continue
		}
		var words []string
		for _, word := range argv {
			words = append(words, fmt.Sprint(word))
		}
		text += shellescape.QuoteCommand(words) + "\n"
	}
	return printCode(text)
}

// offer calls submitted, and cancels a job that nobody could then reach.
func (a *app) offer(ctx context.Context, o *launchOptions, job resourcemgr.Job) error {
	if o.submitted == nil || job.State.Final() {
		return nil
	}
	err := o.submitted(job)
	if err != nil {
		if now, _ := callWithin[resourcemgr.Job](ctx, a, "job/get", params{"id": job.ID}); now.State.Final() {
			// Its own output says more.
			return nil
		}
		_, _ = callWithin[resourcemgr.Job](ctx, a, "job/cancel", params{"id": job.ID})
	}
	return err
}
