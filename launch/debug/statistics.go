package debug

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
	"slipway/launch/rankset"
)

// gatherStatistics is the answer to -stats. It fails only if no rank has one.
func gatherStatistics(ctx context.Context, wait func(context.Context) []answer[gdb.Statistics]) (Reply, error) {
	found, failures := partition(ctx, wait)
	if len(found) == 0 {
		return Reply{}, fault.New(fault.Conflict, "%s", merge(failures))
	}
	return textReply(strings.TrimSpace(writeStatistics(found) + merge(failures))), nil
}

// writeStatistics writes a table with a row for the ranks that are alike and one for all, and says where NaNs are.
func writeStatistics(byRank map[int]gdb.Statistics) string {
	all, rows := total(byRank), map[int]string{}
	var withNaNs []int
	for rank, s := range byRank {
		rows[rank] = statisticsRow(s)
		if s.NaNs > 0 {
			withNaNs = append(withNaNs, rank)
		}
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RANKS\tCOUNT\tMIN\tMAX\tMEAN\tINFINITE\tNAN")
	groups := groupBy(rows)
	for _, ranks := range groups {
		fmt.Fprintf(table, "%s\t%s\n", rankset.Of(ranks...), rows[ranks[0]])
	}
	if len(groups) > 1 {
		fmt.Fprintf(table, "all\t%s\n", statisticsRow(all))
	}
	_ = table.Flush()
	if all.Magnitudes {
		out.WriteString("These are the magnitudes of complex numbers.\n")
	}
	if len(withNaNs) > 0 {
		first := slices.Min(withNaNs)
		fmt.Fprintf(&out, "NaNs are in %s. The first is in rank %d%s.\n",
			rankset.Of(withNaNs...).Ranks(), first, at(byRank[first].NaNAt))
	}
	return out.String()
}

// total sums up the statistics of several ranks. Its places name the rank.
func total(byRank map[int]gdb.Statistics) (all gdb.Statistics) {
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		s, before := byRank[rank], all.Finite()
		all.Count += s.Count
		all.NaNs += s.NaNs
		all.Infinite += s.Infinite
		all.Magnitudes = all.Magnitudes || s.Magnitudes
		if s.Finite() == 0 {
			continue
		}
		if before == 0 || s.Min < all.Min {
			all.Min, all.MinAt = s.Min, fmt.Sprint("rank ", rank)
		}
		if before == 0 || s.Max > all.Max {
			all.Max, all.MaxAt = s.Max, fmt.Sprint("rank ", rank)
		}
		weight := float64(s.Finite()) / float64(all.Finite())
		all.Mean = all.Mean*(1-weight) + s.Mean*weight
	}
	return all
}

func statisticsRow(s gdb.Statistics) string {
	finite := "-\t-\t-"
	if s.Finite() > 0 {
		finite = writeNumber(s.Min) + at(s.MinAt) + "\t" + writeNumber(s.Max) + at(s.MaxAt) + "\t" + writeNumber(s.Mean)
	}
	nans := strconv.Itoa(s.NaNs)
	if s.NaNAt != "" {
		nans += ", first" + at(s.NaNAt)
	}
	return fmt.Sprintf("%d\t%s\t%d\t%s", s.Count, finite, s.Infinite, nans)
}

func at(place string) string {
	if place == "" {
		return ""
	}
	return " at " + place
}

// writeNumber gives all digits of a whole number, and six of any other.
func writeNumber(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1<<53 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}
