package profile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func linesIn(t testing.TB, run *Run, query Query, file string) map[int]LineReport {
	t.Helper()
	view, err := run.Select(query)
	require.NoError(t, err)
	found := map[int]LineReport{}
	for _, line := range run.AllLines(view) {
		if line.File == file {
			found[line.Line] = line.LineReport
		}
	}
	return found
}

// The recording is of src/split.py, with units of six seconds.
func TestPySpyRecording(t *testing.T) {
	run := read(t, Source{Folder: recorded + "py-spy"})
	assertPathsAddUp(t, run)
	got := report(t, run, Query{})
	assert.Empty(t, got.Warnings)
	require.Len(t, got.RankSplits, 2)
	assertShares(t, 0.75, 0, 0.25, got.RankSplits[0].Split)
	assertShares(t, 0.25, 0.5, 0.25, got.RankSplits[1].Split)

	const source = "/home/ada/split/split.py"
	assert.Equal(t, source, region(t, got, "compute").File)
	assert.InDelta(t, 12, edge(t, got, "main", "mpi4py.allreduce").Inclusive, 1)
	require.NotEmpty(t, got.Imbalances)
	assert.Contains(t, got.Imbalances[0].Summary, "wait in mpi4py.allreduce at split.py:25")

	lines := linesIn(t, run, Query{Rank: new(1)}, source)
	assert.InDelta(t, 6, lines[11].Exclusive, 1)
	assert.InDelta(t, 12, lines[25].MPI, 1)
	assert.InDelta(t, 12, lines[29].MPI, 1)
	assert.Zero(t, lines[29].Exclusive)
	assert.Positive(t, lines[6].Exclusive, "an import is charged to the user's line")
	for _, line := range run.SourceLines {
		assert.Equal(t, source, line.File)
	}
}

func pySpyRun(t *testing.T, rate, stacks string) *Run {
	text := "# slipway py-spy 1\n# slipway rate " + rate + "\n" + stacks + "# slipway end\n"
	return read(t, Source{Folder: folderOf(t, "py-spy.0.txt", text)})
}

func TestPySpyNumbersThreadsAndSubprocesses(t *testing.T) {
	const parent = "process 900:\"python -c a = 1;\n# slipway end\nb(\"x\") 3\";"
	run := pySpyRun(t, "10", ""+
		parent+`process 5:"python";thread (5): MainThread;child (/a (old)/b.py:3) 4`+"\n"+
		parent+`thread (7): Thread-1 (work);work (/a (old)/b.py:2) 2`+"\n"+
		parent+`thread (900);<module> (/a (old)/b.py:1) 1`+"\n"+
		parent+`thread (900);<module> (/a (old)/b.py:1) 9`+"\n")
	for thread, want := range []struct {
		name    string
		seconds float64
	}{{"<module>", 1}, {"work", 0.2}, {"child", 0.4}} {
		got := report(t, run, Query{Thread: &thread})
		require.Len(t, got.Regions, 1)
		assert.Equal(t, want.name, got.Regions[0].Name)
		assert.Equal(t, "/a (old)/b.py", got.Regions[0].File)
		assert.InDelta(t, want.seconds, got.Total, 1e-9)
		assert.Nil(t, got.Split, "there are no native frames to tell it by")
	}
}

func TestPySpyFindsMPICalls(t *testing.T) {
	const (
		top       = "thread (1);_run (/env/lib/python3.12/site-packages/mpi4py/run.py:9);main (/a/b:"
		extension = " (/env/lib/python3.12/site-packages/mpi4py/MPI.mpich.cpython-312.so);"
	)
	run := pySpyRun(t, "1 idle native", ""+
		top+"1);0x7f01"+extension+"PMPI_Recv (/env/lib/libmpi.so.12);read (/lib/libc.so.6) 1\n"+
		top+"2);bcast"+extension+"__setstate__ (/a/b:20) 2\n"+
		top+"3);Write_all"+extension+"PMPI_File_write_all (/env/lib/libmpi.so.12) 4\n"+
		top+"4);dot (/env/lib/python3.12/site-packages/numpy/core.py:7);dgemm_ (/src/blas/dgemm.f:30) 8\n")
	got := report(t, run, Query{})
	assert.Equal(t, "wall time", got.Metric)
	assert.Equal(t, &Split{Computing: 8, MPI: 3, IO: 4}, got.Split)
	assert.Equal(t, 1.0, region(t, got, "MPI_Recv").Exclusive)
	assert.Equal(t, 2.0, region(t, got, "mpi4py.bcast").Exclusive)
	assert.Equal(t, map[int]LineReport{1: {1, 1, 1, 1}, 2: {2, 2, 2, 2}, 3: {3, 4, 4, 0}, 4: {4, 8, 8, 0}},
		linesIn(t, run, Query{}, "/a/b"))
}
