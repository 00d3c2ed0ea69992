package records

import (
	"slices"
	"sync"
)

// recentArrays is how many arrays stay in memory beside the large ones that are live, for those who read task after task.
const recentArrays = 4

// arrays holds the last readings of arrays. A reading counts only while its file is the same.
type arrays struct {
	mu   sync.Mutex
	byID map[string]reading
	// recent holds the ids of those that are small or final, the one that was read last at its end.
	recent []string
}

func (a *arrays) recall(id string) (reading, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	last, known := a.byID[id]
	return last, known
}

// remember keeps a reading, if it is of an array.
func (a *arrays) remember(read reading) {
	if !read.record.IsArray() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	id := read.record.ID
	a.remove(id)
	a.byID[id] = read
	if read.record.State.Final() || !read.record.isLargeArray() {
		a.recent = append(a.recent, id)
	}
	if len(a.recent) > recentArrays {
		a.remove(a.recent[0])
	}
}

func (a *arrays) forget(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.remove(id)
}

func (a *arrays) remove(id string) {
	delete(a.byID, id)
	a.recent = slices.DeleteFunc(a.recent, func(other string) bool { return other == id })
}
