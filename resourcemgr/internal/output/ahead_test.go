package output

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// countingHost notes the limit of each ReadAt, which takes perByte for each byte that it gives.
type countingHost struct {
	*hosttest.Fake
	limits  []int
	perByte time.Duration
}

func newCountingHost(t *testing.T) *countingHost {
	h := &countingHost{Fake: hosttest.New(t)}
	h.Install("find", func(_ context.Context, p *hosttest.Process) int {
		for _, path := range p.Argv[2:slices.Index(p.Argv, "-prune")] {
			if path == "/" || len(p.Disk.Text(path)) > 64<<10 {
				fmt.Fprintln(p.Stdout, path)
			}
		}
		return 0
	})
	return h
}

func (h *countingHost) ReadAt(ctx context.Context, path string, offset int64, limit int) ([]byte, int64, error) {
	h.limits = append(h.limits, limit)
	data, size, err := h.Fake.ReadAt(ctx, path, offset, limit)
	time.Sleep(h.perByte * time.Duration(len(data)))
	return data, size, err
}

// readAll reads a task's standard output from an offset, in pages of the default size.
func readAll(t *testing.T, a *ahead, h *countingHost, r *records.Record, task int, offset int64) string {
	unit, err := r.UnitOf(task)
	require.NoError(t, err)
	file := source{task, records.Stdout, pathOf(r, task, unit, records.Stdout)}
	var text strings.Builder
	for extent := (Extent{Offset: offset}).withDefaults(); ; {
		found, err := a.read(t.Context(), h, r, file, extent, unit.State.Final())
		require.NoError(t, err)
		page := newPage(file.path, found, extent)
		require.LessOrEqual(t, len(page.Data), defaultPage)
		require.Equal(t, unit.State.Final() && page.Next == page.Size, page.Done)
		text.Write(page.Data)
		if page.Next == page.Size {
			return text.String()
		}
		extent.Offset = page.Next
	}
}

func endedJob(tasks int) *records.Record {
	r := &records.Record{Directory: "/job"}
	r.State = lifecycle.Completed
	indices := make([]int, tasks)
	for i := range indices {
		indices[i] = i
	}
	r.SetTasks(indices)
	return r
}

func TestALargeFileTakesFewReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, text := newCountingHost(t), strings.Repeat("€", 4<<20)
		h.Disk.Put("/job/stdout", text)
		got := readAll(t, newAhead(), h, endedJob(0), records.NoTask, 0)
		assert.True(t, got == text, "the text differs")
		const k, m = 1 << 10, 1 << 20
		assert.Equal(t, []int{64 * k, 128 * k, 256 * k, 512 * k, m, 2 * m, 4 * m, 4 * m, 4 * m}, h.limits)
	})
}

func TestReadsShrinkWhenTheLinkIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, a := newCountingHost(t), newAhead()
		h.Disk.Put("/job/stdout", strings.Repeat("x", 2<<20))
		a.length, h.perByte = 1<<20, 5*time.Microsecond
		readAll(t, a, h, endedJob(0), records.NoTask, 0)
		assert.Equal(t, []int{1 << 20, 512 << 10, 256 << 10, 128 << 10, 128 << 10}, h.limits)
	})
}

func TestEndedTasksAreReadTogether(t *testing.T) {
	const tasks, large, running = 300, 50, 120
	h, a, r := newCountingHost(t), newAhead(), endedJob(tasks)
	r.Each(running, func(u *lifecycle.Unit) { u.State = lifecycle.Running })
	texts := map[int]string{large: strings.Repeat("x", 64<<10+1), 7: ""}
	for task := range tasks {
		if _, special := texts[task]; !special {
			texts[task] = fmt.Sprintln("task", task)
		}
		h.Disk.Put(fmt.Sprint("/job/stdout.", task), texts[task])
	}
	for task := range tasks {
		if task == running {
			h.Disk.Append(fmt.Sprint("/job/stdout.", task), "more")
			texts[task] += "more"
		}
		require.Equal(t, texts[task], readAll(t, a, h, r, task, 0))
	}
	assert.Len(t, h.Ran("find"), 4)
	assert.Len(t, h.limits, 4, "one for the first task, two for the large one, and one for that which runs")
}

func TestTasksAreReadOneByOneIfTheyCannotBeTogether(t *testing.T) {
	h, a, r := newCountingHost(t), newAhead(), endedJob(5)
	h.Install("find", hosttest.Fails(1, "no"))
	h.Disk.Put("/job/stdout.3", "three")
	var text string
	for task := range 5 {
		text += readAll(t, a, h, r, task, -3)
	}
	assert.Equal(t, "ree", text)
	assert.Len(t, h.Ran("find"), 1)
}

func TestAFileThatEndedTasksShareIsReadOnceForMany(t *testing.T) {
	const size = 1 << 20
	h, a, r := newCountingHost(t), newAhead(), endedJob(101)
	r.Each(records.NoTask, func(u *lifecycle.Unit) { u.Stdout, u.Redirected = "/log", true })
	h.Disk.Put("/log", strings.Repeat("x", size))
	for task := range 101 {
		require.Empty(t, readAll(t, a, h, r, task, size))
	}
	assert.Len(t, h.limits, 2)
}
