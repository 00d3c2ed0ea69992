package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"slipway/launch/profile"
)

func (a *app) scaling() *cobra.Command {
	command := &cobra.Command{
		Use:   "scaling [flags] ID...",
		Short: "Print the speed-up of profiled jobs, and what stops scaling",
		Long: "Print the time, speed-up and efficiency of profiled jobs that ran one problem on different numbers\n" +
			"of ranks, and the regions that stop scaling. slipway profile --scale runs such jobs.",
		Example:           "  slipway scaling --html solve.html k3x7q2mf-1 k3x7q2mf-2 k3x7q2mf-4",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeProfiled(),
	}
	top := command.Flags().Int("top", 15, "how many regions to print; 0 for all")
	page := command.Flags().String("html", "", "also write the study to this page, with its plots")
	command.RunE = func(_ *cobra.Command, ids []string) error { return a.printScaling(ids, *page, *top) }
	return command
}

// printScaling leaves out the warnings that were already said.
func (a *app) printScaling(ids []string, page string, top int, said ...string) error {
	_, err := show(a, "profile/scaling", params{"ids": ids, "output": page}, func(scaling profile.Scaling) error {
		warn(slices.DeleteFunc(scaling.Warnings, func(warning string) bool { return slices.Contains(said, warning) }))
		if err := printSizes(scaling); err != nil {
			return err
		}
		return printTrends(scaling, top)
	})
	return err
}

func printSizes(scaling profile.Scaling) error {
	if err := printLine("%s under %s", scaling.Measure, scaling.Tool); err != nil {
		return err
	}
	const columns = "RANKS\tTIME\tSPEED-UP\tIDEAL\tEFFICIENCY\t\tIN MPI\tJOB"
	return table(columns, scaling.Runs, func(run profile.ScaledRun) []any {
		job, mpi := run.ID, "-"
		if run.MPI != nil {
			mpi = percent(*run.MPI, 1)
		}
		if count := len(run.Repeats); count > 0 {
			job += fmt.Sprintf(", the median of %d from %s to %s", count,
				amount(run.Repeats[0].Time, scaling.Unit), amount(run.Repeats[count-1].Time, scaling.Unit))
		}
		return []any{
			run.Ranks, amount(run.Time, scaling.Unit), fmt.Sprintf("%.2f×", run.Speedup), fmt.Sprintf("%.2f×", run.Ideal),
			fmt.Sprintf("%3.0f%%", 100*run.Efficiency), bar(run.Efficiency), mpi, job,
		}
	})
}

// printTrends lists the regions that stop scaling.
func printTrends(scaling profile.Scaling, top int) error {
	regions := slices.DeleteFunc(scaling.Regions, func(region profile.RegionScaling) bool {
		return !region.Trend.StopsScaling()
	})
	if len(regions) == 0 {
		return printLines([]string{"", "no region that " + scaling.Tool + " has measured stops scaling"})
	}
	heading := fmt.Sprintf("regions that stop scaling, by the %s of the rank that has most", scaling.Metric)
	if err := printLines([]string{"", heading}); err != nil {
		return err
	}
	columns := "REGION\tTREND"
	for _, run := range scaling.Runs {
		columns += fmt.Sprint("\tAT ", run.Ranks)
	}
	return table(columns+"\tLOST\tSOURCE", firstOf(regions, top), func(region profile.RegionScaling) []any {
		row := []any{shortened(region.Name), region.Trend}
		for _, point := range region.Points {
			row = append(row, amount(point.Time, scaling.MetricUnit))
		}
		return append(row, amount(region.Lost, scaling.MetricUnit), place(region.File, region.Line))
	})
}
