package export

import (
	"fmt"
	"maps"
	"slices"
	"strings"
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

// numbers lists what a report says of a run, by the names that its regions have in TAU's files.
func numbers(run *profile.Run, report *profile.Report) map[string]float64 {
	all, names := map[string]float64{"total": report.Total}, tauRegionNames(run)
	for _, r := range report.Regions {
		key := names[r.ID]
		all["line of "+key] += float64(r.Line)
		all["calls of "+key] += r.Calls
		all["exclusive of "+key] += r.Exclusive
		all["inclusive of "+key] += r.Inclusive
		all["maximum of "+key] += r.Maximum
	}
	for _, edge := range report.Edges {
		all["calls of "+names[edge.CallerID]+" to "+names[edge.CalleeID]] += edge.Calls
		all["inclusive of "+names[edge.CallerID]+" to "+names[edge.CalleeID]] += edge.Inclusive
	}
	for _, thread := range report.Threads {
		all[fmt.Sprint("thread ", thread.Rank, thread.Thread)] = thread.Total
	}
	return all
}

func requireRoundTrip(t *testing.T, run *profile.Run) *profile.Run {
	t.Helper()
	folder, warnings := exported(t, run, TAU, Options{Title: "a <b> &\nc"})
	callsAreMadeUp := strings.Contains(strings.Join(warnings, "\n"), "counted no calls")
	back := read(t, folder)
	require.Len(t, back.Metrics, len(run.Metrics))
	for i, name := range tauMetricNames(run) {
		want := reportOf(t, run, profile.Query{Metric: run.Metrics[i].Name})
		got := reportOf(t, back, profile.Query{Metric: name})
		require.Equal(t, want.Unit, got.Unit)
		have := numbers(back, got)
		for key, value := range numbers(run, want) {
			if strings.HasPrefix(key, "calls") && callsAreMadeUp {
				require.GreaterOrEqual(t, have[key], value, key)
				require.LessOrEqual(t, have[key], value+float64(len(run.Threads)*max(1, len(run.Paths))), key)
				continue
			}
			require.InDelta(t, value, have[key], 1e-8, "%s in %s", key, name)
		}
	}
	require.Equal(t, len(run.Paths) > 0, len(back.Paths) > 0)
	return back
}

func TestTAUReadsBack(t *testing.T) {
	runs := map[string]*profile.Run{
		"paths": solver(t),
		"edges": withoutPaths(solver(t)),
		"flat":  withoutEdges(solver(t)),
	}
	for name, run := range runs {
		t.Run(name, func(t *testing.T) {
			back := requireRoundTrip(t, run)
			require.Len(t, back.Regions, len(run.Regions))
			require.Len(t, back.Edges, len(run.Edges))
			require.Len(t, back.Paths, len(run.Paths))
		})
	}
}

func TestRealProfilesReadBack(t *testing.T) {
	names := []string{
		"tau/runs/callpath", "tau/runs/multi-metric", "tau/runs/odd-names", "tau/runs/tau-exec-ebs",
		"gprof", "callgrind", "perf",
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { requireRoundTrip(t, read(t, recorded+name)) })
	}
}

func TestTAUKeepsStacksThatLostTheirTop(t *testing.T) {
	run := solver(t)
	run.Threads, run.Edges = nil, nil
	run.Paths = append(run.Paths, profile.Path{Parent: profile.NoParent, Region: 2}, profile.Path{Parent: 6, Region: 3})
	addThread(run, 0, 0, [][]float64{{1, 1}, {2, 1}, {3, 1}, {4, 1}, {5, 1}, {6, 1}, {7, 1}, {8, 1}})
	back := requireRoundTrip(t, run)
	require.Len(t, back.Paths, len(run.Paths)+1)
	require.Equal(t, 36.0, numbers(back, reportOf(t, back, profile.Query{}))["inclusive of [all stacks]"])
}

func TestTAUHasNoRowWithoutCalls(t *testing.T) {
	folder, warnings := exported(t, read(t, recorded+"perf"), TAU, Options{})
	require.Contains(t, strings.Join(warnings, "\n"), "perf counted no calls")
	for _, region := range reportOf(t, read(t, folder), profile.Query{}).Regions {
		require.Positive(t, region.Calls, region.Name)
	}
}

func TestTAUFolders(t *testing.T) {
	run := solver(t)
	run.Metrics = []profile.Metric{
		{Name: "cpu-clock", Unit: profile.Seconds, Aliases: []string{"CPU time"}},
		{Name: "../cpu/l1:u", Unit: profile.Count},
	}
	run.Warnings = []string{"rank 4 is missing"}
	folder, _ := exported(t, run, TAU, Options{Query: profile.Query{Rank: new(0)}})
	files := contents(t, folder)
	require.Equal(t, []string{
		".",
		"MULTI__CPU_TIME", "MULTI__CPU_TIME/profile.0.0.0",
		"MULTI_____cpu_l1_u", "MULTI_____cpu_l1_u/profile.0.0.0",
	}, slices.Sorted(maps.Keys(files)))
	require.Contains(t, files["MULTI__CPU_TIME/profile.0.0.0"],
		"\n\"MPI_Wait\" 4 0 1000000 1000000 0 GROUP=\"TAU_DEFAULT\" \n")
	require.Contains(t, files["MULTI__CPU_TIME/profile.0.0.0"], "rank 4 is missing")

	folder, _ = exported(t, largeRun(2, 3), TAU, Options{})
	require.Equal(t, []string{".", "profile.0.0.0", "profile.1.0.0"}, slices.Sorted(maps.Keys(contents(t, folder))))
}

func TestTAUKeepsOddNamesApart(t *testing.T) {
	run := solver(t)
	run.Regions = []profile.Region{
		{Name: "two\nlines", Group: `a"b`}, {Name: `say "hi" 1 2`}, {Name: "a => b"},
		{Name: "init", Group: "/lib/a.so"}, {Name: "init", Group: "/lib/b.so"},
	}
	folder, _ := exported(t, run, TAU, Options{})
	var labels []string
	for _, region := range read(t, folder).Regions {
		labels = append(labels, region.Label)
	}
	require.Equal(t, []string{"two lines", `say "hi" 1 2`, "a -> b", "init [a.so]", "init [b.so]"}, labels)
}
