package cli

import (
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

// debugVerb is slipway debug.
type debugVerb struct {
	*app
	job, format, output, gdb, core string
	pid                            int
	written                        []editors.File
}

func (a *app) debug() *cobra.Command {
	command := &cobra.Command{
		Use:   "debug" + launchUsage,
		Short: "Run a job under gdbserver, for your own gdb or editor",
		Long: `Run each rank under gdbserver, and print how your own gdb or editor reaches it.
A rank starts when its gdb connects. Keep this command running until the job ends:
the connections pass through it. Its output and exit code are as in slipway run.

With --dry-run it prints the commands of any debugger instead, for you to run.`,
		Example: "  slipway debug -n 2 ./pi\n" +
			"  slipway debug -m cluster --format cppdbg --output .vscode solve\n" +
			"  slipway debug --dry-run --debugger dbx --job 3f9c21aa",
	}
	o := a.launchCommand(command)
	v := &debugVerb{app: a}
	flags := command.Flags()
	flags.StringVar(&v.job, "job", "", "a job that was submitted with --debug server; with --dry-run, any running job")
	flags.IntVar(&v.pid, "pid", 0, "with --dry-run: a process to attach to")
	flags.StringVar(&v.core, "core", "", "with --dry-run: a core file to open")
	flags.StringVar(&v.format, "format", string(editors.GDB), "gdb, cppdbg, cdt or nvim-dap")
	flags.StringVarP(&v.output, "output", "o", "", "write the configurations into this folder, instead of printing them")
	flags.StringVar(&v.gdb, "local-gdb", "", "the gdb on this machine that they name")
	_ = flags.MarkHidden("debug")
	completeFlag(command, "job", a.completeJobs())
	completeFlag(command, "format", completeChoices(editors.GDB.Choices()...))
	needsLaunch := command.Args
	command.Args = func(_ *cobra.Command, args []string) error {
		if err := v.check(flags, o, args); err != nil {
			return err
		}
		if v.job != "" || v.pid != 0 {
			return nil
		}
		return needsLaunch(command, args)
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		defer v.removeWritten()
		o.debugs = true
		switch {
		case o.dryRun:
			o.target = params{"job": v.job, "pid": v.pid, "core": v.core}
		case v.job != "":
			return v.join(o)
		default:
			o.debug.mode = "server"
			o.submitted = func(job resourcemgr.Job) error { return v.configure(job.ID, "") }
		}
		_, err := a.runJob(command, o, args)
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
	writesLaunchJSON := v.output != "" && strings.EqualFold(v.format, string(editors.CppDbg))
	if writesLaunchJSON && exists(filepath.Join(v.output, "launch.json")) {
		return fmt.Errorf("%s has a launch.json already; name another folder, "+
			"or leave --output out and copy what is printed", v.output)
	}
	return err
}

// join follows a job that exists. Unlike one that this command has submitted, it is not cancelled by Ctrl-C.
func (v *debugVerb) join(o *launchOptions) error {
	status, err := v.reportStatus()
	if err != nil {
		return err
	}
	job, err := call[resourcemgr.Job](v.app, "job/get", params{"id": v.job})
	if err != nil {
		return err
	}
	if err := v.configure(job.ID, o.debug.ranks); err != nil {
		return err
	}
	_, err = v.followToEnd(v.ctx, job, o, status)
	return err
}

// removeWritten removes the files whose addresses now lead nowhere, unless the user has changed them.
func (v *debugVerb) removeWritten() {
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
	request := params{"id": id, "format": v.format, "ranks": ranks, "localGdb": v.gdb}
	result, err := show(v.app, "debug/configurations", request, func(result editors.Configurations) error {
		warn(result.Warnings)
		if v.output != "" {
			return nil
		}
		return printConfigurations(result)
	})
	if err != nil {
		return err
	}
	if v.output != "" {
		if err := v.write(result.Files); err != nil {
			return err
		}
	}
	notice("each rank of job %s starts when its gdb connects; leave this command running", id)
	return nil
}

func (v *debugVerb) write(files []editors.File) error {
	if err := os.MkdirAll(v.output, 0o777); err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(v.output, file.Name)
		if err := setAside(path); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Text), 0o600); err != nil {
			return err
		}
		v.written = append(v.written, file)
		notice("wrote %s", path)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// setAside renames a file that is in the way, since the user may have edited it.
func setAside(path string) error {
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
