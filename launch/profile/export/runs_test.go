package export

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
)

// recorded holds what real tools wrote.
const recorded = "../../../testdata/profiles/"

// solver is a run of four ranks with whole call paths. Rank 2 has a second thread, and rank 3 is slow in sweep.
func solver(t *testing.T) *profile.Run {
	source := filepath.Join(t.TempDir(), "my solver.c")
	text := ""
	for line := 1; line <= 60; line++ {
		text += fmt.Sprintf("int line%d; /* <b> */\n", line)
	}
	require.NoError(t, os.WriteFile(source, []byte(text), 0o600))
	run := &profile.Run{
		Tool:    "perf",
		Metrics: []profile.Metric{{Name: "TIME", Unit: profile.Seconds}, {Name: "misses", Unit: profile.Count}},
		Regions: []profile.Region{
			{Name: "main", File: source, Line: 50},
			{Name: "sweep", File: source, Line: 20},
			{Name: "exchange", File: source, Line: 30},
			{Name: "MPI_Wait"},
			{Name: "pack", File: source, Line: 1},
		},
		Paths: []profile.Path{
			{Parent: profile.NoParent}, {Region: 1}, {Region: 2},
			{Parent: 2, Region: 3}, {Parent: 2, Region: 4}, {Parent: 1, Region: 4},
		},
	}
	for _, at := range [][2]int{{0, 0}, {1, 0}, {2, 0}, {2, 1}, {3, 0}} {
		sweep := 2.0
		if at[0] == 3 {
			sweep = 8
		}
		exclusive := [][]float64{{0.125, 1}, {sweep, 20}, {0.25, 300}, {1, 0}, {0.5, 4000}, {0.000001, 50000}}
		addThread(run, at[0], at[1], exclusive)
	}
	return run
}

// largeRun is a run in which main calls all the other regions, and rank 1234 is slow in region 7.
func largeRun(ranks, regions int) *profile.Run {
	run := &profile.Run{Tool: "tau", Metrics: []profile.Metric{{Name: "TIME", Unit: profile.Seconds}}}
	for i := range regions {
		run.Regions = append(run.Regions, profile.Region{Name: fmt.Sprintf("region_%d", i)})
		run.Paths = append(run.Paths, profile.Path{Parent: min(int32(i)-1, 0), Region: int32(i)})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for rank := range ranks {
		values := make([][]float64, regions)
		for i := range values {
			wave := math.Sin(float64(rank*(i%5)) / 300)
			values[i] = []float64{math.Round(1e6*(10+2*wave+random.Float64())/float64(i+1)) / 1e6}
		}
		if rank == 1234 {
			values[7][0] = 20
		}
		addThread(run, rank, 0, values)
	}
	return run
}

// addThread adds a thread from the exclusive values of each of the run's paths, which must not recurse.
func addThread(run *profile.Run, rank, number int, exclusive [][]float64) {
	thread := profile.Thread{Rank: rank, Thread: number}
	width := 2 + 2*len(run.Metrics)
	blank := func(table *profile.Table, rows int) {
		for i := range rows {
			table.IDs = append(table.IDs, int32(i))
		}
		table.Values = make([]float64, rows*width)
	}
	blank(&thread.Regions, len(run.Regions))
	blank(&thread.Paths, len(run.Paths))
	for i, values := range exclusive {
		thread.Paths.Row(i).AddCalls(float64(i+1), 0)
		for metric, value := range values {
			thread.Paths.Row(i).Add(metric, value, 0)
			for at := int32(i); at != profile.NoParent; at = run.Paths[at].Parent {
				thread.Paths.Row(int(at)).Add(metric, 0, value)
			}
		}
	}
	for i, path := range run.Paths {
		sums := thread.Regions.Row(int(path.Region))
		for j, value := range thread.Paths.Row(i) {
			sums[j] += value
		}
		if path.Parent == profile.NoParent {
			continue
		}
		if len(run.Threads) == 0 {
			run.Edges = append(run.Edges, profile.Edge{Caller: run.Paths[path.Parent].Region, Callee: path.Region})
		}
		thread.Edges.Append(int32(len(thread.Edges.IDs)), thread.Paths.Row(i))
	}
	run.Threads = append(run.Threads, thread)
}

// withoutPaths leaves a run only its callers and callees, as gprof and callgrind give them.
func withoutPaths(run *profile.Run) *profile.Run {
	run.Paths = nil
	for i := range run.Threads {
		run.Threads[i].Paths = profile.Table{}
	}
	return run
}

func withoutEdges(run *profile.Run) *profile.Run {
	run.Edges = nil
	for i := range run.Threads {
		run.Threads[i].Edges = profile.Table{}
	}
	return withoutPaths(run)
}

func exported(t *testing.T, run *profile.Run, format Format, options Options) (output string, warnings []string) {
	t.Helper()
	output = filepath.Join(t.TempDir(), "profile."+string(format))
	warnings, err := Write(t.Context(), run, format, output, options)
	require.NoError(t, err)
	return output, warnings
}

func reportOf(t *testing.T, run *profile.Run, query profile.Query) *profile.Report {
	t.Helper()
	report, err := run.Report(query)
	require.NoError(t, err)
	return report
}

// need returns the path of a program.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		missing(t, program+" is not installed")
	}
	return path
}

// missing skips a test whose real tool is absent. Where SLIPWAY_TEST_ALL is set, it fails it.
func missing(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("SLIPWAY_TEST_ALL") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
