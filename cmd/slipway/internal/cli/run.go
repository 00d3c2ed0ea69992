package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
)

func (a *app) run() *cobra.Command {
	command := &cobra.Command{
		Use:   "run" + launchUsage,
		Short: "Run a job, stream its output, and exit with its code",
		Long: `Run a job, stream its output, and exit with its code.

A lone word runs the saved launch of that name, if slipway.toml has one; put --
before it to mean a program. Ctrl-C cancels the job. If this command ends in any
other way, a job that has been submitted goes on. If the terminal closes during a
sync or a build, the command finishes those and submits the job first.

The exit code is the job's; or 128 plus the signal that ended it; or 124 if it
ran out of time; or 125 if it ended without one.`,
		Example: "  slipway run echo hello\n" +
			"  slipway run -n 4 --label-output ./pi\n" +
			"  slipway run -m cluster -i bash",
	}
	o := a.launchCommand(command)
	command.Flags().BoolVarP(&o.interactive, "interactive", "i", false, "give the job this terminal")
	command.RunE = func(_ *cobra.Command, args []string) error {
		_, err := a.runJob(command, o, args)
		return err
	}
	return command
}

// runJob submits a job and follows it. The error is its exit code, if it has ended.
func (a *app) runJob(command *cobra.Command, o *launchOptions, args []string) (resourcemgr.Job, error) {
	status, err := a.reportStatus()
	if err != nil {
		return resourcemgr.Job{}, err
	}
	// Ctrl-C waits for the job's id, so that the job can be cancelled. Any other signal ends ctx.
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	defer context.AfterFunc(a.ctx, func() {
		if !a.interrupted() {
			stop()
		}
	})()
	job, err := a.start(ctx, command, o, args)
	if id := dataOf(err).Job; id != "" && a.interrupted() {
		// Ctrl-C at a prompt has failed the login, and left the job to be sent again.
		_ = a.cancelJob(ctx, id)
	}
	if err != nil || job.ID == "" {
		return job, err
	}
	if err := a.afterSubmit(ctx, o, job); err != nil {
		return job, err
	}
	defer context.AfterFunc(a.ctx, func() {
		if !a.interrupted() {
			return
		}
		notice("cancelling job %s; press Ctrl-C again to leave at once", job.ID)
		if err := a.cancelJob(ctx, job.ID); err != nil && ctx.Err() == nil {
			notice("%v", err)
			stop()
		}
	})()
	return a.followToEnd(ctx, job, o, status)
}

func (a *app) cancelJob(ctx context.Context, id string) error {
	_, err := callWithin[resourcemgr.Job](ctx, a, "job/cancel", params{"id": id})
	return err
}

// afterSubmit calls o.submitted. If that fails, it cancels the job, which nobody could then reach.
func (a *app) afterSubmit(ctx context.Context, o *launchOptions, job resourcemgr.Job) error {
	if o.submitted == nil || job.State.Final() {
		return nil
	}
	err := o.submitted(job)
	if err == nil {
		return nil
	}
	now, _ := callWithin[resourcemgr.Job](ctx, a, "job/get", params{"id": job.ID})
	if now.State.Final() {
		// The job's own output says more than this error.
		return nil
	}
	_ = a.cancelJob(ctx, job.ID)
	return err
}

// followToEnd streams a job's output until the job ends, and turns that end into an exit code.
func (a *app) followToEnd(
	ctx context.Context, job resourcemgr.Job, o *launchOptions, status *statusReporter,
) (resourcemgr.Job, error) {
	id := job.ID
	status.start(job)
	restoreTerminal := func() {}
	if job.Interactive {
		restoreTerminal = a.attachTerminal(ctx, id, status.stop)
	}
	err := a.untilLoginRefused(ctx, func(ctx context.Context) error { return a.printOutput(ctx, id, o) })
	if err == nil {
		job, err = callWithin[resourcemgr.Job](ctx, a, "job/wait", params{"id": id})
	}
	status.stop()
	restoreTerminal()
	if err != nil {
		notice("job %s goes on; see slipway logs -f %[1]s", id)
		return job, err
	}
	return job, a.reportFindingsAndEnd(job)
}

func (a *app) printOutput(ctx context.Context, id string, o *launchOptions) error {
	if !a.json {
		return a.copyOutput(ctx, params{"id": id}, programOutput())
	}
	if o.profiles || o.debugs {
		// The report, or the configurations, are the result.
		return nil
	}
	// The same request again gives the job's end, and the tails of its output.
	result, err := callWithin[json.RawMessage](ctx, a, "job/run", o.sent)
	if err != nil {
		return err
	}
	return printJSON(result)
}
