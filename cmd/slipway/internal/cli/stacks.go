package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway/launch/debug"
)

var stacksFlags = []paramFlag{
	{"task", "", "int", "task", "one task of an array"},
	{"ranks", "", "string", "ranks", "only these ranks, such as 0,5-7"},
	{"full", "", "bool", "full", "keep the frames within libraries such as MPI, and all threads"},
	{"variables", "", "bool", "variables", "add the variables of the innermost frame in your own code"},
	{"gdb", "", "string", "debug.gdb", "the name or path of gdb on the cluster"},
	{"py-spy", "", "string", "debug.pySpy", "the same for py-spy, which gives the frames of Python code"},
}

func (a *app) stacks() *cobra.Command {
	command := &cobra.Command{
		Use:   "stacks [flags] ID",
		Short: "Show where a job's ranks are, with equal stacks merged",
		Long: "Show where a running job's ranks are, with equal stacks merged, and let them run on.\n" +
			"For a job that has ended in the debug mode unattended, show what it recorded.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs(),
	}
	addFlags(command.Flags(), stacksFlags)
	command.RunE = func(_ *cobra.Command, args []string) error {
		request := params{"id": args[0]}
		readFlags(command.Flags(), stacksFlags, request)
		_, err := show(a, "debug/stacks", request, printStacks)
		return err
	}
	return command
}

// occasions says when recorded stacks were taken.
var occasions = map[string]string{
	"crash":    "at a crash",
	"walltime": "shortly before walltime",
	"error":    "at each rank's first error",
}

func printStacks(stacks debug.Stacks) error {
	if occasion := occasions[stacks.Recorded]; occasion != "" {
		notice("recorded %s, %s", occasion, stacks.Time.Local().Format(time.DateTime))
	}
	warn(stacks.Warnings)
	for line := range strings.Lines(stacks.String()) {
		if err := printLine("%s", strings.TrimSuffix(line, "\n")); err != nil {
			return err
		}
	}
	return nil
}
