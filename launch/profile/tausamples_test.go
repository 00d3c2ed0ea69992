package profile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The recording is of src/waits.c, with units of five seconds, under tau_exec -ebs -io with unwinding.
func TestTAUGivesTheSplitAndTheLinesOfItsSamples(t *testing.T) {
	run := read(t, Source{Folder: recorded + "tau/unwound"})
	got := report(t, run, Query{})
	require.Len(t, got.RankSplits, 2)
	assertShares(t, 0.75, 0, 0.25, got.RankSplits[0].Split)
	assertShares(t, 0.25, 0.5, 0.25, got.RankSplits[1].Split)
	require.NotEmpty(t, got.Imbalances)
	assert.Contains(t, got.Imbalances[0].Summary, "wait in MPI_Recv at waits.c:42")

	// These are the milliseconds that pprof -a prints for the rank's [SAMPLE] and [UNWIND] rows.
	lines := linesIn(t, run, Query{Rank: new(1)}, "/home/ada/waits.c")
	for number, want := range map[int][]float64{
		21: {4992, 4992, 0},
		38: {0, 4992, 0},
		42: {7821, 7821, 7821},
		28: {5007, 5007, 0},
		43: {0, 5007, 0},
	} {
		line := lines[number]
		assert.InDeltaSlice(t, want, []float64{1000 * line.Exclusive, 1000 * line.Inclusive, 1000 * line.MPI}, 1, number)
	}
}

func tauRunOf(t *testing.T, rows ...string) *Run {
	text := fmt.Sprintf("%d templated_functions\n# Name Calls Subrs Excl Incl ProfileCalls\n%s\n0 aggregates\n",
		len(rows), strings.Join(rows, "\n"))
	return read(t, Source{Folder: folderOf(t, "profile.0.0.0", text)})
}

func TestTAUCountsTheIOWithinMPICallsAsMPI(t *testing.T) {
	run := tauRunOf(t,
		`"main" 1 3 1e6 32e6 0 GROUP="TAU_DEFAULT"`,
		`"MPI_Barrier()  " 1 1 1e6 7e6 0 GROUP="MPI"`,
		`"MPI Collective Sync  " 1 1 2e6 6e6 0 GROUP="MPI"`,
		`"read()  " 2 0 12e6 12e6 0 GROUP="TAU_READ|TAU_IO"`,
		`"MPI_File_write()  " 1 0 16e6 16e6 0 GROUP="MPI"`,
	)
	assert.Equal(t, &Split{Computing: 1, MPI: 7, IO: 24}, report(t, run, Query{}).Split)
	assert.Nil(t, report(t, tauRunOf(t, `"main" 1 0 1 1 0 GROUP="TAU_DEFAULT"`), Query{}).Split)
}

func TestTAUTakesNoLinesFromWithinMPI(t *testing.T) {
	const sample = `"%[1]s => [CONTEXT] %[1]s => %s" 1 0 %[3]de6 %[3]de6 0 GROUP="TAU_SAMPLE|TAU_CALLPATH"`
	const progress = "[SAMPLE] progress [{/build/mpi/progress.c} {9}]"
	run := tauRunOf(t,
		`"main" 1 1 1e6 4e6 0 GROUP="TAU_DEFAULT"`,
		`"MPI_Barrier()  " 1 1 0 3e6 0 GROUP="MPI"`,
		`"MPI Collective Sync  " 1 0 3e6 3e6 0 GROUP="MPI"`,
		fmt.Sprintf(sample, "main", "[SAMPLE] main [{/a.c} {3}]", 1),
		fmt.Sprintf(sample, "MPI Collective Sync", progress, 1),
		fmt.Sprintf(sample, "MPI Collective Sync",
			"[UNWIND] main [{/a.c} {4}] => [UNWIND] x.c.2 [@] MPI_Barrier [{/build/tau/TauMpi.c} {7}] => "+progress, 2),
	)
	assert.Equal(t, map[int]LineReport{3: {3, 1, 1, 0}, 4: {4, 2, 2, 2}}, linesIn(t, run, Query{}, "/a.c"))
	assert.Empty(t, linesIn(t, run, Query{}, "/build/mpi/progress.c"))
	require.Len(t, run.CallSites, 1)
	assert.Equal(t, "MPI_Barrier", run.Regions[run.CallSites[0].Call].Name)
	assert.Contains(t, warnings(report(t, run, Query{})), "25% of the samples are in no source line")
}
