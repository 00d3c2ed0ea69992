package export

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
)

func read(t *testing.T, folder string) *profile.Run {
	t.Helper()
	run, err := profile.Read(t.Context(), profile.Source{Folder: folder})
	require.NoError(t, err)
	return run
}

// numbers lists what a report says, by a key that survives an export.
func numbers(report *profile.Report) map[string]float64 {
	all := map[string]float64{"total": report.Total}
	for _, r := range report.Regions {
		key := fmt.Sprintf("%s %s:%d %v", r.Name, r.File, r.Line, r.Overlaps)
		all["calls of "+key] += r.Calls
		all["exclusive of "+key] += r.Exclusive
		all["inclusive of "+key] += r.Inclusive
		all["maximum of "+key] += r.Maximum
	}
	for _, edge := range report.Edges {
		all["calls of "+edge.Caller+" to "+edge.Callee] += edge.Calls
		all["inclusive of "+edge.Caller+" to "+edge.Callee] += edge.Inclusive
	}
	for _, thread := range report.Threads {
		all[fmt.Sprint("thread ", thread.Rank, thread.Thread)] = thread.Total
	}
	return all
}

func requireRoundTrip(t *testing.T, run *profile.Run) *profile.Run {
	t.Helper()
	folder, _ := exported(t, run, TAU, Options{Title: "a <b> &\nc"})
	back := read(t, folder)
	require.Len(t, back.Metrics, len(run.Metrics))
	for i, name := range tauMetricNames(run) {
		want, got := reportOf(t, run, profile.Query{Metric: run.Metrics[i].Name}), reportOf(t, back, profile.Query{Metric: name})
		require.Equal(t, want.Unit, got.Unit)
		have := numbers(got)
		for key, value := range numbers(want) {
			require.InDelta(t, value, have[key], 1e-8, "%s in %s", key, name)
		}
	}
	require.Equal(t, len(run.Paths) > 0, len(back.Paths) > 0)
	return back
}

func TestTAUReadsBack(t *testing.T) {
	for name, run := range map[string]*profile.Run{"paths": solver(t), "edges": withoutPaths(solver(t)), "flat": withoutEdges(solver(t))} {
		t.Run(name, func(t *testing.T) {
			back := requireRoundTrip(t, run)
			require.Len(t, back.Regions, len(run.Regions))
			require.Len(t, back.Edges, len(run.Edges))
			require.Len(t, back.Paths, len(run.Paths))
		})
	}
}

func TestTAUKeepsStacksThatLostTheirTop(t *testing.T) {
	run := solver(t)
	run.Threads, run.Edges = nil, nil
	run.Paths = append(run.Paths, profile.Path{Parent: profile.NoParent, Region: 2}, profile.Path{Parent: 6, Region: 3})
	addThread(run, 0, 0, [][]float64{{1, 1}, {2, 1}, {3, 1}, {4, 1}, {5, 1}, {6, 1}, {7, 1}, {8, 1}})
	back := requireRoundTrip(t, run)
	require.Len(t, back.Paths, len(run.Paths)+1)
	require.Equal(t, 36.0, numbers(reportOf(t, back, profile.Query{}))["inclusive of [all stacks] :0 false"])
}

func TestTAUFolders(t *testing.T) {
	run := solver(t)
	run.Metrics = []profile.Metric{{Name: "cpu-clock", Unit: profile.Seconds, Aliases: []string{"CPU time"}}, {Name: "../cpu/l1:u", Unit: profile.Count}}
	run.Warnings = []string{"rank 4 is missing"}
	folder, _ := exported(t, run, TAU, Options{Query: profile.Query{Rank: new(0)}})
	files := contents(t, folder)
	require.Equal(t, []string{".", "MULTI__CPU_TIME", "MULTI__CPU_TIME/profile.0.0.0", "MULTI_____cpu_l1_u", "MULTI_____cpu_l1_u/profile.0.0.0"},
		slices.Sorted(maps.Keys(files)))
	require.Contains(t, files["MULTI__CPU_TIME/profile.0.0.0"], "\n\"MPI_Wait\" 4 0 1000000 1000000 0 GROUP=\"TAU_DEFAULT\" \n")
	require.Contains(t, files["MULTI__CPU_TIME/profile.0.0.0"], "rank 4 is missing")

	folder, _ = exported(t, crowd(2, 3), TAU, Options{})
	require.Equal(t, []string{".", "profile.0.0.0", "profile.1.0.0"}, slices.Sorted(maps.Keys(contents(t, folder))))
}

func TestTAUKeepsOddNamesApart(t *testing.T) {
	run := solver(t)
	run.Regions = []profile.Region{
		{Name: "two\nlines", Group: `a"b`}, {Name: `say "hi" 1 2`}, {Name: "a => b"}, {Name: "init", Group: "/lib/a.so"}, {Name: "init", Group: "/lib/b.so"},
	}
	folder, _ := exported(t, run, TAU, Options{})
	var labels []string
	for _, region := range read(t, folder).Regions {
		labels = append(labels, region.Label)
	}
	require.Equal(t, []string{"two lines", `say "hi" 1 2`, "a -> b", "init [a.so]", "init [b.so]"}, labels)
}
