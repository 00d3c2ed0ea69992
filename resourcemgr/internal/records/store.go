package records

import (
	"context"
	"path/filepath"
	"sync"

	"slipway/resourcemgr/internal/notify"
	"slipway/resourcemgr/internal/store"
)

// Listener hears of the changes to jobs. Its functions must not block, nor change a record.
type Listener struct {
	// Changed gets each change that clients can see. Those of one job come in order.
	Changed   func(*Record)
	Forgotten func(id string)
	// Polled, if it is set, is called once a second after Follow. What else is polled can share that wake-up.
	Polled func()
}

// Store reads and changes records, and keeps the live ones in memory.
type Store struct {
	disk     *store.Store
	listener Listener
	arrays   arrays

	startFollowing sync.Once
	following      sync.WaitGroup
	closed         chan struct{}
	closeOnce      sync.Once

	mu sync.Mutex
	// live holds its records without their launches, and liveCounts how many of them each manager has.
	live       map[string]*Record
	liveCounts map[string]int
	// unsaved holds what a full or read-only disk refused, so that this process still tells the truth.
	unsaved  map[string]unsavedRecord
	watchers map[string][]notify.Signal
}

// New returns the Store on a state folder. It reads nothing until it is used.
func New(disk *store.Store, listener Listener) *Store {
	return &Store{
		disk:       disk,
		listener:   listener,
		arrays:     arrays{byID: map[string]reading{}},
		closed:     make(chan struct{}),
		live:       map[string]*Record{},
		liveCounts: map[string]int{},
		unsaved:    map[string]unsavedRecord{},
		watchers:   map[string][]notify.Signal{},
	}
}

// Close stops following other processes.
func (s *Store) Close() {
	s.closeOnce.Do(func() { close(s.closed) })
	s.following.Wait()
}

// Owner returns the name by which a record says that this process is sending its job.
func (s *Store) Owner() (string, error) { return s.disk.Owner() }

// Flush makes new records survive a power cut.
func (s *Store) Flush() { s.disk.Flush() }

// Turn takes a lock among all processes, under which records may be read and changed.
func (s *Store) Turn(ctx context.Context, name, purpose string, waiting func(holder string)) (unlock func(), err error) {
	return s.disk.Turn(ctx, name, purpose, waiting)
}

// KeptFolder returns the local folder for copies from a job's host, or "" if the job is on this machine.
func (s *Store) KeptFolder(r *Record) string {
	if r.Host == "" {
		return ""
	}
	// A job that takes over a forgotten one's id has another folder.
	return filepath.Join(s.disk.Kept(r.ID), r.Folder)
}
