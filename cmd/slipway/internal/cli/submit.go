package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway/definitions/fault"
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
		if err != nil || job.ID == "" {
			return err
		}
		return a.printSubmitted(job)
	}
	return command
}

var errInteractive = errors.New("an interactive job ends with the command that starts it; use slipway run")

// printSubmitted ends a command that submits a job, and does not wait for it.
func (a *app) printSubmitted(job resourcemgr.Job) (err error) {
	switch {
	case a.interrupted() && job.State == lifecycle.Cancelled:
		notice("%s", summary(job))
		return context.Cause(a.ctx)
	case job.Interactive:
		return errInteractive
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

// chooseID returns the id that the user has given, or a new one. With it, a command that is stopped can name its job.
func chooseID(given string) string { return cmp.Or(given, strings.ToLower(rand.Text()[:8])) }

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
	request["id"] = chooseID(o.id)
	if err := a.warnOfExpiry(textOf(described, "within")); err != nil {
		return resourcemgr.Job{}, err
	}
	var job resourcemgr.Job
	var err error
	if needsPreparing(described) {
		job, err = a.submitPrepared(ctx, &preparedCall{
			method:    "job/submit",
			request:   request,
			id:        textOf(request, "id"),
			described: described,
			apply:     func(remedy *fault.Remedy) { described["sync"] = remedy.Sync },
		})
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
