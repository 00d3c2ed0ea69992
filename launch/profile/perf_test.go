package profile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPerfRecording(t *testing.T) {
	run := read(t, Source{Folder: recorded + "perf", Ranks: 2})
	assertPathsAddUp(t, run)
	assert.Empty(t, run.Warnings)
	got := report(t, run, Query{Metric: "CPU time", Rank: new(0)})
	assert.Equal(t, []any{"cpu-clock", Unit(Seconds)}, []any{got.Metric, got.Unit})
	spin := region(t, got, "spin")
	assert.Equal(t, []any{"/tmp/work/work.c", 9}, []any{spin.File, spin.Line})
	assert.InDelta(t, 0.242424240, spin.Exclusive, 1e-12)
	assert.InDelta(t, 0.121212120, region(t, got, "ping").Inclusive, 1e-12, "a recursion counts once")
	assert.Equal(t, ThreadReport{0, 1, 0.121212120}, got.Threads[1])
	assert.EqualValues(t, 1800, report(t, run, Query{Metric: "page-faults", Rank: new(0)}).Total)
}

// The figures are perf report's.
func TestPerfScript(t *testing.T) {
	for _, name := range []string{"perf-script.txt", "perf-script-srcline.txt"} {
		got := reportOf(t, recorded+"text/"+name)
		assert.InDelta(t, 0.244897956, region(t, got, "spin").Exclusive, 1e-12)
		assert.InDelta(t, 0.5, region(t, got, "ping").Inclusive/got.Total, 1e-4)
		assert.InDelta(t, 0.4167, region(t, got, "pong").Inclusive/got.Total, 1e-4)
		assert.Len(t, got.Threads, 2)
	}
	flat := reportOf(t, recorded+"text/perf-script-flat.txt")
	assert.Equal(t, "/tmp/work/work.c", flat.Regions[0].File)
	assert.Contains(t, warnings(flat), "no call chains")
}

func TestPerfScriptVariants(t *testing.T) {
	run := read(t, Source{Folder: folderOf(t,
		"perf.0.txt", `# ========
        worker 12  7/9 [003]  1.5:  30 cycles:u:  ab f+0x1 (/my (old) work/a)
        worker 12  7/7 [003]  1.6:  20 cycles:u:  cd [unknown] (/lib/libblas.so)
        worker 12  7/7 [003]  1.7:   4 cycles:k:  ef g ([kernel.kallsyms])
`,
		"perf.1.txt", "a 7 1.5: cache-misses:  ab f+0x1 (/my (old) work/a)\n")})
	got := report(t, run, Query{Metric: "cycles:u"})
	assert.Equal(t, []ThreadReport{{0, 0, 20}, {0, 1, 30}, {1, 0, 0}}, got.Threads)
	assert.Equal(t, "/my (old) work/a", region(t, got, "f").Group)
	assert.EqualValues(t, 20, region(t, got, "[libblas.so]").Exclusive)
	assert.EqualValues(t, 1, report(t, run, Query{Metric: "cache-misses samples"}).Total)
}

func TestPerfEventRecordedTwice(t *testing.T) {
	got := reportOf(t, folderOf(t, "perf.0.txt",
		"# slipway perf 1\nevent\tcpu-clock\nevent\tcpu-clock\n"+
			"function\t1\ta\t\t0\tf\nstack\t5\tcpu-clock\t2000000000\t1\nend\n"))
	assert.EqualValues(t, 1, got.Total)
}
