package profile

import (
	"cmp"
	"fmt"
	"slices"

	"slipway/launch/rankset"
)

// RankGroup is ranks whose splits are alike, with their mean split.
type RankGroup struct {
	Ranks rankset.Set `json:"ranks" jsonschema:"Such as 0-3,8."`
	Count int         `json:"count" jsonschema:"How many ranks those are."`
	Label string      `json:"label" jsonschema:"The ranks in short, with their count if they are several."`
	Split
}

const (
	maxRankGroups = 8
	labelSpans    = 3
	// Ranks are alike if no part of their splits differs by more than this share of the greatest rank's total.
	alikeShare = 0.05
)

// Total returns the sum of the three parts that were measured.
func (s Split) Total() float64 { return s.Computing + s.MPI + s.IO }

// Per returns the mean of a split that is summed over so many ranks.
func (s Split) Per(ranks int) Split {
	n := float64(ranks)
	return Split{Computing: s.Computing / n, MPI: s.MPI / n, IO: s.IO / n, Unseen: s.Unseen / n}
}

func (s Split) parts() [4]float64 { return [4]float64{s.Computing, s.MPI, s.IO, s.Unseen} }

// groupRanks puts any number of ranks into a few rows. It cuts the most varied group in the middle of its range,
// and not into equal numbers, so that one odd rank among thousands gets a row of its own.
func groupRanks(splits []RankSplit) (groups []RankGroup) {
	if len(splits) <= maxRankGroups {
		for _, split := range splits {
			groups = append(groups, meanOfRanks([]RankSplit{split}))
		}
		return groups
	}
	greatest := 0.0
	for _, split := range splits {
		greatest = max(greatest, split.Total()+split.Unseen)
	}
	members := [][]RankSplit{splits}
	for len(members) < maxRankGroups {
		widest := widestSpread(members)
		if widest.width <= alikeShare*greatest {
			break
		}
		var below, above []RankSplit
		for _, split := range members[widest.group] {
			if split.parts()[widest.part] < widest.middle {
				below = append(below, split)
			} else {
				above = append(above, split)
			}
		}
		members[widest.group] = below
		members = append(members, above)
	}
	for _, ranks := range members {
		groups = append(groups, meanOfRanks(ranks))
	}
	slices.SortStableFunc(groups, func(a, b RankGroup) int { return cmp.Compare(b.Computing, a.Computing) })
	return groups
}

// spread is the range of one part of the split over the ranks of one group.
type spread struct {
	group, part   int
	middle, width float64
}

func widestSpread(members [][]RankSplit) (widest spread) {
	for group, ranks := range members {
		for part, first := range ranks[0].parts() {
			low, high := first, first
			for _, split := range ranks {
				low, high = min(low, split.parts()[part]), max(high, split.parts()[part])
			}
			if high-low > widest.width {
				widest = spread{group: group, part: part, middle: (low + high) / 2, width: high - low}
			}
		}
	}
	return widest
}

func meanOfRanks(splits []RankSplit) RankGroup {
	group := RankGroup{Count: len(splits)}
	var ranks []int
	for _, split := range splits {
		ranks = append(ranks, split.Rank)
		group.Computing += split.Computing
		group.MPI += split.MPI
		group.IO += split.IO
		group.Unseen += split.Unseen
	}
	group.Split, group.Ranks = group.Per(group.Count), rankset.Of(ranks...)
	group.Label = group.Ranks.String()
	if len(group.Ranks) > labelSpans {
		group.Label = group.Ranks[:labelSpans].String() + ",..."
	}
	if group.Count > 1 {
		group.Label += fmt.Sprintf(" (%d)", group.Count)
	}
	return group
}
