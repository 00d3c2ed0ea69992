package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"os"
	"time"

	"github.com/gofrs/flock"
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
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("cannot lock %s: %w", file.Path(), err)
	}
	return func() { _ = file.Close() }, nil
}

// lockFile opens for writing, since NFS grants an exclusive lock only then.
func lockFile(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600))
}
