package profile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGprofRecording(t *testing.T) {
	run := read(t, Source{Folder: recorded + "gprof", Ranks: 2})
	got := report(t, run, Query{Metric: "CPU time"})
	spin := region(t, got, "spin")
	assert.Equal(t, []any{"/tmp/work/work.c", 9, 10.0, 0.27, 0.41},
		[]any{spin.File, spin.Line, spin.Calls, spin.Minimum, spin.Maximum})
	assert.EqualValues(t, 2*1973, region(t, got, "fib").Calls)
	assert.EqualValues(t, 2*4, region(t, got, "ping").Calls)
	assert.EqualValues(t, 2*3, edge(t, got, "pong", "ping").Calls)
	assert.Equal(t, region(t, got, "main").Inclusive, edge(t, got, "main", "ping").Inclusive)
	assert.Zero(t, region(t, got, "main").Calls, "gprof does not know")
	assert.Len(t, got.Regions, 6, "a cycle as a whole is no region")
	assert.Empty(t, got.Warnings)
}

func TestGprofWithItsExplanations(t *testing.T) {
	got, want := reportOf(t, recorded+"text/gprof.txt"), reportOf(t, recorded+"gprof/gprof.0.txt")
	for i := range want.Regions {
		want.Regions[i].File, want.Regions[i].Line = "", 0
	}
	assert.Equal(t, want, got)
}

func TestGprofGraphAlone(t *testing.T) {
	got := reportOf(t, folderOf(t, "graph", `			Call graph

index % time    self  children    called     name
[1]    100.0    0.50    1.00       2+3     a::f(int (*)()) const (/my (old) work/a.cc:7) [1]
                1.00    0.00       4/4           g (2)
-----------------------------------------------
`))
	f := got.Regions[0]
	assert.Equal(t, []any{"a::f", "/my (old) work/a.cc", 7, 5.0, 0.5, 1.5},
		[]any{f.Name, f.File, f.Line, f.Calls, f.Exclusive, f.Inclusive})
}
