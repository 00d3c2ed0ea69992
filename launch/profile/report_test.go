package profile

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

func counted(name string, value int) string {
	return fmt.Sprintf(`"%s" 1 0 %d %d 0 GROUP="G"`, name, value, value)
}

func unevenRun(t *testing.T) *Run {
	return read(t, Source{Folder: folderOf(t,
		"profile.0.0.0", tauFile("N", counted("all", 1), counted("even", 5)),
		"profile.0.0.1", tauFile("N", counted("all", 1)),
		"profile.1.0.0", tauFile("N", counted("even", 5), counted("all", 4)),
		"profile.2.0.0", tauFile("N", counted("all", 12), counted("even", 5), counted("one", 3)))})
}

func TestSpreadAcrossRanks(t *testing.T) {
	got := report(t, unevenRun(t), Query{})
	assert.Equal(t, []RegionReport{
		{
			ID: 0, Name: "all", Group: "G", Calls: 4, Exclusive: 18, Inclusive: 18,
			Minimum: 2, Mean: 6, Maximum: 12, Imbalance: 1, InclusiveImbalance: 1,
		},
		{ID: 1, Name: "even", Group: "G", Calls: 3, Exclusive: 15, Inclusive: 15, Minimum: 5, Mean: 5, Maximum: 5},
		{
			ID: 2, Name: "one", Group: "G", Calls: 1, Exclusive: 3, Inclusive: 3,
			Mean: 1, Maximum: 3, Imbalance: 2, InclusiveImbalance: 2,
		},
	}, got.Regions)
	assert.Equal(t, []ThreadReport{{0, 0, 6}, {0, 1, 1}, {1, 0, 9}, {2, 0, 20}}, got.Threads)
}

func TestQueries(t *testing.T) {
	run := unevenRun(t)
	for want, query := range map[float64]Query{
		36: {Metric: "n"}, 7: {Rank: new(0)}, 35: {Thread: new(0)}, 1: {Rank: new(0), Thread: new(1)}, 8: {Metric: "CALLS"},
	} {
		assert.Equal(t, want, report(t, run, query).Total)
	}
	for want, query := range map[string]Query{
		"rank: the profile has no rank 3; it has 0-2":                                {Rank: new(3)},
		"thread: the profile has no thread 1; it has 0":                              {Rank: new(1), Thread: new(1)},
		`metric: "wall time" was not measured in this run; the choices are N, calls`: {Metric: "wall time"},
	} {
		_, err := run.Report(query)
		assert.EqualError(t, err, want)
		assert.Len(t, fault.ProblemsOf(err), 1)
	}
}

func TestWhatIsUnknownIsLeftOut(t *testing.T) {
	text, err := json.Marshal(reportOf(t, recorded+"perf"))
	require.NoError(t, err)
	assert.NotContains(t, string(text), `"calls"`)
	assert.NotContains(t, string(text), "null")
}

func TestTypesHaveSchemas(t *testing.T) {
	_, err := jsonschema.For[struct {
		Query      Query
		Report     Report
		Comparison Comparison
	}](nil)
	assert.NoError(t, err)
}

func TestCompare(t *testing.T) {
	before := &Report{Tool: "tau", Metric: "TIME", Unit: Seconds, Ranks: 4, Regions: []RegionReport{
		{Name: "init", File: "/old/a.c", Line: 3, Exclusive: 1},
		{Name: "init", File: "/old/b.c", Line: 3, Exclusive: 10},
		{Name: "f", Label: "f(int) [{/old/a.c} {10,0}]", File: "/old/a.c", Line: 10, Exclusive: 4},
		{Name: "f", Label: "f(long) [{/old/a.c} {20,0}]", File: "/old/a.c", Line: 20, Exclusive: 6},
		{Name: "gone", Exclusive: 3},
	}}
	before.Warnings = []string{"partial"}
	after := &Report{Tool: "gprof", Metric: "time", Unit: Seconds, Ranks: 2, Regions: []RegionReport{
		{Name: "init", File: `C:\new\b.c`, Line: 1, Exclusive: 2},
		{Name: "init", File: `C:\new\a.c`, Line: 9, Exclusive: 1},
		{Name: "f", Label: "f(long)", File: `C:\new\a.c`, Line: 11, Exclusive: 12},
		{Name: "f", Label: "f(int)", File: `C:\new\a.c`, Line: 25, Exclusive: 3},
		{Name: "fresh", Exclusive: 5},
	}}
	got, err := Compare(before, after)
	require.NoError(t, err)
	var changes []string
	for _, change := range got.Regions {
		changes = append(changes, fmt.Sprint(change.Name, " ", change.Status, " ", change.Change, change.Ratio))
	}
	assert.Equal(t, []string{
		"init faster -8 0.2", "f slower 6 2", "fresh appeared 5 0",
		"gone vanished -3 0", "f faster -1 0.75", "init same 0 1",
	}, changes)
	for _, want := range []string{"with tau and the second with gprof", "from 4 to 2", "first run: partial"} {
		assert.Contains(t, fmt.Sprint(got.Warnings), want)
	}

	after.Unit = Count
	_, err = Compare(before, after)
	assert.ErrorContains(t, err, "cannot compare TIME (seconds) with time (count)")
}
