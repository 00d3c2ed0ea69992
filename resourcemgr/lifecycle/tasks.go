package lifecycle

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"slices"
	"sort"
)

// blockSize is how many tasks are copied when one changes.
const blockSize = 256

// Tasks is the tasks of an array, in the order of their indices. It is never changed, nor are the units that it hands
// out. So a changed copy shares most of its blocks, and neighbours that are alike share one unit.
type Tasks struct{ blocks []*block }

// block is some tasks, and what they add to their array's status.
type block struct {
	tasks  []task
	counts map[State]int
	total  total
}

type task struct {
	Index int `json:"task"`
	*Unit
}

func newBlock(tasks []task) *block {
	b := &block{tasks: tasks, counts: map[State]int{}}
	seen := map[string]bool{}
	for _, t := range tasks {
		b.counts[t.State]++
		b.total.add(total{t.NativeID, t.Stale, t.Started, t.Ended, t.Nodes}, seen)
	}
	return b
}

func tasksOf(all []task) (t Tasks) {
	for part := range slices.Chunk(all, blockSize) {
		t.blocks = append(t.blocks, newBlock(slices.Clone(part)))
	}
	return t
}

// NewTasks returns tasks that are all alike. The indices must ascend.
func NewTasks(indices []int, unit Unit) Tasks {
	all := make([]task, len(indices))
	for i, index := range indices {
		all[i] = task{index, &unit}
	}
	return tasksOf(all)
}

// Len returns the number of tasks.
func (t Tasks) Len() int {
	if len(t.blocks) == 0 {
		return 0
	}
	return (len(t.blocks)-1)*blockSize + len(t.blocks[len(t.blocks)-1].tasks)
}

func (t Tasks) at(position int) task { return t.blocks[position/blockSize].tasks[position%blockSize] }

// search returns the position of a task, or else of the next one.
func (t Tasks) search(index int) (position int, found bool) {
	return sort.Find(t.Len(), func(position int) int { return index - t.at(position).Index })
}

// Get returns a task's unit, or nil.
func (t Tasks) Get(index int) *Unit {
	if position, found := t.search(index); found {
		return t.at(position).Unit
	}
	return nil
}

// All iterates over the indices and their units.
func (t Tasks) All() iter.Seq2[int, *Unit] { return t.From(0) }

// From is All, without the tasks before an index.
func (t Tasks) From(index int) iter.Seq2[int, *Unit] {
	return func(yield func(int, *Unit) bool) {
		for position, _ := t.search(index); position < t.Len(); position++ {
			if next := t.at(position); !yield(next.Index, next.Unit) {
				return
			}
		}
	}
}

// Indices returns the indices.
func (t Tasks) Indices() []int {
	indices := make([]int, 0, t.Len())
	for index := range t.All() {
		indices = append(indices, index)
	}
	return indices
}

// Change returns the tasks as change leaves those with the given indices. It gets a copy of each unit, which it must
// not keep. An index that no task has is passed over.
func (t Tasks) Change(indices []int, change func(index int, u *Unit)) (_ Tasks, changed bool) {
	copies := map[int][]task{}
	var draft Unit
	var latest *Unit
	for _, index := range indices {
		position, found := t.search(index)
		if !found {
			continue
		}
		draft = *t.at(position).Unit
		change(index, &draft)
		if reflect.DeepEqual(&draft, t.at(position).Unit) {
			continue
		}
		if !reflect.DeepEqual(&draft, latest) {
			latest = new(draft)
		}
		number := position / blockSize
		if copies[number] == nil {
			copies[number] = slices.Clone(t.blocks[number].tasks)
		}
		copies[number][position%blockSize].Unit = latest
	}
	if len(copies) == 0 {
		return t, false
	}
	blocks := slices.Clone(t.blocks)
	for number, tasks := range copies {
		blocks[number] = newBlock(tasks)
	}
	return Tasks{blocks}, true
}

// With returns the tasks with some of them replaced.
func (t Tasks) With(some Tasks) Tasks {
	all, _ := t.Change(some.Indices(), func(index int, u *Unit) { *u = *some.Get(index) })
	return all
}

// Since returns the tasks that have changed since an earlier copy. It reports false if that has other indices.
func (t Tasks) Since(earlier Tasks) (_ Tasks, ok bool) {
	if t.Len() != earlier.Len() {
		return Tasks{}, false
	}
	var changed []task
	for number, b := range t.blocks {
		if b == earlier.blocks[number] {
			continue
		}
		for i, was := range earlier.blocks[number].tasks {
			if b.tasks[i].Index != was.Index {
				return Tasks{}, false
			}
			if b.tasks[i].Unit != was.Unit {
				changed = append(changed, b.tasks[i])
			}
		}
	}
	return tasksOf(changed), true
}

// IsZero reports whether there are no tasks, as for a job that is not an array.
func (t Tasks) IsZero() bool { return len(t.blocks) == 0 }

// MarshalJSON writes a list of units, each with its index as "task".
func (t Tasks) MarshalJSON() ([]byte, error) {
	pieces := make([][]byte, len(t.blocks))
	for number, b := range t.blocks {
		list, err := json.Marshal(b.tasks)
		if err != nil {
			return nil, err
		}
		pieces[number] = list[1 : len(list)-1]
	}
	return slices.Concat([]byte("["), bytes.Join(pieces, []byte(",")), []byte("]")), nil
}

// UnmarshalJSON reads what MarshalJSON writes. It never holds a unit for each of many tasks that are alike.
func (t *Tasks) UnmarshalJSON(data []byte) error {
	list := json.NewDecoder(bytes.NewReader(data))
	if start, _ := list.Token(); start != nil && start != json.Delim('[') {
		return errors.New("the tasks are not a list")
	}
	var all []task
	var draft Unit
	var latest *Unit
	for list.More() {
		draft = Unit{}
		next := task{Unit: &draft}
		if err := list.Decode(&next); err != nil {
			return err
		}
		if len(all) > 0 && next.Index <= all[len(all)-1].Index {
			return errors.New("the tasks are not in the order of their indices")
		}
		if !reflect.DeepEqual(&draft, latest) {
			latest = new(draft)
		}
		all = append(all, task{next.Index, latest})
	}
	*t = tasksOf(all)
	return nil
}
