package resourcemgr

import (
	"context"
	"errors"
	"time"
)

// patience is how long a request waits for a manager's first answer.
const patience = 3 * time.Second

// catchUp starts the managers of the live jobs among records, and gives each a
// moment to bring them up to date. A job that it has not got to shows as stale.
// It reports whether ctx was cancelled while it waited.
func (s *Service) catchUp(ctx context.Context, records ...*record) (cancelled bool) {
	var starts []chan struct{}
	seen := map[string]bool{}
	for _, r := range records {
		session := s.running(r.Manager)
		if r.State.Final() || r.Unsent || seen[r.Manager] || (session != nil && (session.isSwept() || session.vouches(r))) || s.paused(r.Manager) {
			continue
		}
		done := make(chan struct{})
		seen[r.Manager], starts = true, append(starts, done)
		s.background.Go(func() {
			defer close(done)
			s.sweep(r.Manager)
		})
	}
	impatient := time.After(patience + firstPause)
	for _, done := range starts {
		select {
		case <-done:
		case <-impatient:
			return false
		case <-ctx.Done():
			return errors.Is(ctx.Err(), context.Canceled)
		}
	}
	return false
}

// sweep waits a while for a manager's first look at its jobs. Until then they only show as
// stale: to put that on record would cost each start two writes for every live job.
func (s *Service) sweep(manager string) {
	// A manager that cannot start says why in its state.
	session, err := s.obtain(s.ctx, manager, inPassing)
	if err != nil {
		for _, r := range s.jobs.liveRecords(manager) {
			if s.ctx.Err() == nil {
				s.markStale(r)
			}
		}
		return
	}
	if !session.isSwept() {
		session.askAll(0)
	}
	select {
	case <-session.swept:
	case <-session.ctx.Done():
	case <-time.After(time.Until(session.began.Add(patience))):
	}
}
