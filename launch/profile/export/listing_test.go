package export

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/profile"
	"slipway/launch/profile/internal/model"
)

// sampled is a run with lines and a split, of 10 s on each rank. The last rank has more to do in grid.c, while the
// others wait in main.c. edited.c has changed since the run, and gone.c is not here.
func sampled(t *testing.T, ranks int) *profile.Run {
	folder, began := t.TempDir(), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, date := range map[string]time.Time{"main.c": began, "grid.c": began, "edited.c": began.Add(time.Hour)} {
		text := "\ufeff"
		for line := 1; line <= 300; line++ {
			text += fmt.Sprintf("\t%s(%d); /* </script><b>\x1b\u202e */\r\n", strings.TrimSuffix(name, ".c"), line)
		}
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(folder, name), date, date))
	}
	b := model.NewBuilder("perf")
	b.Metrics, b.HasSplit, b.Began = []profile.Metric{{Name: "TIME", Unit: profile.Seconds}}, true, began
	b.Unseen[0] = 0.25
	at := func(name string, line int) model.Frame {
		file := filepath.Join(folder, name+".c")
		return model.Frame{Region: b.Region(profile.Region{Name: name, File: file, Line: 100}), Line: b.Line(file, line)}
	}
	library := func(name string, kind model.Kind) model.Frame {
		return model.Frame{Region: b.Region(profile.Region{Name: name, Kind: kind}), Line: model.NoLine}
	}
	for rank := range ranks {
		work := 4.0
		if rank == ranks-1 {
			work = 8
		}
		b.Begin(rank, 0)
		b.AddStack([]model.Frame{at("grid", 250), at("main", 110)}, 0, work)
		b.AddStack([]model.Frame{library("MPI_Barrier", model.MPI), at("main", 120)}, 0, 8-work)
		b.AddStack([]model.Frame{library("write", model.IO), at("edited", 7), at("main", 130)}, 0, 1.5)
		b.AddStack([]model.Frame{at("gone", 8), at("main", 140)}, 0, 0.5)
		b.End()
	}
	// Each stack stands for many samples, or the imbalance would pass for chance.
	b.Steps[0] = 0.01
	return (*profile.Run)(b.Finish())
}

func pageOf(t *testing.T, run *profile.Run, options Options) (page string, warnings []string) {
	output, warnings := exported(t, run, HTML, options)
	data, err := os.ReadFile(output)
	require.NoError(t, err)
	return string(data), warnings
}

func TestAPageCanLeaveOutTheSource(t *testing.T) {
	run := sampled(t, 2)
	page, warnings := pageOf(t, run, Options{})
	assert.Contains(t, page, "grid(250);")
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "edited.c has changed since the run")

	page, _ = pageOf(t, run, Options{NoSource: true})
	assert.NotRegexp(t, `(grid|main|edited)\(\d+\);`, page)
	assert.Contains(t, page, "grid.c")
}

func TestManyLinesMakeABoundedPage(t *testing.T) {
	folder, text := t.TempDir(), strings.Repeat(strings.Repeat("x", 99)+"\n", 1000)
	b := model.NewBuilder("perf")
	b.Metrics = []profile.Metric{{Name: "TIME", Unit: profile.Seconds}}
	b.Begin(0, 0)
	for i := range 250 {
		file := filepath.Join(folder, fmt.Sprint(i, ".c"))
		if i < 60 {
			require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		}
		for line := range 200 {
			frame := model.Frame{Region: b.Region(profile.Region{Name: "f"}), Line: b.Line(file, line+1)}
			b.AddStack([]model.Frame{frame}, 0, 1/float64(i+1))
		}
	}
	b.End()
	page, warnings := pageOf(t, (*profile.Run)(b.Finish()), Options{})
	assert.Less(t, len(page), 6<<20)
	assert.Contains(t, page, "the page has no room for the text of "+filepath.Join(folder, "59.c"))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "only the 20000 lines")
}
