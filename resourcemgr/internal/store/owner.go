package store

import (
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
	if s.owner == nil {
		s.sweepOwners()
		owner := lockFile(s.path("owners", Token()))
		if err := owner.Lock(); err != nil {
			return "", err
		}
		s.owner = owner
	}
	return filepath.Base(s.owner.Path()), nil
}

// Alive reports whether the process that got the name from Owner still runs.
func (s *Store) Alive(owner string) bool {
	s.mu.Lock()
	own := s.owner != nil && filepath.Base(s.owner.Path()) == owner
	s.mu.Unlock()
	// NFS has one lock for each process, which a probe of our own would release.
	return own || s.held(owner)
}

func (s *Store) held(owner string) bool {
	if owner == "" {
		return false
	}
	path := s.path("owners", filepath.Base(owner))
	if _, err := os.Stat(path); err != nil {
		return false
	}
	probe := lockFile(path)
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// sweepOwners removes the files of processes that were killed. A new file may not be locked yet.
func (s *Store) sweepOwners() {
	entries, _ := os.ReadDir(s.path("owners"))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > time.Hour && !s.held(entry.Name()) {
			_ = os.Remove(s.path("owners", entry.Name()))
		}
	}
}

// Close gives up the name from Owner.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owner != nil {
		_ = s.owner.Close()
		_ = os.Remove(s.owner.Path())
		s.owner = nil
	}
}
