package profile

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImbalanceOfARecordedRun(t *testing.T) {
	run := read(t, Source{Folder: recorded + "perf-split"})
	got := report(t, run, Query{})
	solve := region(t, got, "solve")
	assert.Zero(t, solve.Imbalance, "it has no time of its own")
	assert.InDelta(t, 0.5, solve.InclusiveImbalance, 0.05)

	require.Len(t, got.Imbalances, 2)
	found := got.Imbalances[0]
	assert.Equal(t, []string{"solve", "1"}, []string{found.Region, found.SlowRanks.String()})
	assert.Equal(t, "save", got.Imbalances[1].Region)
	assert.InDelta(t, 3, found.Slow/found.Others, 0.2)
	wait := markedLines(t, run, Query{}, "/tmp/work/split.c", "split.c")("wait")
	require.NotNil(t, found.Wait)
	assert.Equal(t, Wait{"MPI_Barrier", "/tmp/work/split.c", wait.Line, found.Wait.Extra}, *found.Wait)
	assert.Empty(t, report(t, run, Query{Rank: new(0)}).Imbalances)
}

// phases makes a run of main, which calls first and second, and after each exchange, which calls MPI.
// A rank's values, in samples of 10 ms, are those of first, the wait after it, second, the wait after it,
// and OpenMP's idle threads.
func phases(t *testing.T, ranks ...[5]int) (summaries []string) {
	var files []string
	for rank, samples := range ranks {
		records := []string{
			"function|1|/w/a|/w/a.c|1|main", "function|2|/w/a|/w/a.c|10|first", "function|3|/w/a|/w/a.c|20|second",
			"function|4|/w/a|/w/a.c|30|exchange", "address|5|4|/w/a.c|31", "address|6|4|/w/a.c|32",
			"function|7|/lib/libmpi.so||0|PMPI_Waitall", "function|8|/lib/libmpi.so||0|PMPI_Allreduce",
			"function|9|/lib/libgomp.so.1||0|[unknown]", "stack|1|cpu-clock|10000000|1",
		}
		for i, stack := range []string{"2 1", "7 5 1", "3 1", "8 6 1", "9"} {
			records = append(records, fmt.Sprintf("stack|1|cpu-clock|%d0000000|%s", samples[i], stack))
		}
		files = append(files, fmt.Sprintf("perf.%d.txt", rank), perfFile(records...))
	}
	for _, found := range reportOf(t, folderOf(t, files...)).Imbalances {
		summaries = append(summaries, found.Summary)
	}
	return summaries
}

func TestImbalanceNamesTheWorkAndNotTheWait(t *testing.T) {
	assert.Empty(t, phases(t, [5]int{10000, 900, 5000}, [5]int{10300, 600, 5000}), "too little to matter")
	assert.Empty(t, phases(t, [5]int{2, 6, 5}, [5]int{8, 0, 5}), "too few samples to tell")
	fast, slow := [5]int{200, 600, 500, 100, 1800}, [5]int{800, 0, 500, 100}
	assert.Equal(t,
		[]string{"first takes 4.0 times as much on ranks 1-2 as on the others, which wait in MPI_Waitall at a.c:31"},
		phases(t, fast, slow, slow, fast))
	assert.Equal(t, []string{
		"first takes 4.0 times as much on rank 0 as on the others, which wait in MPI_Waitall at a.c:31",
		"second runs on rank 1, and hardly or never on the others, which wait in MPI_Allreduce at a.c:32",
	}, phases(t, [5]int{800, 0, 0, 500}, [5]int{200, 600, 500, 0}), "the totals of the ranks are equal")
	assert.Equal(t, []string{"first takes 2.0 times as much on rank 0 as on the others"},
		phases(t, [5]int{800}, [5]int{400}))
}

func TestImbalanceWithoutPaths(t *testing.T) {
	// main calls solve, and then exchange, which calls MPI.
	const rank = `events: Ir
fl=a.c
fn=main
cfn=solve
calls=1 10
1 %[1]d
cfn=exchange
calls=1 20
2 %[2]d
fn=solve
10 %[1]d
fn=exchange
cfn=PMPI_Barrier
calls=1 0
20 %[2]d
fn=PMPI_Barrier
0 %[2]d
`
	named := func(mpiOfFast, mpiOfSlow int) (regions []string) {
		folder := folderOf(t,
			"callgrind.out.0", fmt.Sprintf(rank, 1000, mpiOfFast), "callgrind.out.1", fmt.Sprintf(rank, 3000, mpiOfSlow))
		for _, found := range reportOf(t, folder).Imbalances {
			regions = append(regions, found.Region)
		}
		return regions
	}
	assert.Equal(t, []string{"solve"}, named(2500, 500), "exchange only waits")
	assert.Equal(t, []string{"solve"}, named(500, 510), "a rank that sleeps in MPI runs few instructions there")
}
