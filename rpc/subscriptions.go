package rpc

import (
	"context"
	"log/slog"
	"strings"
	"sync"
)

// subscriptions holds the follows and watches, each under a key. A new one
// replaces the one with its key, so that nothing is sent twice.
type subscriptions struct {
	mu     sync.Mutex
	active map[string]*subscription
}

type subscription struct {
	ctx context.Context
	end func()
}

func (s *subscriptions) begin(key string) *subscription {
	ctx, cancel := context.WithCancel(context.Background())
	own := &subscription{ctx: ctx}
	own.end = func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.active[key] == own {
			delete(s.active, key)
		}
	}
	s.mu.Lock()
	if s.active == nil {
		s.active = map[string]*subscription{}
	}
	replaced := s.active[key]
	s.active[key] = own
	s.mu.Unlock()
	if replaced != nil {
		replaced.end()
	}
	return own
}

// end ends the subscriptions whose keys are, or start with the words of, key.
func (s *subscriptions) end(key string) {
	s.endWhere(func(other string) bool { return strings.HasPrefix(other+" ", key+" ") })
}

func (s *subscriptions) endWhere(matches func(key string) bool) {
	var ending []*subscription
	s.mu.Lock()
	for key, subscription := range s.active {
		if matches(key) {
			ending = append(ending, subscription)
		}
	}
	s.mu.Unlock()
	for _, subscription := range ending {
		subscription.end()
	}
}

// run gives work a context that ends with ctx, with the subscription, or when stop closes.
func (s *subscription) run(ctx context.Context, stop <-chan struct{}, work func(context.Context) error) {
	defer s.end()
	go func() {
		select {
		case <-ctx.Done():
		case <-stop:
		case <-s.ctx.Done():
		}
		s.end()
	}()
	if err := work(s.ctx); err != nil && s.ctx.Err() == nil {
		slog.Warn("a follow or watch has ended", "error", err)
	}
}
