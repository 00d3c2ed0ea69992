// Package store keeps job records in a folder that several Slipway processes
// share, also over NFS. It does not look inside a record.
//
//	records/ID.json   one record, replaced whole
//	live/TIME.ID      a file for each job that has not ended, with its later states
//	ended/TIME.ID     the same file, emptied, once it has
//	kept/ID           files that were fetched from the job's host
//	changes           a line for each write, which other processes follow
//	locks/, owners/   files to lock
//	leases/           their locks, where the file system has no flock
package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"slipway/resourcemgr/filelock"
)

// Store is one state folder. It touches the disk only when it is used.
type Store struct {
	root string
	// writer tells this Store's announcements from those of other processes, on any machine.
	writer string

	locks *filelock.Folder

	mu        sync.Mutex
	prepared  bool
	owner     string
	ownerLock *filelock.Lock

	stripes [stripes]sync.Mutex
	// held has the lock of each stripe that this process holds for all processes.
	held [stripes]atomic.Pointer[filelock.Lock]
}

// New returns the store in root.
func New(root string) *Store { return &Store{root: root, writer: Token(), locks: filelock.In(root)} }

func (s *Store) path(parts ...string) string {
	return filepath.Join(s.root, filepath.Join(parts...))
}

// fileName keeps "Run" and "run" apart where file names ignore letter case.
func fileName(id string) string {
	var name strings.Builder
	for _, c := range id {
		if 'A' <= c && c <= 'Z' {
			name.WriteByte('+')
		}
		name.WriteRune(c)
	}
	return name.String()
}

func idOf(name string) string { return strings.ReplaceAll(name, "+", "") }

// Path returns the file of a record.
func (s *Store) Path(id string) string { return s.path("records", fileName(id)+".json") }

// Kept returns the folder for the files that have been fetched from a job's host.
func (s *Store) Kept(id string) string { return s.path("kept", fileName(id)) }

// prepare makes the store's folders, once.
func (s *Store) prepare() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prepared {
		return nil
	}
	for _, folder := range []string{"records", liveFolder, endedFolder, "locks", "owners"} {
		if err := os.MkdirAll(s.path(folder), 0o700); err != nil {
			return fmt.Errorf("cannot make Slipway's state folder: %w", err)
		}
	}
	s.prepared = true
	return nil
}

// Entry is a job's place in the index.
type Entry struct {
	ID        string
	Submitted time.Time
	Live      bool
}

// Write replaces a record, whole or not at all. The caller holds the id's lock.
// before is the entry that the job had, or nil for a new job, which needs a Flush.
func (s *Store) Write(before *Entry, entry Entry, data []byte) error {
	if err := s.checkLock(entry.ID); err != nil {
		return err
	}
	// The index may call an ended job live, but never the other way round.
	moves := before == nil || before.Live != entry.Live
	if moves && entry.Live {
		if err := s.Index(entry); err != nil {
			return err
		}
	}
	if err := WriteFile(s.Path(entry.ID), data, 0o600); err != nil {
		if before == nil {
			_ = os.Remove(s.indexFile(entry))
		}
		return err
	}
	if before != nil && before.Live {
		_ = os.Truncate(s.indexFile(*before), 0)
	}
	if moves && !entry.Live {
		// Whoever next reads the live jobs tries again.
		_ = s.Index(entry)
	}
	s.announce(entry.ID)
	return nil
}

// Remove deletes a record. The caller holds the id's lock.
func (s *Store) Remove(entry Entry) error {
	if err := os.Remove(s.Path(entry.ID)); err != nil {
		return err
	}
	for _, live := range []bool{true, false} {
		entry.Live = live
		_ = os.Remove(s.indexFile(entry))
	}
	s.announce(entry.ID)
	return nil
}

// SetAside renames a record that cannot be read, and returns its new path.
func (s *Store) SetAside(id string) (string, error) {
	path := s.Path(id) + ".damaged-" + Token()
	return path, os.Rename(s.Path(id), path)
}

// Flush makes the names of new records survive a power cut, where the system can.
func (s *Store) Flush() {
	if folder, err := os.Open(s.path("records")); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// Token returns random text for a name.
func Token() string { return strings.ToLower(rand.Text()[:10]) }

// Installation returns a name for this state folder, which keeps its inbox apart
// from those of other machines that use the same account on a cluster.
func (s *Store) Installation() (string, error) {
	if name, err := os.ReadFile(s.path("installation")); err == nil {
		return strings.TrimSpace(string(name)), nil
	}
	unlock, err := s.Lock("installation")
	if err != nil {
		return "", err
	}
	defer unlock()
	name, err := os.ReadFile(s.path("installation"))
	if errors.Is(err, fs.ErrNotExist) {
		name = []byte(Token())
		err = WriteFile(s.path("installation"), name, 0o600)
	}
	return strings.TrimSpace(string(name)), err
}
