package records

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/lifecycle"
)

func (p process) createArray(id string, tasks int) *Record {
	indices := make([]int, tasks)
	for i := range indices {
		indices[i] = i
	}
	r := &Record{ID: id, Manager: "hpc", Submitted: Now(), Launch: []byte(`{"program":"solver"}`)}
	r.State = lifecycle.Queued
	r.SetTasks(indices)
	_, err := p.Create(r)
	require.NoError(p.t, err)
	return r
}

func taskEnters(task int, state lifecycle.State) func(*Record) {
	return func(r *Record) { r.Each(task, func(u *lifecycle.Unit) { u.State = state }) }
}

type counts = map[lifecycle.State]int

func amendmentsFile(t *testing.T, folder string) string {
	files, _ := filepath.Glob(filepath.Join(folder, "live", "*"))
	require.Len(t, files, 1)
	return files[0]
}

func readText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// costOfAChange returns the bytes that are written for one task's change, and those allocated for it and its reading.
func costOfAChange(t *testing.T, tasks int) (written int, allocated uint64) {
	folder := t.TempDir()
	one, other := open(t, folder), open(t, folder)
	// They would read the changes in the background too.
	one.Close()
	other.Close()
	r := one.createArray("a", tasks)
	other.read(r)
	record := readText(t, one.disk.Path("a"))

	const changes = 10
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for task := range changes {
		one.update(r, taskEnters(task, lifecycle.Completed))
		require.Equal(t, task+1, other.read(r).Job().Tasks[lifecycle.Completed])
	}
	runtime.ReadMemStats(&after)
	require.Equal(t, record, readText(t, one.disk.Path("a")))
	return len(readText(t, amendmentsFile(t, folder))) / changes, (after.TotalAlloc - before.TotalAlloc) / changes
}

func TestATasksChangeCostsTheSameInAnArrayOfAnySize(t *testing.T) {
	written, allocated := costOfAChange(t, 300)
	writtenForMany, allocatedForMany := costOfAChange(t, 30_000)
	assert.InDelta(t, written, writtenForMany, 10)
	assert.Less(t, allocatedForMany, 2*allocated)
}

func TestNoChangeToALargeArrayIsLost(t *testing.T) {
	const tasks = 240
	folder := t.TempDir()
	one, other := open(t, folder), open(t, folder)
	r := one.createArray("a", tasks)
	first := readText(t, one.disk.Path("a"))
	var updating sync.WaitGroup
	for start, p := range []process{one, one, other, other} {
		updating.Go(func() {
			for task := start; task < tasks; task += 4 {
				p.update(r, taskEnters(task, lifecycle.Running))
				// The record is replaced along the way, and no reader may then fall back to an older state.
				assert.Equal(t, lifecycle.Running, other.read(r).Tasks.Get(task).State)
			}
		})
	}
	updating.Wait()
	assert.NotEqual(t, first, readText(t, one.disk.Path("a")))
	for _, p := range []process{one, other, open(t, folder)} {
		assert.Equal(t, counts{lifecycle.Running: tasks}, p.read(r).Job().Tasks)
		assert.Equal(t, r.Launch, p.read(r).Launch)
	}
}

func TestAnEndedArrayIsWholeInItsRecord(t *testing.T) {
	p := open(t, t.TempDir())
	r := p.createArray("a", 200)
	p.update(r, taskEnters(7, lifecycle.Failed))
	p.update(r, func(r *Record) {
		r.Each(NoTask, func(u *lifecycle.Unit) { u.Enter(lifecycle.Cancelled, "", Now()) })
	})
	ended, err := decode("a", []byte(readText(t, p.disk.Path("a"))))
	require.NoError(t, err)
	assert.Equal(t, firstFormat, ended.Format)
	assert.Equal(t, counts{lifecycle.Failed: 1, lifecycle.Cancelled: 199}, ended.Job().Tasks)
}

func TestALargeArrayGoesOnWhateverBecomesOfItsAmendments(t *testing.T) {
	for name, test := range map[string]struct {
		harm   func(lines string) string
		failed int
	}{
		"a line is torn":   {func(lines string) string { return lines + lines[:40] }, 2},
		"the last is lost": {func(lines string) string { return lines[:len(lines)-1] }, 1},
		"all are lost":     {func(string) string { return "" }, 0},
		"they are others":  {func(lines string) string { return lines + lines }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			p := open(t, folder)
			r := p.createArray("a", 200)
			p.update(r, taskEnters(1, lifecycle.Failed))
			p.update(r, taskEnters(2, lifecycle.Failed))
			p.read(r)
			file := amendmentsFile(t, folder)
			require.NoError(t, os.WriteFile(file, []byte(test.harm(readText(t, file))), 0o600))

			p.update(r, taskEnters(3, lifecycle.Running))
			for _, reader := range []process{p, open(t, folder)} {
				got := reader.read(r).Job().Tasks
				assert.Equal(t, []int{test.failed, 1}, []int{got[lifecycle.Failed], got[lifecycle.Running]})
			}
		})
	}
}

func TestAmendmentsThatOutliveTheirRecordArePassedOver(t *testing.T) {
	folder := t.TempDir()
	p := open(t, folder)
	r := p.createArray("a", 200)
	p.update(r, taskEnters(1, lifecycle.Held))
	file := amendmentsFile(t, folder)
	old := readText(t, file)
	p.update(r, taskEnters(NoTask, lifecycle.Running))
	// The writer has died before it cleared them.
	require.NoError(t, os.WriteFile(file, []byte(old), 0o600))
	p.update(r, taskEnters(2, lifecycle.Failed))
	assert.Equal(t, counts{lifecycle.Running: 199, lifecycle.Failed: 1}, open(t, folder).read(r).Job().Tasks)
}

func TestATasksChangeThatTheDiskRefusesIsSavedWithTheNext(t *testing.T) {
	folder := t.TempDir()
	p := open(t, folder)
	r := p.createArray("a", 200)
	locks := filepath.Join(folder, "locks")
	require.NoError(t, os.RemoveAll(locks))
	p.update(r, taskEnters(1, lifecycle.Failed))
	require.NoError(t, os.Mkdir(locks, 0o700))
	p.update(r, taskEnters(2, lifecycle.Failed))
	assert.Equal(t, 2, open(t, folder).read(r).Job().Tasks[lifecycle.Failed])
}

func TestAnArrayOfAnySizeIsDecodedOnce(t *testing.T) {
	for _, tasks := range []int{2, largeArray, 3 * largeArray} {
		for _, state := range []lifecycle.State{lifecycle.Running, lifecycle.Completed} {
			folder := t.TempDir()
			one, other := open(t, folder), open(t, folder)
			other.Close()
			r := one.update(one.createArray("a", tasks), taskEnters(NoTask, state))
			assert.Same(t, other.read(r).Tasks.Get(0), other.read(r).Tasks.Get(0), "%d %s", tasks, state)
		}
	}
}

func TestOnlyAFewEndedArraysStayInMemory(t *testing.T) {
	p := open(t, t.TempDir())
	for n := range 2 * recentArrays {
		p.update(p.createArray(fmt.Sprint("a", n), 200), taskEnters(NoTask, lifecycle.Completed))
	}
	live := p.createArray("live", 200)
	assert.Len(t, p.arrays.byID, recentArrays+1)
	require.NoError(t, p.Erase(live, false))
	assert.Len(t, p.arrays.byID, recentArrays)
}
