package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"slipway/launch/check"
	"slipway/rpc"
)

func (a *app) check() *cobra.Command {
	command := &cobra.Command{
		Use:               "check [flags] MANAGER",
		Short:             "Run tiny real jobs, and report what works",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeManagers(),
		Long: "Run about 25 tiny real jobs on a manager, and report each capability as working or not,\n" +
			"with the cause. The checks are " + strings.Join(check.Names(), ", ") + ".",
	}
	var settings []string
	flags := command.Flags()
	addFlags(flags, resourceFlags)
	addAttributeFlag(flags, &settings)
	only := flags.StringSlice("only", nil, "run only these checks")
	skip := flags.StringSlice("skip", nil, "leave out these checks; walltime takes a minute or two on a cluster")
	timeout := flags.String("timeout", "5m", "for each check, with its time in the queue")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		request := params{"name": args[0], "only": *only, "skip": *skip, "timeout": *timeout}
		readFlags(flags, resourceFlags, request)
		if request["attributes"], err = a.attributes(settings, a.toolsOf(params{"manager": args[0]})...); err != nil {
			return err
		}
		err = listen(a, "$/progress", func(progress rpc.Progress) {
			if progress.Value.Kind != "end" && !a.json {
				notice("%s", progress.Value.Message)
			}
		})
		if err != nil {
			return err
		}
		report, err := show(a, "manager/check", request, printReport)
		if err == nil && !report.OK {
			return exitCode(exitFailure)
		}
		return err
	}
	return command
}

func printReport(report check.Report) error {
	indent := strings.Repeat(" ", 27)
	for _, result := range report.Checks {
		lines := []string{fmt.Sprintf("%-12s%-13s%s", result.Status, result.Name, result.Title)}
		for line := range strings.Lines(result.Cause) {
			lines = append(lines, indent+strings.TrimSpace(line))
		}
		if len(result.Jobs) > 0 {
			lines = append(lines, indent+"Its jobs are kept: "+strings.Join(result.Jobs, " "))
		}
		if err := printLines(lines); err != nil {
			return err
		}
	}
	return nil
}
