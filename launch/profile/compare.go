package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"slipway/definitions/fault"
)

// Comparison is what changed between two reports.
type Comparison struct {
	Metric   string   `json:"metric"`
	Unit     Unit     `json:"unit"`
	Before   float64  `json:"before" jsonschema:"The total of the first run."`
	After    float64  `json:"after" jsonschema:"The total of the second run."`
	Regions  []Change `json:"regions" jsonschema:"The largest change comes first."`
	Warnings []string `json:"warnings,omitempty"`
}

// Change is what happened to one region's exclusive value.
type Change struct {
	Name        string       `json:"name"`
	File        string       `json:"file,omitempty" jsonschema:"In the second run, unless the region vanished."`
	Line        int          `json:"line,omitempty"`
	Status      ChangeStatus `json:"status" jsonschema:"For a count, faster means fewer."`
	Before      float64      `json:"before" jsonschema:"The exclusive value in the first run."`
	After       float64      `json:"after"`
	Change      float64      `json:"change" jsonschema:"after - before."`
	Ratio       float64      `json:"ratio,omitempty" jsonschema:"after / before. Left out if either is 0."`
	CallsBefore float64      `json:"callsBefore,omitempty"`
	CallsAfter  float64      `json:"callsAfter,omitempty"`
	Overlaps    bool         `json:"overlaps,omitempty" jsonschema:"It is in neither total."`
}

// ChangeStatus says how a region has changed.
type ChangeStatus string

// Choices lists the statuses.
func (ChangeStatus) Choices() []string {
	return []string{Faster, Slower, Same, Appeared, Vanished}
}

// The values of ChangeStatus.
const (
	Faster   = "faster"
	Slower   = "slower"
	Same     = "same"
	Appeared = "appeared"
	Vanished = "vanished"
)

// Compare tells what got faster or slower. Regions match although their lines moved and their folders differ.
func Compare(before, after *Report) (*Comparison, error) {
	if before.Unit != after.Unit {
		return nil, fault.At("metric", "cannot compare %s (%s) with %s (%s); choose a metric that both runs have",
			before.Metric, before.Unit, after.Metric, after.Unit)
	}
	comparison := &Comparison{
		Metric:   after.Metric,
		Unit:     after.Unit,
		Before:   before.Total,
		After:    after.Total,
		Regions:  []Change{},
		Warnings: comparisonWarnings(before, after),
	}
	partners := match(before.Regions, after.Regions)
	kept := make([]bool, len(before.Regions))
	for i, now := range after.Regions {
		change := Change{
			Name:       now.Name,
			File:       now.File,
			Line:       now.Line,
			Overlaps:   now.Overlaps,
			Status:     Appeared,
			After:      now.Exclusive,
			CallsAfter: now.Calls,
		}
		if j, ok := partners[i]; ok {
			kept[j] = true
			change.Before, change.CallsBefore = before.Regions[j].Exclusive, before.Regions[j].Calls
			change.Status = statusOf(change.Before, change.After)
			if ratio := change.After / change.Before; change.Before != 0 && !math.IsInf(ratio, 0) {
				change.Ratio = ratio
			}
		}
		change.Change = change.After - change.Before
		comparison.Regions = append(comparison.Regions, change)
	}
	for j, old := range before.Regions {
		if !kept[j] {
			comparison.Regions = append(comparison.Regions, Change{
				Name:        old.Name,
				File:        old.File,
				Line:        old.Line,
				Overlaps:    old.Overlaps,
				Status:      Vanished,
				Before:      old.Exclusive,
				CallsBefore: old.Calls,
				Change:      0 - old.Exclusive,
			})
		}
	}
	slices.SortStableFunc(comparison.Regions, func(a, b Change) int {
		return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change))
	})
	return comparison, nil
}

// statusOf returns the status of a region that both runs have.
func statusOf(before, after float64) ChangeStatus {
	switch {
	case after < before:
		return Faster
	case after > before:
		return Slower
	}
	return Same
}

// comparisonWarnings tells how the two runs differ in their making, and repeats the warnings of each.
func comparisonWarnings(before, after *Report) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if before.Tool != after.Tool {
		warn("the first run was measured with %s and the second with %s, which differ in overhead and in what they see",
			before.Tool, after.Tool)
	}
	if before.Metric != after.Metric {
		warn("the first run shows %s and the second shows %s", before.Metric, after.Metric)
	}
	if before.Ranks != after.Ranks {
		warn("the number of ranks went from %d to %d, and values are sums over ranks", before.Ranks, after.Ranks)
	}
	for _, warning := range before.Warnings {
		warn("first run: %s", warning)
	}
	for _, warning := range after.Warnings {
		warn("second run: %s", warning)
	}
	return warnings
}

// match maps indexes of after to those of before. Each round pairs the regions that are left
// by a looser key. Among equals, such as two loops of a function, the order of lines decides.
func match(before, after []RegionReport) map[int]int {
	type key struct {
		name, label, group, file string
		overlaps                 bool
	}
	base := func(file string) string { return file[strings.LastIndexAny(file, `/\`)+1:] }
	partners, taken := map[int]int{}, map[int]bool{}
	oldOrder, newOrder := byLine(before), byLine(after)
	for _, keyOf := range []func(RegionReport) key{
		func(r RegionReport) key { return key{r.Name, signature(r), base(r.Group), r.File, r.Overlaps} },
		func(r RegionReport) key { return key{r.Name, signature(r), base(r.Group), base(r.File), r.Overlaps} },
		func(r RegionReport) key { return key{name: r.Name, file: base(r.File), overlaps: r.Overlaps} },
		func(r RegionReport) key { return key{name: r.Name, overlaps: r.Overlaps} },
	} {
		waiting := map[key][]int{}
		for _, j := range oldOrder {
			if !taken[j] {
				k := keyOf(before[j])
				waiting[k] = append(waiting[k], j)
			}
		}
		for _, i := range newOrder {
			k := keyOf(after[i])
			if _, paired := partners[i]; !paired && len(waiting[k]) > 0 {
				j := waiting[k][0]
				waiting[k] = waiting[k][1:]
				partners[i], taken[j] = j, true
			}
		}
	}
	return partners
}

// signature tells overloads apart: it is the label without the place that TAU appends.
func signature(region RegionReport) string {
	label, _, _ := strings.Cut(region.Label, " [{")
	return label
}

// byLine returns the indexes of regions, in the order of their lines.
func byLine(regions []RegionReport) []int {
	order := make([]int, len(regions))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(regions[a].Line, regions[b].Line) })
	return order
}
