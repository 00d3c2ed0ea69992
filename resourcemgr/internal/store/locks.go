package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
)

// stripes is the number of locks. Every version that shares a folder must agree on it.
const stripes = 64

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
	lock, unlockAll, err := s.locks.LockBriefly(fmt.Sprint("locks/", stripe(name)))
	if err != nil {
		unlockHere()
		return nil, err
	}
	s.held[stripe(name)].Store(lock)
	return func() {
		s.held[stripe(name)].Store(nil)
		unlockAll()
		unlockHere()
	}, nil
}

// checkLock fails if the caller has lost a name's lock, so that what it has read under it may be out of date.
func (s *Store) checkLock(name string) error {
	if lock := s.held[stripe(name)].Load(); lock != nil && lock.Lost() {
		return fmt.Errorf("another machine has taken over the lock of %s, since this process stood still; try again", name)
	}
	return nil
}

// Turn is filelock's, which may be held for long. No other name shares it.
func (s *Store) Turn(ctx context.Context, name, purpose string, waiting func(holder string)) (unlock func(), err error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	key := fmt.Sprintf("turn.%x", sha256.Sum256([]byte(name)))[:32]
	return s.locks.Turn(ctx, "locks/"+key, purpose, waiting)
}
