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
	assert.Equal(t, []any{Seconds, 0.25}, []any{waited.Unit, waited.Total})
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
