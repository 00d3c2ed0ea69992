package resourcemgr

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
)

// occasion is why a manager is wanted, which decides whether a start that failed is tried again.
type occasion int

const (
	// inPassing is for monitoring, and for requests that only look, which editors make on a timer.
	inPassing occasion = iota
	// onRequest is for a request that acts.
	onRequest
	// byName is for manager/start.
	byName
)

// attempt is one start of a manager. All who want the manager meanwhile share it.
type attempt struct {
	config Config
	cancel context.CancelFunc
	// asked is whether its login failed after a prompt.
	asked atomic.Bool
	// lost is whether it only stands for a link that has died.
	lost bool

	// The rest is set when done closes.
	done    chan struct{}
	session *session
	err     error
	ended   time.Time
	// pause is how long monitoring waits before the next attempt.
	pause time.Duration
}

// refused reports whether trying again could lock the account, or pester the user.
func (a *attempt) refused() bool { return fault.Is(a.err, fault.Auth) || a.asked.Load() }

func (a *attempt) mayRepeat(why occasion) bool {
	// The requests of a piped file arrive within this time.
	const burst = 2 * time.Second
	switch {
	case why == byName || a.config.Host == "":
		return true
	case why == onRequest:
		return !a.refused() || time.Since(a.ended) > burst
	}
	return !a.refused() && time.Since(a.ended) >= a.pause
}

// use returns a manager's session, for a request that acts.
func (s *Service) use(ctx context.Context, name string) (*session, error) {
	return s.obtain(ctx, name, onRequest)
}

// obtain returns a manager's session, starting it or taking over new settings as needed.
func (s *Service) obtain(ctx context.Context, name string, why occasion) (*session, error) {
	config, definition, err := s.Config(name)
	if err != nil {
		// A slip in an editor must not cut a running manager off from its jobs.
		if session := s.running(config.Name); session != nil {
			return session, nil
		}
		return nil, err
	}
	s.follow()
	m := s.manager(config.Name)
	if session := s.running(config.Name); session != nil && session.lost() {
		session.abandonLink()
	}
	s.mu.Lock()
	session, a := m.session, m.attempt
	if session != nil && reflect.DeepEqual(session.config, config) {
		s.mu.Unlock()
		session.tools.Store(session.toolsFor(definition))
		return session, nil
	}
	if a == nil || !reflect.DeepEqual(a.config, config) || (a.err != nil && a.mayRepeat(why)) {
		a = s.start(m, config, definition, why)
	}
	s.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-a.done:
	}
	if a.lost && why != inPassing {
		return s.obtain(ctx, name, why)
	}
	return a.session, a.err
}

// start runs under the lock. A login goes on if the request that began it is cancelled.
func (s *Service) start(m *manager, config Config, definition *definitions.Definition, why occasion) *attempt {
	const shortest, longest = 500 * time.Millisecond, 30 * time.Second
	ctx, cancel := context.WithCancel(s.ctx)
	a := &attempt{config: config, cancel: cancel, done: make(chan struct{}), pause: shortest}
	if m.attempt != nil {
		a.pause = min(max(2*m.attempt.pause, shortest), longest)
	}
	m.end()
	m.attempt, m.paused, m.shown.Config, m.shown.Capabilities = a, false, config, capabilities(definition)
	if why != inPassing || m.shown.State != failing {
		s.show(m, starting, nil)
	}
	s.background.Go(func() {
		defer cancel()
		session, err := s.newSession(ctx, m, config, definition, &a.asked)
		s.mu.Lock()
		defer s.mu.Unlock()
		defer close(a.done)
		switch a.session, a.err, a.ended = session, err, time.Now(); {
		case m.attempt != a || s.ctx.Err() != nil:
			if session != nil {
				session.stop()
			}
			a.session, a.err = nil, fault.New(fault.Unreachable, "the manager %s was stopped or changed while it started", config.Name)
		case err != nil && a.refused() && !fault.Is(err, fault.Auth):
			// Clients tell by the kind that the manager waits for the user.
			s.show(m, failing, fault.New(fault.Auth, "%v\nthe login needs your answers, so it is not tried again by itself", err))
		case err != nil:
			s.show(m, failing, err)
			s.keepTrying(m)
		default:
			m.attempt, m.session, m.wanted = nil, session, false
			s.show(m, running, nil)
			session.monitor()
		}
	})
	return a
}

// end ends the monitoring, or the start. Commands that are under way finish.
func (m *manager) end() {
	if m.session != nil {
		m.session.stop()
	}
	if m.attempt != nil {
		m.attempt.cancel()
	}
	m.session, m.attempt = nil, nil
}

func (s *Service) paused(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.managers[name] != nil && s.managers[name].paused
}
