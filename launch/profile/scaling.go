package profile

import (
	"cmp"
	"fmt"
	"slices"

	"slipway/definitions/fault"
	"slipway/launch/profile/internal/model"
	"slipway/launch/rankset"
)

// Timed is one run of a scaling study.
type Timed struct {
	ID    string
	Ranks int
	// Report is of the run's first metric, over all ranks.
	Report *Report
	// Elapsed is the seconds that the slowest rank's program took, or 0 if they were not recorded.
	Elapsed float64
}

// Scaling is how the time of one problem changes with the number of ranks.
type Scaling struct {
	Tool       string          `json:"tool"`
	Measure    string          `json:"measure" jsonschema:"What a run's time is: elapsed time, or else what the tool has of the busiest thread, such as CPU time or instructions."`
	Unit       Unit            `json:"unit" jsonschema:"Of the runs' times."`
	Metric     string          `json:"metric" jsonschema:"What a region's time is: the first metric of the runs' reports."`
	MetricUnit Unit            `json:"metricUnit" jsonschema:"Of the regions' times."`
	Runs       []ScaledRun     `json:"runs" jsonschema:"One for each size. The smallest comes first, and is the base."`
	Regions    []RegionScaling `json:"regions" jsonschema:"The one that has lost most comes first."`
	Warnings   []string        `json:"warnings,omitempty"`
}

// Point is a run, or one region of it, at one size.
type Point struct {
	Ranks      int     `json:"ranks"`
	Time       float64 `json:"time"`
	Speedup    float64 `json:"speedup,omitempty" jsonschema:"The base's time over this one. Left out if either is 0."`
	Efficiency float64 `json:"efficiency,omitempty" jsonschema:"speedup over the ideal one: 1 is ideal."`
}

// ScaledRun is the run that stands for one size.
type ScaledRun struct {
	ID string `json:"id" jsonschema:"The job. Of several with this size, the one with the median time; of the middle two, the faster."`
	Point
	Ideal   float64  `json:"ideal" jsonschema:"The ideal speed-up: its ranks over those of the base."`
	MPI     *float64 `json:"mpi,omitempty" jsonschema:"The share of MPI calls in the total of all ranks, from 0 to 1. Left out where the tool cannot tell."`
	Repeats []Repeat `json:"repeats,omitempty" jsonschema:"If this size has several runs, all of them, the fastest first."`
}

// Repeat is one of several runs of a size.
type Repeat struct {
	ID   string  `json:"id"`
	Time float64 `json:"time"`
}

// ElapsedTime is the Measure of runs whose true length is known.
const ElapsedTime = "elapsed time"

// Scale compares runs of one program at several sizes. They may come in any order.
func Scale(runs []Timed) (*Scaling, error) {
	if err := checkComparable(runs); err != nil {
		return nil, err
	}
	first := runs[0].Report
	scaling := &Scaling{Tool: first.Tool, Metric: first.Metric, MetricUnit: first.Unit}
	timeOf := scaling.chooseMeasure(runs)
	runs = slices.Clone(runs)
	slices.SortStableFunc(runs, func(a, b Timed) int {
		return cmp.Or(cmp.Compare(a.Ranks, b.Ranks), cmp.Compare(timeOf(a), timeOf(b)))
	})
	var medians []Timed
	for _, repeats := range bySize(runs) {
		median := repeats[(len(repeats)-1)/2]
		if timeOf(median) == 0 {
			return nil, fault.At("ids", "job %s ended too soon to be timed; give the program more work", median.ID)
		}
		medians = append(medians, median)
		base := Point{Ranks: medians[0].Ranks, Time: timeOf(medians[0])}
		run := ScaledRun{
			ID:    median.ID,
			Point: base.against(median.Ranks, timeOf(median)),
			Ideal: float64(median.Ranks) / float64(base.Ranks),
		}
		if report := median.Report; report.Split != nil && report.Total > 0 {
			run.MPI = new(report.Split.MPI / report.Total)
		}
		if len(repeats) > 1 {
			for _, repeat := range repeats {
				run.Repeats = append(run.Repeats, Repeat{ID: repeat.ID, Time: timeOf(repeat)})
			}
		}
		scaling.Runs = append(scaling.Runs, run)
	}
	scaling.Regions = scaleRegions(medians)
	scaling.Warnings = slices.Concat(scaling.Warnings, unexplained(medians[len(medians)-1]), warningsOf(medians))
	return scaling, nil
}

// against returns the point of a time at some size, with p for its base.
func (p Point) against(ranks int, time float64) Point {
	point := Point{Ranks: ranks, Time: time}
	if p.Time > 0 && time > 0 {
		point.Speedup = p.Time / time
		point.Efficiency = point.Speedup * float64(p.Ranks) / float64(ranks)
	}
	return point
}

func checkComparable(runs []Timed) error {
	if len(runs) == 0 {
		return fault.At("ids", "needs runs of at least two sizes")
	}
	first := runs[0]
	for _, run := range runs {
		if run.Report.Metric != first.Report.Metric {
			return fault.At("ids", "job %s has measured %s, and job %s has measured %s; a study needs one metric",
				first.ID, first.Report.Metric, run.ID, run.Report.Metric)
		}
	}
	if !slices.ContainsFunc(runs, func(run Timed) bool { return run.Ranks != first.Ranks }) {
		return fault.At("ids", "needs runs of at least two sizes, and has only the size %d", first.Ranks)
	}
	return nil
}

// chooseMeasure settles on the best time that all runs have, and returns how to read it.
func (s *Scaling) chooseMeasure(runs []Timed) (timeOf func(Timed) float64) {
	s.Measure, s.Unit = ElapsedTime, Seconds
	if !slices.ContainsFunc(runs, func(run Timed) bool { return run.Elapsed == 0 }) {
		return func(run Timed) float64 { return run.Elapsed }
	}
	// A thread's timers of wall time add up to its life.
	metric := runs[0].Report.Metrics[0]
	if !slices.Contains(metric.Aliases, model.WallTime) {
		s.Measure, s.Unit = metric.Name, metric.Unit
		if len(metric.Aliases) > 0 {
			s.Measure = metric.Aliases[0]
		}
		s.Warnings = append(s.Warnings, fmt.Sprintf(
			"the elapsed time is not known, so the busiest thread's %s must stand for it; "+
				"time in which a rank sleeps or waits for a file is missing, and the true speed-up may differ", s.Measure))
	}
	return busiestThread
}

func busiestThread(run Timed) (total float64) {
	for _, thread := range run.Report.Threads {
		total = max(total, thread.Total)
	}
	return total
}

// bySize parts runs that are sorted by their ranks.
func bySize(runs []Timed) (sizes [][]Timed) {
	for i, run := range runs {
		if i == 0 || run.Ranks != runs[i-1].Ranks {
			sizes = append(sizes, nil)
		}
		sizes[len(sizes)-1] = append(sizes[len(sizes)-1], run)
	}
	return sizes
}

// unexplained warns if much of a run's time is in none of its regions, whose trends then cannot explain it.
func unexplained(run Timed) []string {
	measured := busiestRank(run.Report)
	if run.Report.Unit != Seconds || measured >= 0.75*run.Elapsed {
		return nil
	}
	return []string{fmt.Sprintf("size %d: the regions have only %.0f%% of the elapsed time; for the rest, "+
		"ranks slept, waited for files or for a processor, or ran code that %s does not see",
		run.Ranks, 100*measured/run.Elapsed, run.Report.Tool)}
}

// warningsOf repeats each warning of the runs' reports once, and names the sizes unless all have it.
func warningsOf(runs []Timed) (warnings []string) {
	sizes := map[string][]int{}
	for _, run := range runs {
		for _, warning := range run.Report.Warnings {
			if sizes[warning] == nil {
				warnings = append(warnings, warning)
			}
			sizes[warning] = append(sizes[warning], run.Ranks)
		}
	}
	for i, warning := range warnings {
		if len(sizes[warning]) < len(runs) {
			warnings[i] = fmt.Sprintf("size %s: %s", rankset.Of(sizes[warning]...).Brief(), warning)
		}
	}
	return warnings
}
