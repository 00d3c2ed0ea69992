package output_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/internal/output"
	"slipway/resourcemgr/internal/simtest"
)

func read(t *testing.T, w *simtest.World, extent output.Extent) output.Output {
	t.Helper()
	page, err := w.Output.Read(w.Ctx, "a", resourcemgr.NoTask, extent)
	require.NoError(t, err)
	return page
}

func TestPagesSplitNoCharacter(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		const text = "aé€😀z€€"
		job := w.Start("a")
		job.Print(text + "\xf0\x9f")
		for limit := 1; limit <= 6; limit++ {
			var whole string
			for page := read(t, w, output.Extent{Limit: limit}); page.Text != ""; {
				whole += page.Text
				page = read(t, w, output.Extent{Offset: page.Next, Limit: limit})
			}
			assert.Equal(t, text, whole, limit)
		}
		assert.Equal(t, "€", read(t, w, output.Extent{Offset: -7}).Text)

		job.Exit(0)
		w.End("a")
		last := read(t, w, output.Extent{Offset: int64(len(text)), Raw: true})
		assert.Equal(t, "\ufffd\ufffd", last.Text, "the rest of that character never comes")
		assert.Equal(t, []byte("\xf0\x9f"), last.Data)
		assert.True(t, last.Done)
	})
}

func TestAPageIsBounded(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("a", 0).Print(strings.Repeat("x", 2<<20))
		assert.EqualValues(t, 64<<10, read(t, w, output.Extent{}).Next)
		page := read(t, w, output.Extent{Limit: 1 << 30})
		assert.EqualValues(t, 1<<20, page.Next)
		assert.EqualValues(t, 2<<20, page.Size)
		assert.False(t, page.Done)

		_, err := w.Output.Read(w.Ctx, "a", resourcemgr.NoTask, output.Extent{Limit: -1})
		w.Fails(err, fault.Invalid, "cannot be negative")
	})
}

func TestANamedFileIsReadOnlyOnceTheJobHasIt(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Host.Disk.Put("/tmp/log", "an earlier job's")
		job := w.Submit("a", func(s *resourcemgr.Submission) { s.Draft.Redirects, s.Draft.Stdout = true, "/tmp/log" })
		assert.Empty(t, read(t, w, output.Extent{}).Text)

		w.Host.Disk.Put("/tmp/log", "both streams")
		w.Host.Disk.Put(job.Path("paths"), "/tmp/log\x00/tmp/log\x00")
		job.Start()
		w.Settle()
		assert.Equal(t, "both streams", read(t, w, output.Extent{}).Text)
		assert.Empty(t, read(t, w, output.Extent{Stream: resourcemgr.Stderr}).Text, "a shared file is shown once")
	})
}

func TestAReadWaitsBrieflyForALink(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("a", 0).Print("result")
		time.AfterFunc(time.Second, w.Network.Cut())
		assert.Equal(t, "result", read(t, w, output.Extent{}).Text)

		w.Network.Cut()
		_, err := w.Output.Read(w.Ctx, "a", resourcemgr.NoTask, output.Extent{})
		w.Fails(err, fault.Unreachable, "no route")
	})
}

func TestAnArraysOutputIsItsTasks(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", simtest.Array(1, 2))
		w.Scheduler.Job("1_1").Print("one\n")
		w.Scheduler.Job("1_2").Print("two\n")
		_, err := w.Output.Read(w.Ctx, "a", resourcemgr.NoTask, output.Extent{})
		w.Fails(err, fault.Invalid, "name one, such as 1")
		assert.True(t, read(t, w, output.Extent{Stream: resourcemgr.BuildOutput}).Done, "all tasks have one build")

		text, cut, err := w.Output.Tail(w.Ctx, "a", resourcemgr.Stdout)
		require.NoError(t, err)
		assert.Equal(t, "one\ntwo\n", text)
		assert.False(t, cut)

		w.Scheduler.Job("1_2").Print(strings.Repeat("x", 64<<10-6))
		text, cut, err = w.Output.Tail(w.Ctx, "a", resourcemgr.Stdout)
		require.NoError(t, err)
		assert.Equal(t, "e\ntwo\n", text[:6])
		assert.True(t, cut)
	})
}
