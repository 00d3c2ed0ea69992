package filelock

import (
	"context"
	"sync"
	"time"
)

// briefLocks is held for reading along with each brief lock of this process.
var briefLocks sync.RWMutex

// LockBriefly is Lock for a lock that other processes wait for without a word, since it is held only for a moment.
// Take no other before it is unlocked.
func (f *Folder) LockBriefly(name string) (lock *Lock, unlock func(), err error) {
	briefLocks.RLock()
	lock, err = f.Lock(context.Background(), name)
	if err != nil {
		briefLocks.RUnlock()
		return nil, nil, err
	}
	return lock, func() {
		lock.Unlock()
		briefLocks.RUnlock()
	}, nil
}

// BetweenBriefLocks calls do while this process holds no brief lock. If that takes longer than patience, as when it
// waits for a stopped process itself, do is called anyway.
func BetweenBriefLocks(patience time.Duration, do func()) {
	free, done := make(chan struct{}), make(chan struct{})
	defer close(done)
	go func() {
		briefLocks.Lock()
		defer briefLocks.Unlock()
		close(free)
		<-done
	}()
	select {
	case <-free:
	case <-time.After(patience):
	}
	do()
}
