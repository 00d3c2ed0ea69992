package rpc

import "sync"

// inTurn acts after the earlier requests with the same key, while others go ahead.
// A request that is cancelled while it waits does not act.
func inTurn[R any](r *request, key string, act func() (R, error)) (result R, err error) {
	earlier, leave := r.turns.join(key)
	r.registered()
	if !isClosed(earlier) {
		select {
		case <-earlier:
		case <-r.ctx.Done():
		}
		if err := r.ctx.Err(); err != nil {
			// Those behind this request must still wait for those before it.
			go func() {
				<-earlier
				leave()
			}()
			return result, err
		}
	}
	defer leave()
	return act()
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

// sequencer keeps requests in their order of arrival, under any number of keys.
type sequencer struct {
	mu    sync.Mutex
	tails map[string]chan struct{}
}

var noPredecessor = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// last returns a channel that closes when the latest request under a key has left.
func (q *sequencer) last(key string) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if tail := q.tails[key]; tail != nil {
		return tail
	}
	return noPredecessor
}

// join takes the next place under a key. earlier closes when the request before it has left.
// Calls for one key must not overlap.
func (q *sequencer) join(key string) (earlier <-chan struct{}, leave func()) {
	earlier, own := q.last(key), make(chan struct{})
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.tails == nil {
		q.tails = map[string]chan struct{}{}
	}
	q.tails[key] = own
	return earlier, sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		close(own)
		if q.tails[key] == own {
			delete(q.tails, key)
		}
	})
}
