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

// splitBar draws the parts of a split end to end. A sum of longest fills the bar.
func splitBar(split profile.Split, longest float64) string {
	const width = 40
	marks := []rune("█░▒·")
	var drawn []rune
	end := 0.0
	for i, part := range []float64{split.Computing, split.MPI, split.IO, split.Unseen} {
		end += part
		for len(drawn) < int(math.Round(width*shareOf(end, longest))) {
			drawn = append(drawn, marks[i])
		}
	}
	return string(drawn)
}

// printSplit prints the split of the run, and below it those of its ranks.
func printSplit(report profile.Report) error {
	if report.Split == nil {
		return nil
	}
	groups, longest := report.RankGroups, 0.0
	for _, group := range groups {
		longest = max(longest, group.Total()+group.Unseen)
	}
	if report.Ranks > 1 {
		groups = append([]profile.RankGroup{{Label: "all", Split: report.Split.Per(report.Ranks)}}, groups...)
	}
	hasUnseen := report.Split.Unseen > 0
	columns := "\nRANKS\tCOMPUTING\t   MPI\t   I/O\tPER RANK\t█ computing  ░ MPI  ▒ I/O"
	if hasUnseen {
		columns = strings.Replace(columns, "PER RANK", "PER RANK\tUNSEEN", 1) + "  · unseen"
	}
	err := table(columns, groups, func(g profile.RankGroup) []any {
		total := g.Total()
		row := []any{g.Label, percent(g.Computing, total), percent(g.MPI, total), percent(g.IO, total)}
		row = append(row, amount(total, report.Unit))
		if hasUnseen {
			row = append(row, "+"+amount(g.Unseen, report.Unit))
		}
		return append(row, splitBar(g.Split, longest))
	})
	if err != nil || !hasUnseen {
		return err
	}
	return printLine("Unseen time is in no share. The rank was blocked, as in I/O, waited for a core, or was in the kernel.")
}

// printImbalances says who waits for whom.
func printImbalances(report profile.Report) error {
	if len(report.Imbalances) == 0 {
		return nil
	}
	lines := []string{"", "WHO WAITS FOR WHOM"}
	for _, found := range report.Imbalances {
		slow, others := amount(found.Slow, report.Unit), amount(found.Others, report.Unit)
		detail := fmt.Sprintf("  %s against %s for each rank", slow, others)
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
