package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway/launch/description"
	"slipway/resourcemgr"
)

// allocationFlags returns those of launchFlags that an allocation takes, and its own.
func allocationFlags() []paramFlag {
	flags := slices.DeleteFunc(slices.Clone(launchFlags), func(flag paramFlag) bool {
		return !strings.HasPrefix(flag.key, "resources.") && !slices.Contains([]string{"manager", "name", "hold"}, flag.key)
	})
	return append(flags,
		paramFlag{"idle", "", "string", "allocation.idle", "release it after this long without work (default 30m)"})
}

func (a *app) allocate() *cobra.Command {
	command := &cobra.Command{
		Use:   "allocate [flags] [LAUNCH]",
		Short: "Hold nodes for jobs that then need not queue, and print the id",
		Long: `Hold nodes for jobs that then need not queue, and print the id.

Give that id to --within of run, submit, profile or debug, also while the
allocation still waits in the queue. It ends when it is cancelled, at its
walltime, or by itself after --idle without work.`,
		Example: "  slipway allocate -m cluster -N 2 -t 2h\n" +
			"  slipway run --within ID -n 64 ./solver",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeLaunches(),
	}
	var o launchOptions
	flags := command.Flags()
	addFlags(flags, allocationFlags())
	addAttributeFlag(flags, &o.attributes)
	a.addSubmitFlags(command, &o)
	completeFlag(command, "manager", a.completeManagers())
	command.RunE = func(_ *cobra.Command, args []string) error {
		request, err := a.allocationRequest(command, &o, args)
		if err != nil {
			return err
		}
		job, err := a.send(a.ctx, command, &o, request)
		switch {
		case err != nil || job.ID == "":
			return err
		case a.json:
			return printJSON(job)
		}
		return printLine("%s", job.ID)
	}
	return command
}

// allocationRequest turns the command line of allocate into the params of job/preview. args may name a saved launch.
func (a *app) allocationRequest(command *cobra.Command, o *launchOptions, args []string) (params, error) {
	saved, changes := "", params{"allocation": params{}}
	if len(args) == 1 {
		saved = args[0]
		launch, err := findLaunch[params](a, findProject(), saved)
		if err != nil {
			return nil, err
		}
		if launch["allocation"] == nil {
			return nil, fmt.Errorf("the launch %s in %s has no key allocation", saved, description.ProjectFile)
		}
	}
	readFlags(command.Flags(), allocationFlags(), changes)
	return a.launchRequest(command.Flags(), o, saved, changes)
}

// timeLeft says how long an allocation has left. It is empty for any other job, and if that is not known.
func timeLeft(job resourcemgr.Job) string {
	if job.Allocation == nil || job.Allocation.Ends.IsZero() {
		return ""
	}
	left := max(time.Until(job.Allocation.Ends), 0).Truncate(time.Second)
	if left < time.Minute {
		return fmt.Sprintf("%v left", left)
	}
	return strings.TrimSuffix(left.Truncate(time.Minute).String(), "0s") + " left"
}

// jobDetail is detail, with what a job has to do with an allocation.
func jobDetail(job resourcemgr.Job) string {
	parts := []string{job.Detail(job.Tasks), timeLeft(job)}
	if job.Check != nil {
		parts = append(parts, job.Check.Summary)
	}
	if job.Within != "" {
		parts = append(parts, "within "+job.Within)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// describeHolding says what an allocation holds.
func describeHolding(job resourcemgr.Job) string {
	held := job.Allocation
	text := fmt.Sprint("ranks ", held.Ranks)
	for _, part := range []struct {
		name  string
		count int
	}{{"nodes", held.Nodes}, {"cores", held.Cores}, {"GPUs on a node", held.GPUs}} {
		if part.count > 0 {
			text += fmt.Sprintf(", %s %d", part.name, part.count)
		}
	}
	return fmt.Sprintf("%s; released after %v without work", text, time.Duration(held.Idle))
}

// warnOfExpiry tells the user if the allocation of the job that is run is about to end.
func (a *app) warnOfExpiry(within string) error {
	return listen(a, "allocation/expiring", func(job resourcemgr.Job) {
		if job.ID == within {
			notice("warning: allocation %s has %s", job.ID, timeLeft(job))
		}
	})
}
