package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// callgrindParts is as with --combine-dumps, --dump-instr, --collect-jumps and --collect-systime.
const callgrindParts = `# callgrind format
creator: callgrind-3.19.0
pid: 4242
part: 1
thread: 1
positions: instr line
event: sysTime : sysTime (elapsed ms)
events: Ir sysTime
ob=(1) /bin/a
fl=(1) a.c
fn=(1) main
0x1000 10 5 250
fi=(2) inline.h
+4 2 7
jfi=(3) b.c
jump=1 +8 *
* *
cfi=(3)
cfn=(2) f(int)
calls=2 0x2000 30
+4 * 20
fe=(1)
+4 12 1

fl=(3)
fn=(2)
0x2004 +19 20
totals: 33 250

part: 2
thread: 1
positions: instr line
events: Ir sysTime
ob=(1)
fl=(1)
fn=(1)
0x1010 13 100
totals: 100
`

func TestCallgrindParts(t *testing.T) {
	run := read(t, Source{Folder: folderOf(t, "callgrind.out.4242", callgrindParts)})
	got := report(t, run, Query{})
	assert.Equal(t, []ThreadReport{{0, 0, 133}}, got.Threads, "the suffix is a pid")
	assert.Empty(t, got.Warnings)
	main, f := region(t, got, "main"), region(t, got, "f")
	assert.Equal(t, []any{113.0, 133.0, "a.c", 10}, []any{main.Exclusive, main.Inclusive, main.File, main.Line})
	assert.Equal(t, []any{20.0, 2.0, "b.c", 30}, []any{f.Exclusive, f.Calls, f.File, f.Line})
	waited := report(t, run, Query{Metric: "systime"})
	assert.Equal(t, []any{Unit(Seconds), 0.25}, []any{waited.Unit, waited.Total})
}

func TestCallgrindRanksFromPids(t *testing.T) {
	got := reportOf(t, folderOf(t, "callgrind.out.4242", callgrindParts,
		"callgrind.out.980", strings.Replace(callgrindParts, "4242", "980", 1)))
	assert.Equal(t, []ThreadReport{{0, 0, 133}, {1, 0, 133}}, got.Threads)
	assert.Contains(t, warnings(got), "named by process id")
}

func TestCallgrindDamage(t *testing.T) {
	damage := map[string]string{"+4 12 1\n": "", "cfn=(2) f(int)": "cfn=(9)", "+4 * 20\n": "", "+4 2 7": "+4 2 7 1 1"}
	for old, replacement := range damage {
		assertNamesItsPlace(t, "callgrind.out.0", strings.Replace(callgrindParts, old, replacement, 1))
	}
}

func TestCallgrindKilledRank(t *testing.T) {
	folder := folderOf(t, "callgrind.out.0", callgrindParts, "callgrind.out.1", "")
	got := report(t, read(t, Source{Folder: folder, Ranks: 2}), Query{})
	assert.Contains(t, warnings(got), "no data from rank 1")
	assert.Contains(t, warnings(got), "rank 1: callgrind's file is empty")
}

// The figures are callgrind_annotate's.
func TestCallgrindRecording(t *testing.T) {
	run := read(t, Source{Folder: recorded + "callgrind", Ranks: 2})
	got := report(t, run, Query{Metric: "instructions", Rank: new(0), Thread: new(0)})
	assert.EqualValues(t, 171720, got.Total)
	for name, want := range map[string][]float64{
		"main": {40, 1, 0, 171720}, "spin": {9, 4, 140048, 140048}, "fib": {15, 1973, 31542 + 21, 31563},
		"ping": {22, 4, 51 + 19, 140157}, "pong": {29, 3, 26 + 13, 105126},
	} {
		found := region(t, got, name)
		assert.Equal(t, want, []float64{float64(found.Line), found.Calls, found.Exclusive, found.Inclusive}, name)
	}
	assert.EqualValues(t, 1972, edge(t, got, "fib", "fib").Calls)
	assert.EqualValues(t, 105126, edge(t, got, "ping", "pong").Inclusive)
	for metric, want := range map[string]float64{"cache misses": 1, "l1m": 1, "branch misses": 236, "DR": 60901} {
		assert.Equal(t, want, report(t, run, Query{Metric: metric, Rank: new(0), Thread: new(0)}).Total, metric)
	}
	assert.Len(t, run.Threads, 6)
	assert.Empty(t, run.Warnings)
}

// callgrindCalls has a main that calls step twice, once through OpenMP's library, and then writes.
// step calls MPI through its Fortran binding, and MPI calls a library that has lines of its own.
const callgrindCalls = `events: Ir
ob=(1) /home/a
fl=(1) /home/a.c
fn=(1) main
10 5
cfn=(2) step
calls=1 20
11 100
cob=(2) /usr/lib/libgomp.so.1
cfi=(2) ???
cfn=(3) GOMP_parallel
calls=1 0
12 310
cob=(3) /usr/lib/libc.so.6
cfi=(3) ./libio/iofwrite.c
cfn=(4) fwrite
calls=1 30
13 50
fn=(2)
20 100
cob=(4) /opt/lib/libmpifort.so.12
cfi=(2)
cfn=(5) mpi_barrier_
calls=2 0
21 300
ob=(2)
fl=(2)
fn=(3)
0 10
cob=(1)
cfi=(1)
cfn=(2)
calls=1 20
0 300
ob=(3)
fl=(3)
fn=(4)
30 50
ob=(4)
fl=(2)
fn=(5)
0 20
cob=(5) /opt/lib/libmpi.so.12
cfn=(6) PMPI_Barrier
calls=2 0
0 280
ob=(5)
fn=(6)
0 80
cob=(6) /opt/lib/libucp.so.0
cfi=(4) /build/ucp.c
cfn=(7) progress
calls=2 7
0 200
ob=(6)
fl=(4)
fn=(7)
7 200
`

func TestCallgrindChargesLibrariesToTheUsersLines(t *testing.T) {
	run := read(t, Source{Folder: folderOf(t, "callgrind.out.0", callgrindCalls)})
	got := report(t, run, Query{})
	assert.Equal(t, &Split{Computing: 115, MPI: 300, IO: 50}, got.Split)
	assert.Equal(t, map[int]LineReport{
		10: {10, 5, 5, 0},
		11: {11, 0, 100, 75},
		12: {12, 10, 310, 225},
		13: {13, 50, 50, 0},
		20: {20, 100, 100, 0},
		21: {21, 300, 300, 300},
	}, linesIn(t, run, Query{}, "/home/a.c"))
	assert.Empty(t, linesIn(t, run, Query{}, "/build/ucp.c"))
	assert.Equal(t, "MPI_Barrier", region(t, got, "PMPI_Barrier").Name)
}

func TestCallgrindCountsARecursionOnceInItsLines(t *testing.T) {
	run := read(t, Source{Folder: recorded + "callgrind", Ranks: 2})
	query := Query{Metric: "instructions", Rank: new(0), Thread: new(0)}
	got := report(t, run, query)
	fib := region(t, got, "fib")
	sum := 0.0
	for _, line := range linesIn(t, run, query, fib.File) {
		sum += line.Exclusive
		assert.LessOrEqual(t, line.Inclusive, got.Total, line.Line)
		if line.Line >= fib.Line && line.Line < region(t, got, "ping").Line {
			assert.LessOrEqual(t, line.Inclusive, fib.Inclusive, line.Line)
		}
	}
	assert.InEpsilon(t, got.Total, sum, 1e-9)
}
