package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertShares(t *testing.T, computing, mpi, io float64, got Split) {
	t.Helper()
	total := got.Computing + got.MPI + got.IO
	assert.InDeltaSlice(t, []float64{computing, mpi, io},
		[]float64{got.Computing / total, got.MPI / total, got.IO / total}, 0.05)
}

func TestSplitOfRecordedRuns(t *testing.T) {
	got := reportOf(t, recorded+"perf-split")
	require.Len(t, got.RankSplits, 2)
	assertShares(t, 0.2, 0.8, 0, got.RankSplits[0].Split)
	assertShares(t, 0.6, 0.2, 0.2, got.RankSplits[1].Split)
	assertShares(t, 0.4, 0.5, 0.1, *got.Split)
	assert.InEpsilon(t, got.Total, got.Split.Computing+got.Split.MPI+got.Split.IO, 1e-9)

	assertShares(t, 0.5, 0.25, 0.25, *reportOf(t, recorded+"perf-fortran").Split)
}

func TestSplitIsAbsentWhereTheToolCannotTell(t *testing.T) {
	assert.Nil(t, reportOf(t, recorded+"gprof").Split)
	assert.Nil(t, reportOf(t, recorded+"text/perf-script-flat.txt").Split)
	withoutCallers := folderOf(t, "perf.0.txt", perfFile(
		"function|1|/w/a||0|main", "function|2|/lib/libc.so.6||0|sched_yield", "function|3|[unknown]||0|[unknown]",
		"stack|1|cpu-clock|80|1", "stack|1|cpu-clock|1|2 1", "stack|1|cpu-clock|19|2 3"))
	assert.Nil(t, reportOf(t, withoutCallers).Split)
}

func TestWhatCountsAsMPIAndAsIO(t *testing.T) {
	functions := []string{
		"function|1|/w/a||0|main", "function|2|/lib/libc.so.6||0|write", "function|3|/lib/libmpi.so.40||0|PMPI_Send",
		"function|4|/lib/libmpi_mpifh.so.40||0|ompi_send_f", "function|5|/lib/libmpi.so.40||0|PMPI_File_write_all",
		"function|6|/w/a||0|mpi_setup_", "function|7|/w/a||0|write", "function|8|/lib/libuct.so.0||0|[unknown]",
		"function|9|/lib/libhdf5_openmpi.so.103||0|H5Dwrite",
	}
	for stack, want := range map[string]struct {
		split  Split
		region string
	}{
		"2 1":     {Split{IO: 1}, "write"},
		"2 8 3 1": {Split{MPI: 1}, "MPI_Send"},
		"8 3 4 1": {Split{MPI: 1}, "MPI_Send"},
		"2 3 5 1": {Split{IO: 1}, "MPI_File_write_all"},
		"8 3 9 1": {Split{IO: 1}, "MPI_Send"},
		"2 8":     {Split{MPI: 1}, "[MPI, call unknown]"},
		"6 1":     {Split{Computing: 1}, "mpi_setup_"},
		"7 1":     {Split{Computing: 1}, "write"},
	} {
		got := reportOf(t, folderOf(t, "perf.0.txt", perfFile(append(functions, "stack|1|cpu-clock|1000000000|"+stack)...)))
		assert.Equal(t, &want.split, got.Split, stack)
		assert.Equal(t, want.region, got.Regions[0].Name, stack)
	}
}

func TestProgressThreadsAndUnseenTimeAreBesideTheTotal(t *testing.T) {
	run := read(t, Source{Folder: folderOf(t, "perf.0.txt", perfFile("elapsed|5.00",
		"function|1|/w/a||0|main", "function|2|/lib/libc.so.6||0|start_thread",
		"function|3|/lib/libmpich.so.12||0|[unknown]",
		"stack|1|cpu-clock|2000000000|1", "stack|2|cpu-clock|5000000000|3 3 2", "stack|3|cpu-clock|1000000000|1 2"))})
	got := report(t, run, Query{})
	assert.Equal(t, &Split{Computing: 3, Unseen: 3}, got.Split)
	assert.EqualValues(t, 5, region(t, got, "[MPI's own threads]").Exclusive)
	assert.Equal(t, &Split{Computing: 2}, report(t, run, Query{Thread: new(0)}).Split)
	assertPathsAddUp(t, run)
}

func TestAHiddenKernelIsAWarningIfMuchTimeIsUnseen(t *testing.T) {
	warningsOf := func(event, elapsed string) string {
		text := perfFile("elapsed|"+elapsed, "function|1|/w/a||0|main", "stack|1|cpu-clock|10000000000|1 1")
		return warnings(reportOf(t, folderOf(t, "perf.0.txt", strings.ReplaceAll(text, "cpu-clock", event))))
	}
	assert.Contains(t, warningsOf("cpu-clock:uH", "15"), "so I/O may be far more than is shown")
	assert.Empty(t, warningsOf("cpu-clock:uH", "10.6"))
	assert.Empty(t, warningsOf("cpu-clock", "15"))
}
