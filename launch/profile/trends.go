package profile

import (
	"cmp"
	"slices"

	"slipway/launch/profile/internal/model"
)

// RegionScaling is how one region's time changes with the number of ranks.
type RegionScaling struct {
	Name     string  `json:"name"`
	File     string  `json:"file,omitempty"`
	Line     int     `json:"line,omitempty"`
	Kind     string  `json:"kind,omitempty" jsonschema:"mpi or io, as in a report."`
	Overlaps bool    `json:"overlaps,omitempty" jsonschema:"Its time is also in other regions."`
	Points   []Point `json:"points" jsonschema:"One for each of runs. The time is the exclusive one of the rank that has most."`
	Lost     float64 `json:"lost" jsonschema:"Its time at the largest size, less what ideal scaling would leave of the base's. Ranks lose time side by side, so these do not add up."`
	Trend    Trend   `json:"trend" jsonschema:"From the base to the largest size. grows, serial and lags are the regions that stop scaling."`
}

// Trend is what more ranks do to a region's time.
type Trend string

// The trends. A Minor region loses too little to matter, whatever its trend would be.
const (
	Scales Trend = "scales"
	Lags   Trend = "lags"
	Serial Trend = "serial"
	Grows  Trend = "grows"
	Minor  Trend = "minor"
)

// Choices returns every trend.
func (Trend) Choices() []string {
	return []string{string(Scales), string(Lags), string(Serial), string(Grows), string(Minor)}
}

// StopsScaling reports whether a region of this trend holds the run back.
func (t Trend) StopsScaling() bool { return t != Scales && t != Minor }

// scaleRegions follows each region through runs that are sorted by their ranks.
//
// A region counts with its slowest rank. The mean would make work that only rank 0 does seem to scale ideally.
func scaleRegions(runs []Timed) []RegionScaling {
	var known []RegionReport
	// times has a row for each of known, with a column for each run.
	var times [][]float64
	for column, run := range runs {
		partners := match(known, run.Report.Regions)
		for i, region := range run.Report.Regions {
			row, isKnown := partners[i]
			if !isKnown {
				row = len(known)
				known, times = append(known, region), append(times, make([]float64, len(runs)))
			}
			times[row][column] = region.Maximum
		}
	}

	last := len(runs) - 1
	least := leastLoss(runs[last].Report)
	regions := []RegionScaling{}
	for row, region := range known {
		if slices.Max(times[row]) == 0 {
			continue
		}
		scaled := RegionScaling{
			Name:     region.Name,
			File:     region.File,
			Line:     region.Line,
			Kind:     region.Kind,
			Overlaps: region.Overlaps,
		}
		base := Point{Ranks: runs[0].Ranks, Time: times[row][0]}
		for column, run := range runs {
			scaled.Points = append(scaled.Points, base.against(run.Ranks, times[row][column]))
		}
		ideal := base.Time * float64(base.Ranks) / float64(runs[last].Ranks)
		scaled.Lost = times[row][last] - ideal
		scaled.Trend = trendOf(base.Time, times[row][last], ideal, least)
		regions = append(regions, scaled)
	}
	slices.SortStableFunc(regions, func(a, b RegionScaling) int { return cmp.Compare(b.Lost, a.Lost) })
	return regions
}

// leastLoss returns how much a region of a run must lose to matter. CPU time comes from some hundred samples a second,
// and a few of those are chance.
func leastLoss(report *Report) float64 {
	least := 0.02 * busiestRank(report)
	if slices.Contains(report.Metrics[0].Aliases, model.CPUTime) {
		return max(least, 0.1)
	}
	return least
}

func busiestRank(report *Report) (total float64) {
	totals := map[int]float64{}
	for _, thread := range report.Threads {
		totals[thread.Rank] += thread.Total
		total = max(total, totals[thread.Rank])
	}
	return total
}

// trendOf judges a region by its time in the base, its time and its ideal one at the largest size, and the least loss
// that matters.
func trendOf(base, time, ideal, least float64) Trend {
	// Between sizes that are close, even a constant time has a good efficiency, so the gain counts too.
	gained, idealGain := base-time, base-ideal
	switch {
	case ideal >= 0.75*time && gained >= 0.5*idealGain:
		return Scales
	case time-ideal < least:
		return Minor
	case time > 1.25*base:
		return Grows
	case gained < 0.25*idealGain:
		return Serial
	}
	return Lags
}
