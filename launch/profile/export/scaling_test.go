package export

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
)

// twoToEight gains a factor of 2 from four times the ranks.
func twoToEight() *profile.Scaling {
	points := []profile.Point{
		{Ranks: 2, Time: 80, Speedup: 1, Efficiency: 1},
		{Ranks: 4, Time: 40, Speedup: 2, Efficiency: 1},
		{Ranks: 8, Time: 40, Speedup: 2, Efficiency: 0.5},
	}
	return &profile.Scaling{
		Measure: profile.ElapsedTime, Unit: profile.Seconds, Metric: markup, MetricUnit: profile.Seconds,
		Runs: []profile.ScaledRun{
			{ID: "a", Point: points[0], Ideal: 1, MPI: new(0.0)},
			{ID: "b", Point: points[1], Ideal: 2, MPI: new(0.25)},
			{ID: "c", Point: points[2], Ideal: 4, MPI: new(0.5)},
		},
		Regions:  []profile.RegionScaling{{Name: markup, File: `/"<img>`, Points: points, Lost: 20, Trend: profile.Lags}},
		Warnings: []string{markup},
	}
}

func TestThePageOfAStudyPlotsTheRunsBesideTheIdeal(t *testing.T) {
	output := filepath.Join(t.TempDir(), "study.html")
	for range 2 {
		require.NoError(t, WriteScaling(t.Context(), twoToEight(), output, markup, [][2]string{{markup, markup}}))
	}
	written, err := os.ReadFile(output)
	require.NoError(t, err)
	page := string(written)
	// The plots reach from x = 56 to 576, and up from y = 294 to 12.
	for _, line := range []string{
		`"ideal">\s*<polyline points="56,294 316,153 576,12 "`,
		`"measured">\s*<polyline points="56,294 316,153 576,153 "`,
		`"ideal">\s*<polyline points="56,12 316,12 576,12 "`,
		`"measured">\s*<polyline points="56,12 316,12 576,153 "`,
		`"in-mpi">\s*<polyline points="56,294 316,224 576,153 "`,
		`<td>8</td><td>40.0 s</td><td>2.00×</td><td>4.00×</td><td>50%</td>\s*<td>50%</td>`,
	} {
		assert.Regexp(t, line, page)
	}
	assert.NotRegexp(t, `<script|<img|https?:`, page)

	require.NoError(t, os.WriteFile(output, []byte("my notes"), 0o600))
	assert.ErrorContains(t, WriteScaling(t.Context(), twoToEight(), output, "", nil), "is not an earlier export")
}

func TestPlotsHoldRunsThatAreSlowerOrBetterThanIdeal(t *testing.T) {
	runs := twoToEight().Runs
	runs[1].Speedup, runs[1].Efficiency = 0.1, 0.05
	runs[2].Speedup, runs[2].Efficiency, runs[2].MPI = 13, 3.25, nil
	for _, p := range []*plot{speedupPlot(runs), efficiencyPlot(runs)} {
		require.Len(t, p.Lines, 2)
		for _, mark := range p.Lines[1].Marks {
			assert.True(t, p.Top <= mark.Y && mark.Y <= p.Bottom, mark)
		}
	}
}
