package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func (a *app) submit() *cobra.Command {
	command := &cobra.Command{
		Use:   "submit" + launchUsage,
		Short: "Submit a job, and print its id",
		Example: "  slipway submit -m cluster -n 64 -t 2h ./solver input.dat\n" +
			"  slipway submit -m cluster --script job.pbs",
	}
	o := a.launchCommand(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		job, err := a.start(a.ctx, command, o, args)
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

// start submits what the command line describes. The job has no id after --dry-run.
func (a *app) start(ctx context.Context, command *cobra.Command, o *launchOptions, args []string) (resourcemgr.Job, error) {
	request, err := a.request(command, o, args)
	if err != nil {
		return resourcemgr.Job{}, err
	}
	return a.send(ctx, command, o, request)
}

// send is start for a request that has been put together.
func (a *app) send(ctx context.Context, command *cobra.Command, o *launchOptions, request params) (resourcemgr.Job, error) {
	if o.dryRun {
		return resourcemgr.Job{}, a.dryRun(o, request)
	}
	described := subtable(request, "launch")
	if err := checkStdin(described); err != nil {
		return resourcemgr.Job{}, err
	}
	// With an id of its own choice, a command that is stopped can name its job.
	request["id"] = cmp.Or(o.id, strings.ToLower(rand.Text()[:8]))
	if err := a.warnOfExpiry(textOf(described, "within")); err != nil {
		return resourcemgr.Job{}, err
	}
	var job resourcemgr.Job
	var err error
	if needsPreparing(described) {
		job, err = a.submitPrepared(ctx, request)
	} else {
		job, err = a.submitPlain(ctx, request, command.Name() == "run")
	}
	warn(job.Warnings)
	if err == nil && !a.json && job.State != lifecycle.Cancelled && isolates(described) {
		notice("job %s has the folder %s", job.ID, job.Cwd)
	}
	request["id"] = job.ID
	o.sent = request
	return job, err
}

// submitPlain submits a launch that has nothing to prepare.
func (a *app) submitPlain(ctx context.Context, request params, tellIfSlow bool) (resourcemgr.Job, error) {
	c, err := a.connect()
	if err != nil {
		return resourcemgr.Job{}, err
	}
	slow := time.AfterFunc(2*time.Second, func() {
		if tellIfSlow && !c.logins.prompting() {
			notice("waiting for the scheduler to take the job")
		}
	})
	defer slow.Stop()
	job, err := callWithin[resourcemgr.Job](ctx, a, "job/submit", request)
	if errors.Is(err, context.Canceled) {
		notice("stopped while job %s was being submitted; see slipway jobs %[1]s", request["id"])
	}
	return job, err
}
