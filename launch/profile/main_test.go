package profile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	recorded = "../../testdata/profiles/"
	tauRuns  = recorded + "tau/runs/"
)

func read(t testing.TB, source Source) *Run {
	t.Helper()
	run, err := Read(t.Context(), source)
	require.NoError(t, err)
	checkShape(t, run)
	return run
}

func report(t testing.TB, run *Run, query Query) *Report {
	t.Helper()
	result, err := run.Report(query)
	require.NoError(t, err)
	return result
}

func reportOf(t testing.TB, folder string) *Report {
	t.Helper()
	return report(t, read(t, Source{Folder: folder}), Query{})
}

// region finds a region by its label, or else by its name.
func region(t testing.TB, report *Report, name string) RegionReport {
	t.Helper()
	var found RegionReport
	for _, region := range report.Regions {
		if region.Label == name || region.Name == name && found.Name == "" {
			found = region
		}
	}
	require.NotEmpty(t, found.Name, "there is no region %s", name)
	return found
}

func edge(t testing.TB, report *Report, caller, callee string) EdgeReport {
	t.Helper()
	for _, edge := range report.Edges {
		if edge.Caller == caller && edge.Callee == callee {
			return edge
		}
	}
	require.Fail(t, "no such edge", "%s -> %s", caller, callee)
	return EdgeReport{}
}

func warnings(report *Report) string { return strings.Join(report.Warnings, "\n") }

func contents(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// folderOf makes a folder from pairs of a name and a text.
func folderOf(t testing.TB, files ...string) string {
	folder := t.TempDir()
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(folder, files[0])
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(files[1]), 0o600))
	}
	return folder
}

// checkShape tests what the model promises to exporters.
func checkShape(t testing.TB, run *Run) {
	t.Helper()
	require.NotEmpty(t, run.Metrics)
	for id, path := range run.Paths {
		require.True(t, int(path.Parent) < id && int(path.Region) < len(run.Regions))
	}
	for i, thread := range run.Threads {
		if i > 0 {
			previous := run.Threads[i-1]
			require.True(t, previous.Rank < thread.Rank || previous.Rank == thread.Rank && previous.Thread < thread.Thread)
		}
		for j, table := range []Table{thread.Regions, thread.Edges, thread.Paths} {
			require.Len(t, table.Values, len(table.IDs)*(2+2*len(run.Metrics)))
			seen := make([]bool, []int{len(run.Regions), len(run.Edges), len(run.Paths)}[j])
			for _, id := range table.IDs {
				require.False(t, seen[id])
				seen[id] = true
			}
		}
	}
}

func assertPathsAddUp(t testing.TB, run *Run) {
	t.Helper()
	require.NotEmpty(t, run.Paths)
	sum := 0.0
	for _, thread := range run.Threads {
		for i := range thread.Paths.IDs {
			sum += thread.Paths.Row(i).Exclusive(0)
		}
	}
	assert.InEpsilon(t, report(t, run, Query{}).Total, sum, 1e-9)
}
