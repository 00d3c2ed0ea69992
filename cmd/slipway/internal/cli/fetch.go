package cli

import (
	"time"

	"github.com/spf13/cobra"

	"slipway/launch/fetch"
	"slipway/rpc"
)

func (a *app) fetch() *cobra.Command {
	command := &cobra.Command{
		Use:               "fetch [flags] ID PATH...",
		Short:             "Copy a job's results to this machine",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeJobs(),
		Long: "Copy files, folders and the matches of patterns from a job's host, and print their local paths.\n" +
			"A relative path starts at the folder that the job ran in.",
		Example: "  slipway fetch 3f9c21aa 'out/*.h5' run.log --to results",
	}
	to := command.Flags().String("to", ".", "the folder to copy into")
	overwrite := command.Flags().Bool("overwrite", false, "also replace files that have changed both here and on the host")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := a.showProgress(); err != nil {
			return err
		}
		request := params{"id": args[0], "paths": args[1:], "to": *to, "overwrite": *overwrite}
		_, err := show(a, "job/fetch", request, printFetched)
		remedy, err := a.chooseRemedy(err)
		if remedy == nil {
			return err
		}
		request[remedy.Name] = true
		_, err = show(a, "job/fetch", request, printFetched)
		return err
	}
	return command
}

func printFetched(fetched fetch.Result) error {
	warn(fetched.Warnings)
	return printLines(fetched.Files)
}

// showProgress says whom a request waits for, and tells of a copy's progress every two seconds.
func (a *app) showProgress() error {
	last := time.Now()
	return listen(a, "$/progress", func(progress rpc.Progress) {
		now := progress.Value
		isDue := now.Blocked || (now.Copying != nil && time.Since(last) > 2*time.Second)
		if isDue && now.Kind != "end" && !a.json {
			last = time.Now()
			notice("%s", now.Message)
		}
	})
}
