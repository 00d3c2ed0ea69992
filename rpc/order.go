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

// queues keeps requests in their order of arrival, under any number of keys.
type queues struct {
	mu    sync.Mutex
	tails map[string]chan struct{}
}

var nobody = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// last returns a channel that closes when the last in the queue leaves it.
func (q *queues) last(key string) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if tail := q.tails[key]; tail != nil {
		return tail
	}
	return nobody
}

// join is last, and also takes the next place. Calls for one key must not overlap.
func (q *queues) join(key string) (earlier <-chan struct{}, leave func()) {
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
		if close(own); q.tails[key] == own {
			delete(q.tails, key)
		}
	})
}
