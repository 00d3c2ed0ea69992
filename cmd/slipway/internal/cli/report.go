package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway/launch/profile"
)

// reportOptions is the flags that narrow a report.
type reportOptions struct {
	command *cobra.Command
	top     int
}

var queryFlags = []paramFlag{
	{"metric", "", "string", "metric", "what to show, such as \"cpu time\" or \"cache misses\""},
	{"rank", "", "int", "rank", "only this rank"},
	{"thread", "", "int", "thread", "only this thread of each rank"},
}

func addReportFlags(command *cobra.Command) *reportOptions {
	o := &reportOptions{command: command}
	addFlags(command.Flags(), queryFlags)
	command.Flags().IntVar(&o.top, "top", 15, "how many regions to print, and at most how many lines; 0 for all")
	return o
}

// query adds the flags to a request.
func (o *reportOptions) query(request params) params {
	readFlags(o.command.Flags(), queryFlags, request)
	return request
}

// measured names a run by its folder, if there is one of that name, or else as ID or ID@TASK.
func measured(word string) params {
	if _, err := os.Stat(word); err == nil || strings.ContainsAny(word, `/\`) {
		return params{"path": word}
	}
	var task int
	id, index, _ := strings.Cut(word, "@")
	if _, err := fmt.Sscan(index, &task); err == nil {
		return params{"id": id, "task": task}
	}
	return params{"id": word}
}

const runHelp = "A run is a job's id, ID@TASK for a task of an array, or a folder of profiles."

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report [flags] RUN",
		Short: "Print where the time went in a profiled run",
		Long: "Print where the time went in a run: computing, MPI and I/O, who waits for whom, and the costliest\n" +
			"lines and regions. For a job that ran under a checker, print its findings instead.\n" + runHelp,
		Example: "  slipway report 3f9c21aa\n" +
			"  slipway report 3f9c21aa --lines solver.c --rank 3",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeProfiled(),
	}
	o := addReportFlags(command)
	file := command.Flags().String("lines", "", "print this source file, with the values of its lines")
	context := command.Flags().Int("context", 5,
		"with --lines, how many lines to print around one that has values; -1 for all")
	command.MarkFlagsMutuallyExclusive("lines", "top")
	command.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case *file != "":
			request := o.query(measured(args[0]))
			request["file"] = *file
			_, err := show(a, "profile/lines", request, func(lines profile.LinesReport) error {
				return printSource(lines, *context)
			})
			return err
		case command.Flags().Changed("lines"), command.Flags().Changed("context"):
			return errors.New("give --lines the name of a source file")
		}
		run := measured(args[0])
		if isChecked, err := a.reportIfChecked(run); isChecked || err != nil {
			return err
		}
		return a.printReport(o, run)
	}
	return command
}

// printReport leaves out the warnings that were already said.
func (a *app) printReport(o *reportOptions, run params, said ...string) error {
	_, err := show(a, "profile/report", o.query(run), func(report profile.Report) error {
		report.Warnings = slices.DeleteFunc(report.Warnings, func(warning string) bool {
			return slices.Contains(said, warning)
		})
		return printProfile(report, o.top)
	})
	return err
}
