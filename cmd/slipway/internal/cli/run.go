package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

const launchUsage = " [flags] PROGRAM [ARGUMENT]... | LAUNCH"

// start submits what the command line describes. The job has no id after --dry-run.
func (a *app) start(ctx context.Context, command *cobra.Command, o *launchOptions, args []string, interactive bool) (job resourcemgr.Job, err error) {
	// JSON would quietly replace the bytes.
	if i := slices.IndexFunc(os.Args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		return job, fmt.Errorf("the argument %q is not UTF-8", os.Args[i])
	}
	request, err := a.request(command, o, args)
	if err != nil {
		return job, err
	}
	if interactive {
		within(request, "launch")["interactive"] = true
	}
	described := within(request, "launch")
	if o.profiles {
		// The service names the tools if none is given.
		within(described, "profile")
	}
	if o.dryRun && o.debugs {
		within(described, "debug")
		request["target"] = o.target
	}
	if o.dryRun && (o.profiles || o.debugs) {
		_, err := show(a, "launch/resolve", request, printResolved)
		return job, err
	} else if o.dryRun {
		_, err := show(a, "job/preview", request, printPreview)
		return job, err
	}
	if err := checkStdin(described); err != nil {
		return job, err
	}
	// With an id of its own choice, a command that is stopped can name its job.
	request["id"] = cmp.Or(o.id, strings.ToLower(rand.Text()[:8]))
	if described["sync"] != nil || described["build"] != nil || described["profile"] != nil || described["debug"] != nil {
		job, err = a.submitPrepared(ctx, request)
	} else if c, errConnect := a.connect(); errConnect != nil {
		return job, errConnect
	} else {
		slow := time.AfterFunc(2*time.Second, func() {
			if !c.logins.prompting() && command.Name() == "run" {
				notice("waiting for the scheduler to take the job")
			}
		})
		job, err = callWithin[resourcemgr.Job](ctx, a, "job/submit", request)
		slow.Stop()
		if errors.Is(err, context.Canceled) {
			notice("stopped while job %s was being submitted; see slipway jobs %[1]s", request["id"])
		}
	}
	warn(job.Warnings)
	if err == nil && !a.json && job.State != lifecycle.Cancelled && isolates(described) {
		notice("job %s has the folder %s", job.ID, job.Cwd)
	}
	request["id"], o.sent = job.ID, request
	return job, err
}

func (a *app) submit() *cobra.Command {
	command := &cobra.Command{
		Use: "submit" + launchUsage, Short: "Submit a job, and print its id",
		Example: "  slipway submit -m cluster -n 64 -t 2h ./solver input.dat\n  slipway submit -m cluster --script job.pbs",
	}
	o := a.launchCommand(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		job, err := a.start(a.ctx, command, o, args, false)
		switch {
		case err != nil || job.ID == "":
			return err
		case a.interrupted() && job.State == lifecycle.Cancelled:
			notice("%s", summary(job))
			return context.Cause(a.ctx)
		case job.Interactive:
			return errors.New("an interactive job ends with the command that starts it; use slipway run")
		case a.json:
			err = printJSON(job)
		default:
			err = printLine("%s", job.ID)
		}
		if err == nil && job.Reason == lifecycle.Build && job.State.Final() {
			notice("%s", summary(job))
			return exitCode(exitFailure)
		}
		return err
	}
	return command
}

func (a *app) run() *cobra.Command {
	command := &cobra.Command{
		Use: "run" + launchUsage, Short: "Run a job, stream its output, and exit with its code",
		Long: `Run a job, stream its output, and exit with its code.

A lone word runs the saved launch of that name, if slipway.toml has one; put --
before it to mean a program. Ctrl-C cancels the job. If this command ends in any
other way, a job that has been submitted goes on. If the terminal closes during a
sync or a build, the command finishes those and submits the job first.

The exit code is the job's; or 128 plus the signal that ended it; or 124 if it
ran out of time; or 125 if it ended without one.`,
		Example: "  slipway run echo hello\n  slipway run -n 4 --label-output ./pi\n  slipway run -m cluster -i bash",
	}
	o := a.launchCommand(command)
	interactive := command.Flags().BoolP("interactive", "i", false, "give the job this terminal")
	command.RunE = func(_ *cobra.Command, args []string) error {
		_, err := a.runJob(command, o, args, *interactive)
		return err
	}
	return command
}

// runJob submits a job and attends to it. The error is its exit code, if it has ended.
func (a *app) runJob(command *cobra.Command, o *launchOptions, args []string, interactive bool) (job resourcemgr.Job, err error) {
	narrator := &narrator{}
	if err := listen(a, "job/changed", narrator.hear); err != nil {
		return job, err
	}
	// Ctrl-C waits for the job's id, so that the job can be cancelled.
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	defer context.AfterFunc(a.ctx, func() {
		if !a.interrupted() {
			stop()
		}
	})()
	job, err = a.start(ctx, command, o, args, interactive)
	if id := dataOf(err).Job; id != "" && a.interrupted() {
		// Ctrl-C at a prompt has failed the login, and left the job to be sent again.
		_, _ = callWithin[resourcemgr.Job](ctx, a, "job/cancel", params{"id": id})
	}
	if err != nil || job.ID == "" {
		return job, err
	}
	if err := a.offer(ctx, o, job); err != nil {
		return job, err
	}
	defer narrator.begin(job)()
	id := job.ID
	defer context.AfterFunc(a.ctx, func() {
		if !a.interrupted() {
			return
		}
		notice("cancelling job %s; press Ctrl-C again to leave at once", id)
		if _, err := callWithin[resourcemgr.Job](ctx, a, "job/cancel", params{"id": id}); err != nil && ctx.Err() == nil {
			notice("%v", err)
			stop()
		}
	})()
	return a.attend(ctx, job, o, narrator)
}

func (a *app) interrupted() bool {
	stopped, _ := errors.AsType[caught](context.Cause(a.ctx))
	return stopped.Signal == os.Interrupt
}

// attend streams a job's output to its end, and turns that end into an exit code.
func (a *app) attend(ctx context.Context, job resourcemgr.Job, o *launchOptions, narrator *narrator) (_ resourcemgr.Job, err error) {
	id, restore := job.ID, func() {}
	if job.Interactive {
		restore = a.lendTerminal(ctx, id, narrator.hush)
	}
	err = a.whileWelcome(ctx, func(ctx context.Context) error {
		if a.json && (o.profiles || o.debugs) {
			// The report, or the configurations, are the result.
			return nil
		} else if a.json {
			return a.printRun(ctx, o.sent)
		}
		return a.copyOutput(ctx, job, nil, bothStreams, true)
	})
	if err == nil {
		job, err = callWithin[resourcemgr.Job](ctx, a, "job/wait", params{"id": id})
	}
	narrator.hush()
	if restore(); err != nil {
		notice("job %s goes on; see slipway logs -f %[1]s", id)
		return job, err
	}
	return job, conclude(job)
}

// printRun asks for the same job again, which gives its end and the tails of its output.
func (a *app) printRun(ctx context.Context, request params) error {
	result, err := callWithin[json.RawMessage](ctx, a, "job/run", request)
	if err != nil {
		return err
	}
	return printJSON(result)
}

// conclude says how a job ended, unless it completed, and returns its exit code.
func conclude(job resourcemgr.Job) error {
	if job.State == lifecycle.Completed {
		return nil
	}
	notice("%s", summary(job))
	if job.ExitStatus != nil {
		return exitCode(*job.ExitStatus)
	}
	return exitCode(exitNoCode)
}
