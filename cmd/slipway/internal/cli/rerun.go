package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"slipway/definitions/fault"
	"slipway/launch/submission"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func (a *app) rerun() *cobra.Command {
	command := &cobra.Command{
		Use:   "rerun [flags] ID",
		Short: "Submit a job's launch again, and print the new job's id",
		Example: "  slipway rerun zaawjgnl\n" +
			"  slipway rerun zaawjgnl --failed",
		ValidArgsFunction: a.completeJobs(),
	}
	var asked submission.Rerun
	flags := command.Flags()
	failed := flags.Bool("failed", false, "only the tasks of an array that did not complete")
	flags.StringVar(&asked.Tasks, "tasks", "", "only these tasks of an array, such as 3,7-9")
	flags.StringVar(&asked.NewID, "id", "", "the new job's id; the same command again then gives the same job")
	flags.StringVar(&asked.Within, "within", "", "run in this allocation")
	flags.BoolVar(&asked.Isolate, "isolate", false, "sync, build and run in a new copy of cwd")
	flags.BoolVar(&asked.Overwrite, "overwrite", false, "go ahead where the sync or the build would be a conflict")
	command.MarkFlagsMutuallyExclusive("failed", "tasks")
	command.Args = func(_ *cobra.Command, args []string) error {
		if flags.Changed("tasks") && asked.Tasks == "" {
			return errors.New("--tasks names no task; leave it out to run all of them again")
		}
		return cobra.ExactArgs(1)(command, args)
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		asked.ID, asked.NewID = args[0], chooseID(asked.NewID)
		if *failed {
			asked.Tasks = submission.FailedTasks
		}
		job, err := a.sendRerun(&asked)
		if err != nil {
			return err
		}
		return a.printSubmitted(job)
	}
	return command
}

func (a *app) sendRerun(asked *submission.Rerun) (resourcemgr.Job, error) {
	// If the job cannot be read, the rerun says why, unless it has been made already.
	earlier, _ := call[resourcemgr.Job](a, "job/get", params{"id": asked.ID})
	if earlier.Interactive {
		return earlier, errInteractive
	}
	var described params
	_ = json.Unmarshal(earlier.Launch, &described) // An adopted job has none.
	job, err := a.submitPrepared(a.ctx, &preparedCall{
		method:    "job/rerun",
		request:   asked,
		id:        asked.NewID,
		described: described,
		apply: func(remedy *fault.Remedy) {
			asked.Isolate = asked.Isolate || remedy.Name == fault.Isolate
			asked.Overwrite = asked.Overwrite || remedy.Name == fault.Overwrite
		},
	})
	warn(job.Warnings)
	if err != nil || a.json {
		return job, err
	}
	if job.State != lifecycle.Cancelled && (asked.Isolate || isolates(described)) {
		notice("job %s has the folder %s", job.ID, job.Cwd)
	}
	if job.State == lifecycle.Held {
		notice("job %s is held; see slipway release %[1]s", job.ID)
	}
	if job.Debug == "session" && !job.State.Final() {
		notice("job %s waits for a debugger; see slipway attach %[1]s", job.ID)
	}
	return job, nil
}
