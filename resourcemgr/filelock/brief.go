package filelock

import (
	"context"
	"sync"
	"time"
)

// briefLocks counts the brief locks that this process holds or waits for.
var briefLocks struct {
	// gate is held to take one, and for all of BetweenBriefLocks.
	gate sync.Mutex

	mu    sync.Mutex
	count int
	// none is closed when the count has gone back to zero.
	none chan struct{}
}

// countBriefLocks changes the count. It returns a channel that is closed once there is none.
func countBriefLocks(change int) (none <-chan struct{}) {
	b := &briefLocks
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.count == 0 {
		b.none = make(chan struct{})
	}
	b.count += change
	if b.count == 0 {
		close(b.none)
	}
	return b.none
}

// LockBriefly is Lock for a lock that other processes wait for without a word, since it is held only for a moment.
// Take no other before it is unlocked.
func (f *Folder) LockBriefly(name string) (lock *Lock, unlock func(), err error) {
	briefLocks.gate.Lock()
	countBriefLocks(1)
	briefLocks.gate.Unlock()
	lock, err = f.Lock(context.Background(), name)
	if err != nil {
		countBriefLocks(-1)
		return nil, nil, err
	}
	return lock, func() {
		lock.Unlock()
		countBriefLocks(-1)
	}, nil
}

// BetweenBriefLocks calls do while this process holds no brief lock. If that takes longer than patience, as when it
// waits for a stopped process itself, do is called anyway.
func BetweenBriefLocks(patience time.Duration, do func()) {
	briefLocks.gate.Lock()
	defer briefLocks.gate.Unlock()
	select {
	case <-countBriefLocks(0):
	case <-time.After(patience):
	}
	do()
}
