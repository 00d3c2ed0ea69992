package store

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// Owner returns a name that is Alive, to every process, for as long as this one
// lives. A record holds it while its job is being sent, or has a terminal here.
func (s *Store) Owner() (string, error) {
	if err := s.prepare(); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner != "" {
		return s.owner, s.ownerLock.Renew(context.Background())
	}
	s.sweepOwners()
	owner := Token()
	lock, err := s.locks.Lock(context.Background(), "owners/"+owner)
	if err != nil {
		return "", err
	}
	s.owner, s.ownerLock = owner, lock
	return owner, nil
}

// Alive reports whether the process that got the name from Owner still runs.
func (s *Store) Alive(owner string) bool {
	if owner == "" {
		return false
	}
	s.mu.Lock()
	own := s.owner == owner
	s.mu.Unlock()
	return own || s.locks.Held("owners/"+filepath.Base(owner))
}

// sweepOwners removes the files of processes that were killed. A new file may not be locked yet.
func (s *Store) sweepOwners() {
	entries, _ := os.ReadDir(s.path("owners"))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > time.Hour && !s.locks.Held("owners/"+entry.Name()) {
			_ = os.Remove(s.path("owners", entry.Name()))
		}
	}
}

// Close gives up the name from Owner.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner != "" {
		s.ownerLock.Unlock()
		_ = os.Remove(s.path("owners", s.owner))
		s.owner, s.ownerLock = "", nil
	}
}
