package profile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
)

func linesOf(t *testing.T, run *Run, query Query, file string) *LinesReport {
	t.Helper()
	result, err := run.Lines(query, file)
	require.NoError(t, err)
	return result
}

// markedLines reports on a file, whose text is a source in testdata. It finds a line by the comment at its end.
func markedLines(t *testing.T, run *Run, query Query, file, source string) func(mark string) LineReport {
	text, result := strings.Split(contents(t, recorded+"src/"+source), "\n"), linesOf(t, run, query, file)
	return func(mark string) LineReport {
		t.Helper()
		number := 1 + slices.IndexFunc(text, func(line string) bool {
			return strings.HasSuffix(line, "/* "+mark+" */") || strings.HasSuffix(line, " ! "+mark)
		})
		at := slices.IndexFunc(result.Lines, func(line LineReport) bool { return line.Line == number })
		require.NotEqual(t, -1, at, "line %d, %s, has no values", number, mark)
		return result.Lines[at]
	}
}

func TestLinesOfARecordedRun(t *testing.T) {
	run := read(t, Source{Folder: recorded + "perf-split"})
	total := report(t, run, Query{Rank: new(1)}).Total
	marked := markedLines(t, run, Query{Rank: new(1)}, "/tmp/work/split.c", "split.c")
	assert.InDelta(t, 0.6, marked("burn").Exclusive/total, 0.05)
	assert.InDelta(t, 0.6, marked("solve").Inclusive/total, 0.05)
	assert.Zero(t, marked("solve").Exclusive)
	assert.InDelta(t, 0.3, marked("fluxes").Inclusive/total, 0.05, "the line that an inlined function is used on")
	assert.InDelta(t, 0.3, marked("recursion").Inclusive/total, 0.05, "a recursion counts once")
	assert.InDelta(t, 0.2, marked("write").Exclusive/total, 0.05)
	reduce := marked("reduce")
	assert.InDelta(t, 0.2, reduce.MPI/total, 0.05)
	assert.Equal(t, reduce.Exclusive, reduce.MPI)

	all := linesOf(t, run, Query{}, "")
	assert.Equal(t, report(t, run, Query{}).Total, all.Total)
	assert.Empty(t, all.Lines)
	require.Len(t, all.Files, 1)
	assert.InEpsilon(t, all.Total, all.Files[0].Exclusive, 0.02, "every sample is on one line")
	assert.Equal(t, marked("burn").Line, all.Hottest[0].Line)
}

// perfFile makes a file of perf.sh from records whose fields are parted by "|". Its event is cpu-clock.
func perfFile(records ...string) string {
	text := "# slipway perf 1\nprocess|1\nevent|cpu-clock\n" + strings.Join(records, "\n") + "\nend\n"
	return strings.ReplaceAll(text, "|", "\t")
}

func TestLinesAreTheUsers(t *testing.T) {
	run := read(t, Source{Folder: folderOf(t, "perf.0.txt", perfFile(
		"function|1|/w/a|/w/a.cc|1|main",
		"address|2|1|/w/a.cc|5|std::sort|/usr/include/c++/12/algo.h|80|less|/w/b.h|3",
		"address|3|1|/w/a.cc|6|std::vector::at|/opt/gcc/include/c++/14/vector.h|9",
		"function|4|/opt/gcc/lib64/libgomp.so.1|/build/team.c|1|gomp_team_end",
		"address|5|4|/build/team.c|7",
		"stack|1|cpu-clock|1000000000|2", "stack|1|cpu-clock|2000000000|3", "stack|1|cpu-clock|4000000000|5 3"))})
	view, err := run.Select(Query{})
	require.NoError(t, err)
	assert.Equal(t, []FileLine{
		{File: "/w/a.cc", LineReport: LineReport{Line: 5, Inclusive: 1}},
		{File: "/w/a.cc", LineReport: LineReport{Line: 6, Exclusive: 6, Inclusive: 6}},
		{File: "/w/b.h", LineReport: LineReport{Line: 3, Exclusive: 1, Inclusive: 1}},
	}, run.AllLines(view))
	assert.EqualValues(t, 1, edge(t, report(t, run, Query{}), "main", "less").Inclusive)
}

func TestLinesAreFoundByTheLocalPath(t *testing.T) {
	local := folderOf(t, "src/split.c", contents(t, recorded+"src/split.c"))
	require.NoError(t, os.Symlink("src", filepath.Join(local, "link")))
	mapped := read(t, Source{Folder: recorded + "perf-split", Local: func(file string) string {
		return strings.Replace(file, "/tmp/work", local+"/src", 1)
	}})
	want := linesOf(t, mapped, Query{}, local+"/src/split.c")
	require.NotEmpty(t, want.Lines)
	assert.Equal(t, want.Lines, linesOf(t, mapped, Query{}, local+"/link/split.c").Lines)

	unmapped := linesOf(t, read(t, Source{Folder: recorded + "perf-split"}), Query{}, local+"/src/split.c")
	assert.Empty(t, unmapped.Lines)
	assert.Contains(t, strings.Join(unmapped.Warnings, "\n"), "has those of /tmp/work/split.c")
}

func TestLinesOfPerfScript(t *testing.T) {
	run := read(t, Source{Folder: recorded + "text/perf-script-srcline.txt"})
	got := linesOf(t, run, Query{}, "")
	require.NotEmpty(t, got.Files)
	assert.InDelta(t, region(t, report(t, run, Query{}), "spin").Exclusive, got.Files[0].Exclusive, 1e-9)
}

func TestARunWithoutLinesSaysWhatToUse(t *testing.T) {
	for folder, want := range map[string]string{"gprof": "use perf or callgrind", "perf": "with -g"} {
		run := read(t, Source{Folder: recorded + folder})
		assert.False(t, report(t, run, Query{}).HasLines)
		_, err := run.Lines(Query{}, "work.c")
		assert.ErrorContains(t, err, want)
		assert.True(t, fault.Is(err, fault.Unsupported))
	}
}

func TestReadingOnlyLinesGivesTheSameLines(t *testing.T) {
	whole := read(t, Source{Folder: recorded + "perf-split"})
	only := read(t, Source{Folder: recorded + "perf-split", OnlyLines: true})
	assert.Empty(t, only.Paths)
	want, got := linesOf(t, whole, Query{}, "/tmp/work/split.c"), linesOf(t, only, Query{}, "/tmp/work/split.c")
	assert.Equal(t, want.Lines, got.Lines)
	assert.InEpsilon(t, want.Total, got.Total, 1e-12)
	assert.Equal(t, want.Warnings, got.Warnings)
}
