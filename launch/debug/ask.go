package debug

import (
	"context"
	"sync"

	"slipway/launch/debug/relay"
)

// Ask sends a call to one rank at once, and returns the function that waits for its result.
func Ask[P, R any](s *Session, rank int, call relay.Call[P, R], params P) func(context.Context) (R, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.members[rank]; m != nil && !m.gone {
		return send(m, call, params)
	}
	return func(context.Context) (result R, _ error) { return result, relay.ErrGone }
}

// send sends a call to a rank, unless its relay is too old for that call.
func send[P, R any](m *member, call relay.Call[P, R], params P) func(context.Context) (R, error) {
	if !call.KnownTo(m.hello) {
		return func(context.Context) (result R, _ error) { return result, relay.ErrOlderRelay }
	}
	return call.Send(m.conn, params)
}

// answer is what one rank has said to a call that went to several.
type answer[R any] struct {
	rank   int
	result R
	err    error
}

// askAll sends a call to some ranks at once. It runs under the lock, and the function that it returns does not.
func askAll[P, R any](members []*member, call relay.Call[P, R], params func(*member) P) func(context.Context) []answer[R] {
	waits := make([]func(context.Context) (R, error), len(members))
	for i, m := range members {
		waits[i] = send(m, call, params(m))
	}
	return func(ctx context.Context) []answer[R] {
		answers := make([]answer[R], len(members))
		var all sync.WaitGroup
		for i, wait := range waits {
			all.Go(func() {
				answers[i].rank = members[i].Number
				answers[i].result, answers[i].err = wait(ctx)
			})
		}
		all.Wait()
		return answers
	}
}

func same[P any](params P) func(*member) P { return func(*member) P { return params } }
