package dap

import (
	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
)

// furtherThreads is the id before that of the first thread that is not its rank's first. Those are their rank plus 1.
const furtherThreads = 1 << 30

type thread struct{ rank, number int }

// reference is a frame, or something in one that holds variables.
type reference struct {
	rank int
	gdb.Container
	function string
	// indexed is whether it holds elements.
	indexed bool
}

// remoteFile is a source file that only the host has.
type remoteFile struct {
	rank int
	path string
}

// handles holds what the client knows by number. It is guarded by the server's lock.
type handles struct {
	further    []thread
	furtherIDs map[thread]int
	// references last while their rank is stopped, and made lists them by rank.
	references    map[int]reference
	made          map[int][]int
	lastReference int
	files         []remoteFile
	// owners holds the rank in whose stack an address was last seen.
	owners map[uint64]int
}

func (h *handles) threadID(rank, number int) int {
	key := thread{rank, number}
	if number <= 1 {
		return rank + 1
	}
	if h.furtherIDs[key] == 0 {
		if h.further = append(h.further, key); h.furtherIDs == nil {
			h.furtherIDs = map[thread]int{}
		}
		h.furtherIDs[key] = furtherThreads + len(h.further)
	}
	return h.furtherIDs[key]
}

func (s *server) thread(id int) thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := id - furtherThreads - 1; i >= 0 && i < len(s.further) {
		return s.further[i]
	}
	return thread{id - 1, 1}
}

func (s *server) refer(to reference) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.references == nil {
		s.references, s.made = map[int]reference{}, map[int][]int{}
	}
	s.lastReference++
	s.references[s.lastReference], s.made[to.rank] = to, append(s.made[to.rank], s.lastReference)
	return s.lastReference
}

func (s *server) referred(id int) (reference, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	to, known := s.references[id]
	if !known {
		return to, fault.New(fault.NotFound, "that frame or variable is gone, since its rank has moved on")
	}
	return to, nil
}

func (h *handles) expire(rank int) {
	for _, id := range h.made[rank] {
		delete(h.references, id)
	}
	delete(h.made, rank)
}

// fileID gives a file the same number in all ranks, so that the editor opens it once.
func (s *server) fileID(file remoteFile) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, known := range s.files {
		if known.path == file.path {
			s.files[i] = file
			return i + 1
		}
	}
	s.files = append(s.files, file)
	return len(s.files)
}

func (s *server) file(id int) (remoteFile, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id < 1 || id > len(s.files) {
		return remoteFile{}, false
	}
	return s.files[id-1], true
}
