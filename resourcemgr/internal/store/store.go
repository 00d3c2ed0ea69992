// Package store keeps job records in a folder that several Slipway processes
// share, also over NFS. It does not look inside a record.
//
//	records/ID.json   one record, replaced whole
//	live/TIME.ID      a file for each job that has not ended, with its later states
//	ended/TIME.ID     the same file, emptied, once it has
//	changes           a line for each write, which other processes follow
//	locks/, owners/   files to lock
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Store is one state folder. It touches the disk only when it is used.
type Store struct {
	root string

	mu       sync.Mutex
	prepared bool
	owner    *flock.Flock
	stripes  [stripes]sync.Mutex
}

// stripes is the number of locks. Every version that shares a folder must agree on it.
const stripes = 64

// New returns the store in root.
func New(root string) *Store { return &Store{root: root} }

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

// Kept returns the folder for what has been brought home from a job's host.
func (s *Store) Kept(id string) string { return s.path("kept", fileName(id)) }

func (s *Store) prepare() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, folder := range []string{"records", liveFolder, endedFolder, "locks", "owners"} {
		if s.prepared {
			break
		}
		if err := os.MkdirAll(s.path(folder), 0o700); err != nil {
			return fmt.Errorf("cannot make Slipway's state folder: %w", err)
		}
	}
	s.prepared = true
	return nil
}

func stripe(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) % stripes }

// LockHere excludes every other holder of the name in this process, until unlock is called.
func (s *Store) LockHere(name string) (unlock func()) {
	s.stripes[stripe(name)].Lock()
	return s.stripes[stripe(name)].Unlock
}

// Lock is LockHere for all processes. Names share locks, so hold only one at a time.
func (s *Store) Lock(name string) (unlock func(), err error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	unlockHere := s.LockHere(name)
	file := lockFile(s.path("locks", fmt.Sprint(stripe(name))))
	if err := file.Lock(); err != nil {
		unlockHere()
		return nil, fmt.Errorf("cannot lock %s: %w", file.Path(), err)
	}
	return func() {
		_ = file.Close()
		unlockHere()
	}, nil
}

// Turn is a lock that may be held for long. No other name shares it.
func (s *Store) Turn(ctx context.Context, name string) (unlock func(), err error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	key := fmt.Sprintf("turn.%x", sha256.Sum256([]byte(name)))[:32]
	file := lockFile(s.path("locks", key))
	if _, err := file.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot lock %s: %w", file.Path(), err))
	}
	return func() { _ = file.Close() }, nil
}

// lockFile opens for writing, since NFS grants an exclusive lock only then.
func lockFile(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600))
}

// Read returns a record, or an error that wraps fs.ErrNotExist.
func (s *Store) Read(id string) ([]byte, error) { return os.ReadFile(s.Path(id)) }

// Entry is a job's place in the index.
type Entry struct {
	ID        string
	Submitted time.Time
	Live      bool
}

// Write replaces a record, whole or not at all. The caller holds the id's lock.
// before is the entry that the job had, or nil for a new job, which needs a Flush.
func (s *Store) Write(before *Entry, entry Entry, data []byte) error {
	// The index may call an ended job live, but never the other way round.
	moves := before == nil || before.Live != entry.Live
	if moves && entry.Live {
		if err := s.Index(entry); err != nil {
			return err
		}
	}
	if err := WriteFile(s.Path(entry.ID), data, 0o600); err != nil {
		if before == nil {
			_ = os.Remove(s.marker(entry))
		}
		return err
	}
	if before != nil && before.Live {
		_ = os.Truncate(s.marker(*before), 0)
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
	for _, entry.Live = range []bool{true, false} {
		_ = os.Remove(s.marker(entry))
	}
	s.announce(entry.ID)
	return nil
}

// SetAside renames a record that cannot be read, and returns its new path.
func (s *Store) SetAside(id string) (string, error) {
	path := s.Path(id) + ".damaged-" + Token()
	return path, os.Rename(s.Path(id), path)
}

const temporaryPrefix = ".new-"

// WriteFile replaces a file so that neither a crash nor a full disk leaves part of it.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix+Token())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		_, err = file.Write(data)
		if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
			err = os.Rename(temporary, path)
		}
	}
	if err != nil {
		_ = os.Remove(temporary)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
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
