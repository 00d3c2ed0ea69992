package profile

import (
	"cmp"
	"slices"
)

// Query chooses a metric, and narrows a report.
type Query struct {
	Metric string `json:"metric,omitempty" jsonschema:"A name or alias from the report's metrics, in any case. By default the first of them."`
	Rank   *int   `json:"rank,omitempty" jsonschema:"Only this rank. By default all are summed."`
	Thread *int   `json:"thread,omitempty" jsonschema:"Only this thread of each rank. By default all are summed."`
}

// Report is one metric of a run, summed over the chosen threads.
type Report struct {
	Tool       string         `json:"tool"`
	Metric     string         `json:"metric"`
	Unit       Unit           `json:"unit"`
	Metrics    []Metric       `json:"metrics" jsonschema:"All that a report of this run can show."`
	Ranks      int            `json:"ranks" jsonschema:"How many ranks are in the sums."`
	Total      float64        `json:"total" jsonschema:"The sum of the exclusive values, without the regions that overlap."`
	Split      *Split         `json:"split,omitempty" jsonschema:"The total, in three parts. Left out where the tool cannot tell them apart."`
	RankSplits []RankSplit    `json:"rankSplits,omitempty" jsonschema:"The split of each rank."`
	RankGroups []RankGroup    `json:"rankGroups,omitempty" jsonschema:"The same in at most 8 rows. Of more ranks, those that are alike share a row, which has their mean."`
	Imbalances []Imbalance    `json:"imbalances,omitempty" jsonschema:"Where some ranks have more work than the others. The costliest comes first."`
	HasLines   bool           `json:"hasLines,omitempty" jsonschema:"profile/lines has values for this run."`
	Hottest    []HotLine      `json:"hottest,omitempty" jsonschema:"The 20 lines with the largest exclusive values."`
	Regions    []RegionReport `json:"regions" jsonschema:"The largest exclusive value comes first."`
	Edges      []EdgeReport   `json:"edges" jsonschema:"The call graph. The largest inclusive value comes first."`
	Threads    []ThreadReport `json:"threads" jsonschema:"The threads that are in the sums."`
	Warnings   []string       `json:"warnings,omitempty"`
}

// RegionReport is a region's share of a report.
type RegionReport struct {
	ID                 int     `json:"id" jsonschema:"The same in every report of this run."`
	Name               string  `json:"name" jsonschema:"The bare function."`
	Label              string  `json:"label,omitempty" jsonschema:"The tool's full name for it, where that says more."`
	Group              string  `json:"group,omitempty" jsonschema:"TAU's group, or the program or library that holds it."`
	File               string  `json:"file,omitempty"`
	Line               int     `json:"line,omitempty"`
	Calls              float64 `json:"calls,omitempty" jsonschema:"Left out where the tool did not count them."`
	Exclusive          float64 `json:"exclusive"`
	Inclusive          float64 `json:"inclusive"`
	Minimum            float64 `json:"minimum" jsonschema:"The least exclusive value of any rank. A rank that never entered the region counts as 0."`
	Mean               float64 `json:"mean" jsonschema:"The exclusive value for each rank."`
	Maximum            float64 `json:"maximum" jsonschema:"The greatest exclusive value of any rank."`
	Imbalance          float64 `json:"imbalance" jsonschema:"maximum / mean - 1: 0 is even, and 1 means that one rank took twice the mean."`
	InclusiveImbalance float64 `json:"inclusiveImbalance" jsonschema:"The same of the inclusive values."`
	Kind               string  `json:"kind,omitempty" jsonschema:"mpi for an MPI call, or io for a function that does I/O, as MPI_File_write does."`
	Overlaps           bool    `json:"overlaps,omitempty" jsonschema:"Its values are also in other regions, as TAU's samples are in its timers, or it runs beside the program, as MPI's own threads do. So they are not in the total."`
}

// EdgeReport is what a callee cost under one caller.
type EdgeReport struct {
	Caller    string  `json:"caller"`
	Callee    string  `json:"callee"`
	CallerID  int     `json:"callerId" jsonschema:"The region's id, since names can repeat."`
	CalleeID  int     `json:"calleeId"`
	Calls     float64 `json:"calls,omitempty"`
	Inclusive float64 `json:"inclusive"`
}

// ThreadReport is a thread's share of the total.
type ThreadReport struct {
	Rank   int     `json:"rank"`
	Thread int     `json:"thread"`
	Total  float64 `json:"total"`
}

// Report sums one metric over the threads that the query chooses.
func (r *Run) Report(query Query) (*Report, error) {
	view, err := r.Select(query)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Tool:     r.Tool,
		Metric:   view.Metric.Name,
		Unit:     view.Metric.Unit,
		Metrics:  r.availableMetrics(),
		HasLines: len(r.SourceLines) > 0,
		Warnings: slices.Clone(r.Warnings),
	}
	r.sumRegions(report, view)
	r.sumEdges(report, view)
	r.sumSplit(report, view)
	report.RankGroups = groupRanks(report.RankSplits)
	report.Hottest = r.quoteLines(hottestLines(r.AllLines(view)))
	report.Imbalances = r.findImbalances(report, view)
	if report.Total == 0 {
		report.Warnings = append(report.Warnings, report.Metric+" is 0 in every region")
	}
	return report, nil
}

// regionSum gathers one region's values over the threads of a view.
type regionSum struct {
	calls, exclusive, inclusive float64
	// ranks counts the ranks that entered the region. The latest is lastRank, whose exclusive value is ofRank.
	ranks, lastRank int
	ofRank          float64
	// minimum and maximum are of the exclusive values of the ranks that have ended.
	minimum, maximum float64
	// inclusiveOfRank and inclusiveMaximum are the same of the inclusive values.
	inclusiveOfRank, inclusiveMaximum float64
}

// endRank takes the latest rank's value into the minimum and maximum.
func (s *regionSum) endRank() {
	if s.ranks == 1 {
		s.minimum, s.maximum = s.ofRank, s.ofRank
	}
	s.minimum, s.maximum = min(s.minimum, s.ofRank), max(s.maximum, s.ofRank)
	s.inclusiveMaximum = max(s.inclusiveMaximum, s.inclusiveOfRank)
}

// sumRegions fills in a report's total, ranks, threads and regions.
func (r *Run) sumRegions(report *Report, view *View) {
	sums := make([]regionSum, len(r.Regions))
	// entered holds the regions of the current rank.
	var entered []int32
	for i, thread := range view.Threads {
		total := 0.0
		for j, id := range thread.Regions.IDs {
			row, s := thread.Regions.Row(j), &sums[id]
			exclusive := view.Exclusive(row)
			s.calls += row.Calls()
			s.exclusive += exclusive
			s.inclusive += view.Inclusive(row)
			if s.ranks == 0 || s.lastRank != thread.Rank {
				s.ranks++
				s.lastRank, s.ofRank, s.inclusiveOfRank = thread.Rank, 0, 0
				entered = append(entered, id)
			}
			s.ofRank += exclusive
			s.inclusiveOfRank += view.Inclusive(row)
			if !r.Regions[id].Overlaps {
				total += exclusive
			}
		}
		report.Total += total
		report.Threads = append(report.Threads, ThreadReport{Rank: thread.Rank, Thread: thread.Thread, Total: total})
		lastOfRank := i+1 == len(view.Threads) || view.Threads[i+1].Rank != thread.Rank
		if lastOfRank {
			report.Ranks++
			for _, id := range entered {
				sums[id].endRank()
			}
			entered = entered[:0]
		}
	}

	report.Regions = []RegionReport{}
	for id, s := range sums {
		if s.ranks > 0 {
			report.Regions = append(report.Regions, r.regionReport(id, s, report.Ranks))
		}
	}
	slices.SortStableFunc(report.Regions, func(a, b RegionReport) int {
		return cmp.Or(
			cmp.Compare(b.Exclusive, a.Exclusive),
			cmp.Compare(b.Inclusive, a.Inclusive),
			cmp.Compare(a.Name, b.Name),
		)
	})
}

// regionReport describes a region in a report of so many ranks.
func (r *Run) regionReport(id int, s regionSum, ranks int) RegionReport {
	if s.ranks < ranks {
		// A rank that never entered the region counts as 0.
		s.minimum = min(s.minimum, 0)
	}
	region := r.Regions[id]
	entry := RegionReport{
		ID:                 id,
		Name:               region.Name,
		Group:              region.Group,
		File:               region.File,
		Line:               region.Line,
		Overlaps:           region.Overlaps,
		Kind:               kindNames[region.Kind],
		InclusiveImbalance: imbalanceOf(s.inclusiveMaximum, s.inclusive, ranks),
		Calls:              s.calls,
		Exclusive:          s.exclusive,
		Inclusive:          s.inclusive,
		Minimum:            s.minimum,
		Mean:               s.exclusive / float64(ranks),
		Maximum:            s.maximum,
		Imbalance:          imbalanceOf(s.maximum, s.exclusive, ranks),
	}
	if region.Label != region.Name {
		entry.Label = region.Label
	}
	return entry
}

// imbalanceOf tells how far the greatest value of so many ranks is above their mean.
func imbalanceOf(maximum, sum float64, ranks int) float64 {
	// Equal values may differ from their mean by the rounding of their sum.
	const rounding = 1e-9
	mean := sum / float64(ranks)
	if mean <= 0 || maximum <= mean*(1+rounding) {
		return 0
	}
	return min(maximum/mean, float64(ranks)) - 1
}

// sumEdges fills in a report's call graph.
func (r *Run) sumEdges(report *Report, view *View) {
	type sum struct {
		calls, inclusive float64
		taken            bool
	}
	sums := make([]sum, len(r.Edges))
	for _, thread := range view.Threads {
		for j, id := range thread.Edges.IDs {
			row, s := thread.Edges.Row(j), &sums[id]
			s.calls += row.Calls()
			s.inclusive += view.Inclusive(row)
			s.taken = true
		}
	}
	report.Edges = []EdgeReport{}
	for id, s := range sums {
		if !s.taken {
			continue
		}
		edge := r.Edges[id]
		report.Edges = append(report.Edges, EdgeReport{
			Caller:    r.Regions[edge.Caller].Name,
			Callee:    r.Regions[edge.Callee].Name,
			CallerID:  int(edge.Caller),
			CalleeID:  int(edge.Callee),
			Calls:     s.calls,
			Inclusive: s.inclusive,
		})
	}
	slices.SortStableFunc(report.Edges, func(a, b EdgeReport) int { return cmp.Compare(b.Inclusive, a.Inclusive) })
}
