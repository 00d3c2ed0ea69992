package debug

import (
	"context"
	"maps"

	"slipway/launch/debug/relay"
)

// SetFilters turns exception filters on or off in all ranks. It does not wait for them, but later requests do.
func (s *Session) SetFilters(filters map[string]bool) {
	if len(filters) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filters = maps.Clone(filters)
	answers := askAll(s.live(nil), relay.SetFilters, same(s.filters))
	go func() {
		if err := failureOf(answers(context.Background())); err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.observer.Note("exception filters cannot be set:\n" + err.Error())
		}
	}()
}
