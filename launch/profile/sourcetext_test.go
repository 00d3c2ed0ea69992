package profile

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/profile/internal/model"
)

// runWithLines has one second in line 2 of each file.
func runWithLines(files ...string) *Run {
	b := model.NewBuilder("perf")
	b.Metrics = []Metric{{Name: "cpu-clock", Unit: Seconds}}
	b.Begin(0, 0)
	for _, file := range files {
		b.AddStack([]model.Frame{{Region: b.Region(Region{Name: "main"}), Line: b.Line(file, 2)}}, 0, 1)
	}
	b.End()
	return (*Run)(b.Finish())
}

func TestSourceIsReadAsLinesOfText(t *testing.T) {
	folder := folderOf(t,
		"dos.c", "\ufeffone\r\ntwo\r\n", "open.c", "one\n\nthree", "binary.c", "\x00\n\n", "short.c", "one\n")
	run := runWithLines(folder + "/short.c")
	assert.Equal(t, SourceText{Text: []string{"one", "two"}}, run.ReadSource(folder+"/dos.c"))
	assert.Equal(t, SourceText{Text: []string{"one", "", "three"}}, run.ReadSource(folder+"/open.c"))
	for file, problem := range map[string]string{
		folder + "/binary.c": "is not a text file",
		folder + "/absent.c": "is not on this machine",
		"sourcetext.go":      "is not on this machine",
		folder:               "is not a plain file",
	} {
		source := run.ReadSource(file)
		assert.Contains(t, source.Problem, problem)
		assert.Nil(t, source.Text)
	}
	short := run.ReadSource(folder + "/short.c")
	assert.True(t, short.Changed)
	assert.Contains(t, short.Problem, "ends at line 1, but the run has values for line 2")
}

func TestALineOfAChangedFileIsNotQuoted(t *testing.T) {
	file := folderOf(t, "a.c", "one\n\ttwo\n") + "/a.c"
	run := runWithLines(file)
	run.Began = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	require.NoError(t, os.Chtimes(file, run.Began, run.Began))
	hot := report(t, run, Query{}).Hottest[0]
	assert.Equal(t, "two", hot.Text)
	assert.False(t, hot.Changed)

	require.NoError(t, os.Chtimes(file, run.Began, run.Began.Add(time.Minute)))
	hot = report(t, run, Query{}).Hottest[0]
	assert.Empty(t, hot.Text)
	assert.True(t, hot.Changed)
	assert.Contains(t, run.ReadSource(file).Problem, "has changed since the run")
}

func TestTheEndOfAPathNamesAFile(t *testing.T) {
	folder := folderOf(t, "a/grid.c", "1\n2\n", "b/grid.c", "1\n2\n", "b/subgrid.c", "1\n2\n")
	run := runWithLines(folder+"/a/grid.c", folder+"/b/grid.c", folder+"/b/subgrid.c")
	for name, want := range map[string]string{"b/grid.c": "/b/grid.c", "subgrid.c": "/b/subgrid.c"} {
		lines, err := run.Lines(Query{}, name)
		require.NoError(t, err)
		assert.Equal(t, folder+want, lines.File)
		assert.Len(t, lines.Lines, 1)
		assert.Equal(t, []string{"1", "2"}, lines.Source.Text)
	}
	_, err := run.Lines(Query{}, "grid.c")
	require.ErrorContains(t, err, "could be any of "+folder+"/a/grid.c, "+folder+"/b/grid.c;")
}
