package cli

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"slipway/resourcemgr"
)

// control returns a verb that does one thing to each of several jobs.
func (a *app) control(verb, summary string) *cobra.Command {
	command := a.eachJobCommand(verb, summary)
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, ids []string) error {
		write := printSummary
		if verb == "cancel" && task() == nil {
			write = printCancelled
		}
		return a.forEach(ids, "job/"+verb, params{"task": task()}, write)
	}
	return command
}

// printCancelled also says that the cancel stands if the job is slow to end, which its state alone would put in doubt.
func printCancelled(job resourcemgr.Job) error {
	err := printSummary(job)
	if !job.State.Final() {
		notice("job %s is being cancelled; slipway wait %[1]s waits for its end", job.ID)
	}
	return err
}

func (a *app) forget() *cobra.Command {
	command := a.eachJobCommand("forget", "Delete ended jobs' records, and their folders unless they hold more")
	force := command.Flags().Bool("force", false, "also forget live jobs, which go on")
	command.RunE = func(_ *cobra.Command, ids []string) error {
		return a.forEach(ids, "job/forget", params{"force": *force}, printForgotten)
	}
	return command
}

func (a *app) eachJobCommand(verb, summary string) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " [flags] ID...",
		Short:             summary,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeJobs(),
	}
}

// forEach calls a method for several jobs at once, since each call may wait for its job. It prints the outcomes in
// order, except for the last error, which it returns.
func (a *app) forEach(ids []string, method string, common params, write func(resourcemgr.Job) error) (last error) {
	if _, err := a.connect(); err != nil {
		return err
	}
	results, failures := make([]json.RawMessage, len(ids)), make([]error, len(ids))
	var calls errgroup.Group
	calls.SetLimit(8)
	for i, id := range ids {
		request := maps.Clone(common)
		request["id"] = id
		calls.Go(func() error {
			results[i], failures[i] = call[json.RawMessage](a, method, request)
			return nil
		})
	}
	_ = calls.Wait()
	for i, err := range failures {
		if err == nil {
			_, err = present(a, results[i], write)
		}
		if err != nil && last != nil {
			notice("%s", last)
		}
		last = cmp.Or(err, last)
	}
	return last
}

// printForgotten speaks only of what is left: a folder that was kept, or a damaged record that was set aside.
func printForgotten(job resourcemgr.Job) error {
	for _, kept := range job.Warnings {
		notice("%s", kept)
	}
	if job.Manager == "" {
		return printLine("job %s: %s", job.ID, job.Reason)
	}
	return nil
}

func (a *app) signal() *cobra.Command {
	command := &cobra.Command{
		Use:   "signal [flags] ID SIGNAL",
		Short: "Send a signal, such as USR1, to a job",
		Args:  cobra.ExactArgs(2),
	}
	command.ValidArgsFunction = func(c *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return a.completeJobs()(c, args, prefix)
		}
		return []string{"HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "KILL"}, cobra.ShellCompDirectiveNoFileComp
	}
	task := taskFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		_, err := show(a, "job/signal", params{"id": args[0], "signal": args[1], "task": task()}, printSummary)
		return err
	}
	return command
}
