package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"slipway/launch/profile"
	"slipway/resourcemgr"
	"slipway/rpc"
)

func (a *app) profile() *cobra.Command {
	command := &cobra.Command{
		Use:   "profile" + launchUsage,
		Short: "Build, run and profile a job, and print where the time went",
		Long: "Build the program for a profiler, run it as slipway run does, and print its top regions.\n" +
			"Without -p, it takes the best profiler that the cluster has for the program.\n" +
			"slipway definitions describe TOOL lists a tool's options.",
		Example: "  slipway profile -n 4 ./pi\n" +
			"  slipway profile -p perf -O frequency=99 --html solve.html solve",
	}
	o := a.launchCommand(command)
	report := addReportFlags(command)
	page := command.Flags().String("html", "", "also write the profile to this page")
	o.profiles = true
	o.submitted = func(job resourcemgr.Job) error {
		if o.profiler == "" && job.Profiler != "" && !a.json {
			notice("profiling with %s; -p names another tool", job.Profiler)
		}
		return nil
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		job, ended := a.runJob(command, o, args)
		if job.Check != nil && job.State.Final() && a.json {
			return cmp.Or(printJSON(job), ended)
		}
		if job.Profiler == "" || !job.State.Final() || job.Started.IsZero() {
			return ended
		}
		if job.Tasks != nil {
			notice("each task has a profile of its own; see slipway report %s@TASK", job.ID)
			return ended
		}
		err := a.printReport(report, params{"id": job.ID}, job.Warnings...)
		if err == nil && *page != "" {
			request := report.query(params{"id": job.ID, "format": "html", "output": *page})
			_, err = call[rpc.Exported](a, "profile/export", request)
		}
		if err != nil && ended != nil {
			notice("%v", err)
		} else if err == nil && !a.json {
			notice("the profile is kept as job %s; see slipway report, compare and export", job.ID)
		}
		return cmp.Or(ended, err)
	}
	a.addScaleFlag(command, o, report, page)
	return command
}

func (a *app) compare() *cobra.Command {
	command := &cobra.Command{
		Use:               "compare [flags] BEFORE AFTER",
		Short:             "Print what got faster or slower between two runs",
		Long:              "Print what got faster or slower between two runs. " + runHelp,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeProfiled(),
	}
	o := addReportFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		request := o.query(params{"before": measured(args[0]), "after": measured(args[1])})
		_, err := show(a, "profile/compare", request, func(comparison profile.Comparison) error {
			return printChanges(comparison, o.top)
		})
		return err
	}
	return command
}

var formatsByEnding = map[string]string{".html": "html", ".htm": "html", ".gz": "pprof", ".pprof": "pprof", "": "tau"}

func (a *app) export() *cobra.Command {
	command := &cobra.Command{
		Use:   "export [flags] RUN OUTPUT",
		Short: "Write a profile as a page, for pprof or for ParaProf",
		Long:  "Write a profile as a page, for pprof or for ParaProf. " + runHelp,
		Example: "  slipway export 3f9c21aa solve.html\n" +
			"  slipway export 3f9c21aa solve.pb.gz && go tool pprof -top solve.pb.gz",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeProfiled(),
	}
	addFlags(command.Flags(), queryFlags)
	format := command.Flags().String("format", "",
		"html, pprof or tau (default by the output's ending: .html, .pb.gz or .pprof, or none)")
	editor := command.Flags().String("editor", "", "the URL scheme of the page's source links (default vscode)")
	noSource := command.Flags().Bool("no-source", false, "leave the text of source files out of the page")
	command.RunE = func(_ *cobra.Command, args []string) error {
		request := measured(args[0])
		readFlags(command.Flags(), queryFlags, request)
		chosen := cmp.Or(*format, formatsByEnding[strings.ToLower(filepath.Ext(args[1]))])
		if chosen == "" {
			return fmt.Errorf("the name %s does not tell the format; give --format", args[1])
		}
		maps.Copy(request, params{"output": args[1], "format": chosen, "editor": *editor, "noSource": *noSource})
		_, err := show(a, "profile/export", request, func(exported rpc.Exported) error {
			warn(exported.Warnings)
			return printLine("%s", exported.Output)
		})
		return err
	}
	return command
}
