package dap

import (
	"fmt"
	"sync"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
)

// A rank's first thread has the rank plus 1 as its id. All other threads are numbered from furtherThreads plus 1.
const furtherThreads = 1 << 30

type thread struct{ rank, number int }

// reference is a frame, or something in one that holds variables.
type reference struct {
	rank int
	gdb.Container
	function string
	// indexed is whether it holds elements.
	indexed bool
	// span is the variables that it stands for.
	span span
}

// remoteFile is a source file that only the host has.
type remoteFile struct {
	rank int
	path string
}

// handles holds what the client knows by number: threads, frames, variables, files and addresses.
type handles struct {
	mu         sync.Mutex
	further    []thread
	furtherIDs map[thread]int
	// references last while their rank is stopped, and byRank lists their ids.
	references    map[int]reference
	byRank        map[int][]int
	lastReference int
	files         []remoteFile
	// addressRanks holds the rank in whose stack an address was last seen.
	addressRanks map[uint64]int
}

func newHandles() *handles {
	return &handles{
		furtherIDs:   map[thread]int{},
		references:   map[int]reference{},
		byRank:       map[int][]int{},
		addressRanks: map[uint64]int{},
	}
}

func (h *handles) threadID(rank, number int) int {
	if number <= 1 {
		return rank + 1
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	key := thread{rank, number}
	if h.furtherIDs[key] == 0 {
		h.further = append(h.further, key)
		h.furtherIDs[key] = furtherThreads + len(h.further)
	}
	return h.furtherIDs[key]
}

func (h *handles) thread(id int) thread {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := id - furtherThreads - 1; i >= 0 && i < len(h.further) {
		return h.further[i]
	}
	return thread{id - 1, 1}
}

// refer returns a new id for a frame or a variable.
func (h *handles) refer(to reference) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastReference++
	h.references[h.lastReference] = to
	h.byRank[to.rank] = append(h.byRank[to.rank], h.lastReference)
	return h.lastReference
}

func (h *handles) referred(id int) (reference, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	to, known := h.references[id]
	if !known {
		return to, fault.New(fault.NotFound, "that frame or variable is gone, since its rank has moved on")
	}
	return to, nil
}

// expire drops the references of a rank that has moved on.
func (h *handles) expire(rank int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range h.byRank[rank] {
		delete(h.references, id)
	}
	delete(h.byRank, rank)
}

// fileID gives a file the same number in all ranks, so that the editor opens it once.
func (h *handles) fileID(file remoteFile) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, known := range h.files {
		if known.path == file.path {
			h.files[i] = file
			return i + 1
		}
	}
	h.files = append(h.files, file)
	return len(h.files)
}

func (h *handles) file(id int) (remoteFile, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if id < 1 || id > len(h.files) {
		return remoteFile{}, false
	}
	return h.files[id-1], true
}

// address writes an address as a plain number, which editors calculate with. That names no rank, so the rank whose
// stack has the address is noted for rankAt.
func (h *handles) address(rank int, address uint64) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.addressRanks) > maxInstructions {
		clear(h.addressRanks)
	}
	h.addressRanks[address] = rank
	return fmt.Sprintf("%#x", address)
}

func (h *handles) rankAt(address uint64) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.addressRanks[address]
}
