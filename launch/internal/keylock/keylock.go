// Package keylock lets the requests of one process take turns at things that are known by name.
package keylock

import (
	"context"
	"sync"
)

// Locks has a lock for each key. The zero value is ready for use.
type Locks struct {
	// held has, for each key that is locked, a channel that is closed when it is unlocked.
	held sync.Map
}

// Lock waits until nobody else holds key, or ctx ends.
func (l *Locks) Lock(ctx context.Context, key string) (unlock func(), err error) {
	own := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(key, own)
		if !taken {
			return func() {
				l.held.Delete(key)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
