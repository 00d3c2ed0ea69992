package filelock

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

var (
	// briefLocks counts the brief locks that this process holds or waits for.
	briefLocks atomic.Int64
	// briefGate is held to add to that count, and for all of BetweenBriefLocks.
	briefGate sync.Mutex
)

// LockBriefly is Lock for a lock that other processes wait for without a word, since it is held only for a moment.
// Take no other before it is unlocked.
func (f *Folder) LockBriefly(name string) (lock *Lock, unlock func(), err error) {
	briefGate.Lock()
	briefLocks.Add(1)
	briefGate.Unlock()
	lock, err = f.Lock(context.Background(), name)
	if err != nil {
		briefLocks.Add(-1)
		return nil, nil, err
	}
	return lock, func() {
		lock.Unlock()
		briefLocks.Add(-1)
	}, nil
}

// BetweenBriefLocks calls do while this process holds no brief lock. If that takes longer than patience, as when it
// waits for a stopped process itself, do is called anyway.
func BetweenBriefLocks(patience time.Duration, do func()) {
	briefGate.Lock()
	defer briefGate.Unlock()
	for deadline := time.Now().Add(patience); briefLocks.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	do()
}
