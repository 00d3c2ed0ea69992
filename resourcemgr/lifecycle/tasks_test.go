package lifecycle

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// arrayOf gives the units the even indices, from 0.
func arrayOf(units []Unit) Tasks {
	all := make([]task, len(units))
	for i, unit := range units {
		all[i] = task{2 * i, &unit}
	}
	return tasksOf(all)
}

func unitsOf(tasks Tasks) (units []Unit) {
	for _, unit := range tasks.All() {
		units = append(units, *unit)
	}
	return units
}

func queuedUnits(count int) []Unit {
	units := make([]Unit, count)
	for i := range units {
		units[i].State = Queued
	}
	return units
}

func TestTasksChangeAsAListWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	model := queuedUnits(3*blockSize + 7)
	tasks := arrayOf(model)
	for range 30 {
		before, unitsBefore := tasks, unitsOf(tasks)
		status := Status{State: order[random.IntN(len(order))], Nodes: []string{fmt.Sprint("n", random.IntN(5))}}
		var indices []int
		for range random.IntN(6) {
			index := random.IntN(2*len(model) + 10)
			indices = append(indices, index)
			if index%2 == 0 && index/2 < len(model) {
				model[index/2].Status = status
			}
		}
		tasks, _ = tasks.Change(indices, func(_ int, u *Unit) { u.Status = status })
		require.Equal(t, model, unitsOf(tasks))
		require.Equal(t, unitsBefore, unitsOf(before))
		require.Equal(t, arrayOf(model).Count(), tasks.Count())
		require.Equal(t, Sum(Unit{}, arrayOf(model)), Sum(Unit{}, tasks))

		changed, ok := tasks.Since(before)
		require.True(t, ok)
		require.LessOrEqual(t, changed.Len(), len(indices))
		require.Equal(t, model, unitsOf(before.With(changed)))
	}
}

func TestASumCoversAllBlocks(t *testing.T) {
	units := queuedUnits(2*blockSize + 1)
	early, late := time.Unix(1, 0), time.Unix(2, 0)
	units[0].Status = Status{State: Completed, Started: late, Nodes: []string{"b"}}
	units[blockSize].Status = Status{State: Running, NativeID: "7", Started: early, Nodes: []string{"a", "b"}}
	units[blockSize].Reason = "first"
	units[2*blockSize].Status = Status{State: Running, Stale: true, Nodes: []string{"a"}}
	want := Status{State: Running, NativeID: "7", Started: early, Reason: "first", Stale: true, Nodes: []string{"b", "a"}}
	assert.Equal(t, want, Sum(Unit{}, arrayOf(units)))
	assert.Equal(t, map[State]int{Completed: 1, Running: 2, Queued: 2*blockSize - 2}, arrayOf(units).Count())
}

func TestTasksAreFoundByTheirIndices(t *testing.T) {
	tasks := NewTasks([]int{0, 5, 9}, Unit{})
	assert.NotNil(t, tasks.Get(5))
	assert.Nil(t, tasks.Get(6))
	assert.Equal(t, map[int]*Unit{9: {}}, maps.Collect(tasks.From(6)))
	_, ok := tasks.Since(NewTasks([]int{0, 5, 8}, Unit{}))
	assert.False(t, ok)
}

func TestTasksThatAreAlikeShareAUnit(t *testing.T) {
	tasks := arrayOf(queuedUnits(blockSize + 1))
	held, _ := tasks.Change(tasks.Indices(), func(_ int, u *Unit) { u.State = Held })
	assert.Same(t, held.Get(0), held.Get(2*blockSize))

	text, err := json.Marshal(held)
	require.NoError(t, err)
	assert.Contains(t, string(text), `[{"task":0,"state":"held"},{"task":2,"state":"held"},`)
	var read Tasks
	require.NoError(t, json.Unmarshal(text, &read))
	assert.Equal(t, held, read)
	assert.Same(t, read.Get(0), read.Get(2*blockSize))
	assert.Error(t, json.Unmarshal([]byte(`{"task":1}`), &read))
}

func TestTasksThatCannotBeSearchedAreRefused(t *testing.T) {
	for _, stored := range []string{`[{"task":7},{"task":2}]`, `[{"task":2},{"task":2}]`} {
		assert.ErrorContains(t, json.Unmarshal([]byte(stored), new(Tasks)), "order", stored)
	}
}
