package profile

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/profile/internal/model"
)

var (
	cpuClock  = Metric{Name: "cpu-clock", Unit: Seconds, Aliases: []string{model.CPUTime}}
	wallClock = Metric{Name: "TIME", Unit: Seconds, Aliases: []string{model.WallTime}}
)

// amdahl is a run that takes 16 + 64/ranks seconds. Rank 0 reads the input for 16 s while the others wait, and then all
// share 64 s of work.
func amdahl(t *testing.T, ranks int, metric Metric) Timed {
	run := &Run{Tool: "perf", Metrics: []Metric{metric}, HasSplit: true, Regions: []Region{
		{Name: "solve", File: "a.c", Line: 20},
		{Name: "read_input", File: "a.c", Line: 5},
		{Name: "MPI_Bcast", Kind: model.MPI},
	}}
	seconds := func(value float64) Row { return Row{0, 0, value, value} }
	for rank := range ranks {
		thread := Thread{Rank: rank}
		thread.Regions.Append(0, seconds(64/float64(ranks)))
		if rank == 0 {
			thread.Regions.Append(1, seconds(16))
		} else {
			thread.Regions.Append(2, seconds(16))
			thread.Split.Append(int32(model.MPI), seconds(16))
		}
		run.Threads = append(run.Threads, thread)
	}
	return Timed{ID: fmt.Sprint("n", ranks), Ranks: ranks, Report: report(t, run, Query{}), Elapsed: 16 + 64/float64(ranks)}
}

func scaled(t *testing.T, runs ...Timed) *Scaling {
	scaling, err := Scale(runs)
	require.NoError(t, err)
	_, err = json.Marshal(scaling)
	require.NoError(t, err, "every figure is finite")
	return scaling
}

func TestScalingFollowsAmdahlsLaw(t *testing.T) {
	scaling := scaled(t, amdahl(t, 16, cpuClock), amdahl(t, 1, cpuClock), amdahl(t, 4, cpuClock))
	assert.Equal(t, &Scaling{
		Tool: "perf", Measure: ElapsedTime, Unit: Seconds, Metric: "cpu-clock", MetricUnit: Seconds,
		Runs: []ScaledRun{
			{ID: "n1", Point: Point{1, 80, 1, 1}, Ideal: 1, MPI: new(0.0)},
			{ID: "n4", Point: Point{4, 32, 2.5, 0.625}, Ideal: 4, MPI: new(0.375)},
			{ID: "n16", Point: Point{16, 20, 4, 0.25}, Ideal: 16, MPI: new(0.75)},
		},
		Regions: []RegionScaling{
			{Name: "MPI_Bcast", Kind: "mpi", Lost: 16, Trend: Grows,
				Points: []Point{{1, 0, 0, 0}, {4, 16, 0, 0}, {16, 16, 0, 0}}},
			{Name: "read_input", File: "a.c", Line: 5, Lost: 15, Trend: Serial,
				Points: []Point{{1, 16, 1, 1}, {4, 16, 1, 0.25}, {16, 16, 1, 0.0625}}},
			{Name: "solve", File: "a.c", Line: 20, Lost: 0, Trend: Scales,
				Points: []Point{{1, 64, 1, 1}, {4, 16, 4, 1}, {16, 4, 16, 1}}},
		},
	}, scaling)
}

func TestTheBaseOfScalingNeedNotBeOneRank(t *testing.T) {
	scaling := scaled(t, amdahl(t, 4, cpuClock), amdahl(t, 16, cpuClock))
	assert.Equal(t, Point{16, 20, 1.6, 0.4}, scaling.Runs[1].Point)
	assert.InDelta(t, 4, scaling.Runs[1].Ideal, 0)
}

func TestTheMedianRunStandsForItsSize(t *testing.T) {
	runs := []Timed{amdahl(t, 1, cpuClock)}
	for id, elapsed := range map[string]float64{"slow": 400, "fast": 30, "median": 40, "fourth": 50} {
		run := amdahl(t, 4, cpuClock)
		run.ID, run.Elapsed = id, elapsed
		runs = append(runs, run)
	}
	run := scaled(t, runs...).Runs[1]
	assert.Equal(t, "median", run.ID)
	assert.Equal(t, Point{4, 40, 2, 0.5}, run.Point)
	assert.Equal(t, []Repeat{{"fast", 30}, {"median", 40}, {"fourth", 50}, {"slow", 400}}, run.Repeats)
}

func TestScalingSaysWhatItsTimeIs(t *testing.T) {
	instructions := Metric{Name: "Ir", Unit: Count, Aliases: []string{model.Instructions}}
	for measure, metric := range map[string]Metric{
		ElapsedTime: wallClock, model.CPUTime: cpuClock, model.Instructions: instructions,
	} {
		// One run's elapsed time is of no use beside the other's CPU time.
		one, four := amdahl(t, 1, metric), amdahl(t, 4, metric)
		one.Elapsed, four.Elapsed = 1000, 0
		scaling := scaled(t, one, four)
		assert.Equal(t, []any{measure, metric.Unit}, []any{scaling.Measure, scaling.Unit})
		assert.Equal(t, Point{4, 32, 2.5, 0.625}, scaling.Runs[1].Point)
		assert.Equal(t, measure == ElapsedTime, scaling.Warnings == nil, scaling.Warnings)
	}
}

func TestScalingRepeatsEachWarningOnce(t *testing.T) {
	one, four := amdahl(t, 1, cpuClock), amdahl(t, 4, cpuClock)
	one.Report.Warnings, four.Report.Warnings = []string{"of the build"}, []string{"of a rank", "of the build"}
	assert.Equal(t, []string{"of the build", "size 4: of a rank"}, scaled(t, one, four).Warnings)
}

func TestScalingWarnsOfTimeThatNoRegionHas(t *testing.T) {
	sleepy := amdahl(t, 4, cpuClock)
	sleepy.Elapsed *= 2
	warnings := scaled(t, amdahl(t, 1, cpuClock), sleepy).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "size 4: the regions have only 50% of the elapsed time")
}

func TestWhatScalingRefuses(t *testing.T) {
	one, instant := amdahl(t, 1, cpuClock), amdahl(t, 2, cpuClock)
	instant.Elapsed, instant.Report.Threads = 0, nil
	for message, runs := range map[string][]Timed{
		"at least two sizes":                      nil,
		"has only the size 1":                     {one, one},
		"cpu-clock, and job n2 has measured TIME": {one, amdahl(t, 2, wallClock)},
		"job n2 ended too soon":                   {one, instant},
	} {
		_, err := Scale(runs)
		assert.ErrorContains(t, err, message)
	}
}

func TestTrends(t *testing.T) {
	for _, c := range []struct {
		base, time, ideal float64
		want              Trend
	}{
		{80, 10, 10, Scales},
		{80, 5, 10, Scales},
		{80, 13, 10, Scales},
		{80, 20, 10, Lags},
		{80, 70, 10, Serial},
		{80, 95, 10, Serial},
		{80, 105, 10, Grows},
		{0, 5, 0, Grows},
		{0, 1, 0, Minor},
		{1, 1, 0.125, Minor},
		{5, 0, 0.625, Scales},
		// From 4 ranks to 5.
		{50, 50, 40, Serial},
		{50, 41, 40, Scales},
	} {
		assert.Equal(t, c.want, trendOf(c.base, c.time, c.ideal, 2), c)
	}
}

func TestAFewSamplesAreNoTrend(t *testing.T) {
	short := func(metric Metric, total float64) *Report {
		return &Report{Metrics: []Metric{metric}, Threads: []ThreadReport{{Total: total}}}
	}
	assert.InDelta(t, 0.1, leastLoss(short(cpuClock, 1)), 1e-9)
	assert.InDelta(t, 2, leastLoss(short(cpuClock, 100)), 1e-9)
	assert.InDelta(t, 0.02, leastLoss(short(wallClock, 1)), 1e-9)
}

func TestElapsedTimeIsThatOfTheSlowestRank(t *testing.T) {
	folder := folderOf(t, "elapsed.0", "1.50\n", "elapsed.1", "2.25\n", "elapsed.2", "0.10\n")
	for ranks, want := range map[int]float64{1: 1.5, 3: 2.25, 4: 0} {
		elapsed, err := ReadElapsed(folder, ranks)
		require.NoError(t, err)
		assert.InDelta(t, want, elapsed, 0)
	}
	for _, text := range []string{"", "soon", "-1", "NaN", "Inf"} {
		_, err := ReadElapsed(folderOf(t, "elapsed.0", text), 1)
		assert.ErrorContains(t, err, "expected a number of seconds", text)
	}
}
