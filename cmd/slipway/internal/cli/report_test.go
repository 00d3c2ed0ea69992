package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
)

func TestAReportOpensWithTheSplitTheWaitsAndTheLines(t *testing.T) {
	file := filepath.Join(newHome(t), "a.c")
	hot := func(line int, exclusive, mpi float64) profile.FileLine {
		return profile.FileLine{File: file, LineReport: profile.LineReport{Line: line, Exclusive: exclusive, MPI: mpi}}
	}
	report := profile.Report{
		Tool: "perf", Metric: "cpu-clock", Unit: profile.Seconds, Ranks: 2, Total: 16,
		Split: &profile.Split{Computing: 10, MPI: 4, IO: 2},
		RankGroups: []profile.RankGroup{
			{Label: "0", Split: profile.Split{Computing: 2, MPI: 4, IO: 2}},
			{Label: "1", Split: profile.Split{Computing: 8}},
		},
		Imbalances: []profile.Imbalance{
			{Summary: "work\x1b[2J is uneven", File: file, Line: 3, Slow: 8, Others: 2, Wait: &profile.Wait{Extra: 4}},
		},
		Hottest: []profile.HotLine{
			{FileLine: hot(5, 10, 0), Text: "x +=\t\ty;"},
			{FileLine: hot(9, 4, 4), Changed: true},
		},
	}
	stdout, _ := capture(t, func() { require.NoError(t, printProfile(report, 0)) })
	const want = `cpu-clock by perf: 16.0 s in all, over 2 ranks

RANKS  COMPUTING     MPI     I/O  PER RANK  █ computing  ░ MPI  ▒ I/O
all     62.5%      25.0%   12.5%  8.00 s    █████████████████████████░░░░░░░░░░▒▒▒▒▒
0       25.0%      50.0%   25.0%  8.00 s    ██████████░░░░░░░░░░░░░░░░░░░░▒▒▒▒▒▒▒▒▒▒
1      100.0%       0.0%    0.0%  8.00 s    ████████████████████████████████████████

WHO WAITS FOR WHOM
work [2J is uneven
  8.00 s against 2.00 s for each rank, at a.c:3; the others wait 4.00 s longer

LINE    SHARE                 EXCLUSIVE  MPI     SOURCE
a.c:5   62.5%  ████████████▌  10.0 s     -       x += y;
a.c:9   25.0%  █████          4.00 s     4.00 s  (changed since the run)

REGION   SHARE    EXCLUSIVE  INCLUSIVE  CALLS  IMBALANCE  SOURCE
`
	assert.Equal(t, want, stdout)
}

func TestTimeThatWasNotSampledShowsBesideTheSplit(t *testing.T) {
	split := profile.Split{Computing: 1, Unseen: 3}
	groups := []profile.RankGroup{{Label: "0", Split: split}}
	report := profile.Report{Unit: profile.Seconds, Ranks: 1, Split: &split, RankGroups: groups}
	stdout, _ := capture(t, func() { require.NoError(t, printSplit(report)) })
	assert.Contains(t, stdout, `
RANKS  COMPUTING     MPI     I/O  PER RANK  UNSEEN   █ computing  ░ MPI  ▒ I/O  · unseen
0      100.0%       0.0%    0.0%  1.00 s    +3.00 s  ██████████······························
Unseen time is in no share.`)
}

func linesOf(file string, text []string, numbers ...int) profile.LinesReport {
	report := profile.LinesReport{Tool: "perf", Metric: "cpu-clock", Unit: profile.Seconds, Total: 10, File: file}
	report.Source.Text = text
	for _, number := range numbers {
		report.Lines = append(report.Lines, profile.LineReport{Line: number, Exclusive: 1, Inclusive: 5, MPI: 2})
	}
	return report
}

func TestAnnotatedSourceStaysText(t *testing.T) {
	text := []string{"\tif (a)\x1b]0;title\a", "\t\tb();\r\u202ec\xff", "x\t%s"}
	report := linesOf(filepath.Join(newHome(t), "a.c"), text, 2)
	report.Source.Problem = "a.c has changed"
	stdout, stderr := capture(t, func() { require.NoError(t, printSource(report, 5)) })
	const want = `cpu-clock by perf: 1.00 s of 10.0 s in a.c
EXCLUSIVE  INCLUSIVE     MPI          LINE  SOURCE
                                         1          if (a) ]0;title
 10.0%      50.0%      20.0%  █████      2                  b();  c` + "\ufffd" + `
                                         3  x       %s
`
	assert.Equal(t, want, stdout)
	assert.Equal(t, "slipway: warning: a.c has changed\n", stderr)
}

func TestAnnotatedSourceLeavesOutWhatIsFarFromAValue(t *testing.T) {
	for _, c := range []struct {
		length, context int
		measured, want  []int
	}{
		{20, 1, []int{5, 6, 10, 15}, []int{0, 4, 5, 6, 7, 8, 9, 10, 11, 0, 14, 15, 16, 0}},
		{6, 0, []int{1, 6}, []int{1, 0, 6}},
		{5, -1, []int{5}, []int{1, 2, 3, 4, 5}},
		{3, 1, []int{1, 9}, []int{1, 2, 3, 9}},
		{0, 5, []int{4, 90}, []int{4, 90}},
	} {
		var got []int
		for _, row := range sourceRows(linesOf("a.c", make([]string, c.length), c.measured...), c.context) {
			got = append(got, row.Line)
		}
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestAFileWithoutValuesNamesThoseThatHaveSome(t *testing.T) {
	home := newHome(t)
	report := linesOf(filepath.Join(home, "a.c"), []string{"int a;"})
	report.Files = []profile.FileReport{{File: filepath.Join(home, "b.c")}}
	require.EqualError(t, printSource(report, 5), "nothing was measured in a.c; these files have values:\nb.c")
	report.Source = profile.SourceText{Problem: "a.c is not here"}
	err := printSource(report, 5)
	assert.True(t, strings.HasPrefix(err.Error(), "a.c is not here\nnothing was measured in a.c;"), err)
}
