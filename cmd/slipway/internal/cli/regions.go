package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"slipway/launch/profile"
)

const barWidth = 20

// bar draws a share from 0 to 1, in eighths of a character.
func bar(share float64) string { return barOfWidth(share, barWidth) }

func barOfWidth(share float64, width int) string {
	eighths := int(math.Round(min(max(share, 0), 1) * float64(width) * 8))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// amount writes a value in three or four digits.
func amount(value float64, unit profile.Unit) string {
	type scale struct {
		size   float64
		suffix string
	}
	scales := []scale{{1e12, "T"}, {1e9, "G"}, {1e6, "M"}, {1e3, "k"}}
	if unit == profile.Seconds {
		scales = []scale{{1, " s"}, {1e-3, " ms"}, {1e-6, " µs"}, {1e-9, " ns"}}
	} else if math.Abs(value) < 1e4 {
		scales = nil
	}
	for _, s := range scales {
		if scaled := math.Abs(value) / s.size; scaled >= 1 {
			return fmt.Sprintf("%.*f%s", max(0, 2-int(math.Log10(scaled))), value/s.size, s.suffix)
		}
	}
	return fmt.Sprintf("%.0f", value)
}

// place writes a source line as terminals link it, from the present folder if it is below that.
func place(file string, line int) string {
	here, _ := os.Getwd()
	if near, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(near) {
		file = near
	}
	if file == "" || line == 0 {
		return cmp.Or(file, "-")
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func shortened(name string) string {
	const longest = 48
	if characters := []rune(name); len(characters) > longest {
		return string(characters[:longest-1]) + "…"
	}
	return name
}

func firstOf[T any](items []T, most int) []T {
	if most > 0 && len(items) > most {
		return items[:most]
	}
	return items
}

// maxHottest keeps the lines from pushing the split off the screen.
const maxHottest = 10

// printProfile prints a report, from the whole run down to its lines and regions.
func printProfile(report profile.Report, top int) error {
	warn(report.Warnings)
	var others []string
	for _, metric := range report.Metrics {
		if metric.Name != report.Metric {
			others = append(others, metric.Name)
		}
	}
	total := amount(report.Total, report.Unit)
	heading := fmt.Sprintf("%s by %s: %s in all, over %d rank", report.Metric, report.Tool, total, report.Ranks)
	if report.Ranks != 1 {
		heading += "s"
	}
	if len(others) > 0 {
		heading += "; also measured: " + cell(others)
	}
	if err := printLine("%s", heading); err != nil {
		return err
	}
	if err := printSplit(report); err != nil {
		return err
	}
	if err := printImbalances(report); err != nil {
		return err
	}
	if err := printHottest(report, min(top, maxHottest)); err != nil {
		return err
	}
	const columns = "\nREGION\t SHARE\t\tEXCLUSIVE\tINCLUSIVE\tCALLS\tIMBALANCE\tSOURCE"
	return table(columns, firstOf(report.Regions, top), func(r profile.RegionReport) []any { return regionRow(report, r) })
}

func regionRow(report profile.Report, r profile.RegionReport) []any {
	share, calls, imbalance := shareOf(r.Exclusive, report.Total), "-", "-"
	shown := percent(r.Exclusive, report.Total)
	if r.Overlaps {
		shown = fmt.Sprintf("(%.1f%%)", 100*share)
	}
	if r.Calls > 0 {
		calls = amount(r.Calls, profile.Count)
	}
	if report.Ranks > 1 {
		imbalance = fmt.Sprintf("%.0f%%", 100*r.Imbalance)
		if inclusive := fmt.Sprintf("%.0f%%", 100*r.InclusiveImbalance); inclusive != imbalance {
			imbalance += ", incl. " + inclusive
		}
	}
	exclusive, inclusive := amount(r.Exclusive, report.Unit), amount(r.Inclusive, report.Unit)
	return []any{
		shortened(r.Name), shown, bar(share), exclusive, inclusive, calls, imbalance, place(r.File, r.Line),
	}
}

func printChanges(c profile.Comparison, top int) error {
	warn(c.Warnings)
	err := printLine("%s: %s before, %s after", c.Metric, amount(c.Before, c.Unit), amount(c.After, c.Unit))
	if err != nil {
		return err
	}
	const columns = "REGION\tBEFORE\tAFTER\tCHANGE\t\t\tSOURCE"
	return table(columns, firstOf(c.Regions, top), func(r profile.Change) []any { return changeRow(c, r) })
}

func changeRow(c profile.Comparison, r profile.Change) []any {
	change, share, status := amount(r.Change, c.Unit), 0.0, string(r.Status)
	if r.Change > 0 {
		change = "+" + change
	}
	if r.Change != 0 {
		// The largest change comes first.
		share = math.Abs(r.Change / c.Regions[0].Change)
	}
	if r.Ratio > 0 && r.Status != profile.Same {
		status = fmt.Sprintf("%.2f× %s", max(r.Ratio, 1/r.Ratio), status)
	}
	before, after := amount(r.Before, c.Unit), amount(r.After, c.Unit)
	return []any{shortened(r.Name), before, after, change, bar(share), status, place(r.File, r.Line)}
}
