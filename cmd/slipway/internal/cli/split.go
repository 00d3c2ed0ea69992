package cli

import (
	"fmt"
	"math"
	"strings"

	"slipway/launch/profile"
)

// percent writes a share at one width, so that a column of them lines up.
func percent(part, whole float64) string {
	return fmt.Sprintf("%5.1f%%", 100*shareOf(part, whole))
}

func shareOf(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}

// splitBar draws the parts of a split end to end. A total of longest fills the bar.
func splitBar(split profile.Split, longest float64) string {
	const width = 40
	cells := func(value float64) int { return int(math.Round(width * shareOf(value, longest))) }
	computing, withMPI, withIO := cells(split.Computing), cells(split.Computing+split.MPI), cells(split.Total())
	return strings.Repeat("█", computing) + strings.Repeat("░", withMPI-computing) + strings.Repeat("▒", withIO-withMPI)
}

// printSplit prints the split of the run, and below it those of its ranks.
func printSplit(report profile.Report) error {
	if report.Split == nil {
		return nil
	}
	longest := 0.0
	for _, group := range report.RankGroups {
		longest = max(longest, group.Total())
	}
	var rows [][]any
	addRow := func(ranks string, split profile.Split) {
		total := split.Total()
		rows = append(rows, []any{
			ranks, percent(split.Computing, total), percent(split.MPI, total), percent(split.IO, total),
			amount(total, report.Unit), splitBar(split, longest),
		})
	}
	if report.Ranks > 1 {
		ranks := float64(report.Ranks)
		addRow("all", profile.Split{
			Computing: report.Split.Computing / ranks,
			MPI:       report.Split.MPI / ranks,
			IO:        report.Split.IO / ranks,
		})
	}
	for _, group := range report.RankGroups {
		addRow(group.Label, group.Split)
	}
	const columns = "\nRANKS\tCOMPUTING\t   MPI\t   I/O\tPER RANK\t█ computing  ░ MPI  ▒ I/O"
	return table(columns, rows, func(row []any) []any { return row })
}

// printImbalances says who waits for whom.
func printImbalances(report profile.Report) error {
	if len(report.Imbalances) == 0 {
		return nil
	}
	lines := []string{"", "WHO WAITS FOR WHOM"}
	for _, found := range report.Imbalances {
		detail := fmt.Sprintf("  %s against %s for each rank", amount(found.Slow, report.Unit), amount(found.Others, report.Unit))
		if found.File != "" {
			detail += ", at " + place(found.File, found.Line)
		}
		if found.Wait != nil {
			detail += "; the others wait " + amount(found.Wait.Extra, report.Unit) + " longer"
		}
		lines = append(lines, found.Summary, detail)
	}
	return printLines(lines)
}
