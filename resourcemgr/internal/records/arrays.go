package records

import (
	"slices"
	"sync"
)

// endedArrays is how many large arrays stay in memory after their end, for those who read them task by task.
const endedArrays = 4

// arrays holds the last readings of large arrays. A reading counts only while its file is the same.
type arrays struct {
	mu   sync.Mutex
	byID map[string]reading
	// ended holds the ids of those that are final, the one that was read last at its end.
	ended []string
}

func (a *arrays) recall(id string) (reading, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	last, known := a.byID[id]
	return last, known
}

// remember keeps a reading, if it is of a large array.
func (a *arrays) remember(read reading) {
	if !read.record.isLargeArray() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	id := read.record.ID
	a.remove(id)
	a.byID[id] = read
	if read.record.State.Final() {
		a.ended = append(a.ended, id)
	}
	if len(a.ended) > endedArrays {
		a.remove(a.ended[0])
	}
}

func (a *arrays) forget(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.remove(id)
}

func (a *arrays) remove(id string) {
	delete(a.byID, id)
	a.ended = slices.DeleteFunc(a.ended, func(other string) bool { return other == id })
}
