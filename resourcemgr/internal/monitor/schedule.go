package monitor

import (
	"context"
	"sync"
	"time"

	"slipway/resourcemgr/internal/notify"
)

const (
	// ConfirmDelay gathers a burst of submissions into one query, and gives the
	// scheduler time to say why a job waits.
	ConfirmDelay = time.Second
	// A job whose end awaits the scheduler's account is asked about after settleDelay, which gathers
	// the jobs that end together, and then after pauses that double from FirstPause.
	settleDelay = 20 * time.Millisecond
	// FirstPause is about the least that a scheduler takes to notice that a job has ended.
	FirstPause = 150 * time.Millisecond
)

// schedule says when the scheduler is next asked.
type schedule struct {
	changed notify.Signal

	mu sync.Mutex
	// all is when every live job is due; fresh those not yet confirmed; unsettled those about to end. Zero is never.
	all, fresh, unsettled time.Time
	// within is when the jobs within allocations are due.
	within time.Time
	// pause is the next one between two queries about unsettled jobs.
	pause time.Duration
}

func newSchedule() *schedule {
	return &schedule{changed: notify.New(), all: time.Now().Add(ConfirmDelay), pause: FirstPause}
}

// AskAll brings the next status query about all live jobs forward, to within delay.
func (m *Monitor) AskAll(delay time.Duration) {
	m.schedule.change(func(s *schedule, now time.Time) { s.all = earlier(s.all, now.Add(delay)) })
}

// AskFresh plans a status query about the jobs whose state the scheduler has yet to confirm.
func (m *Monitor) AskFresh() {
	m.schedule.change(func(s *schedule, now time.Time) { s.fresh = now.Add(ConfirmDelay) })
}

// AskUnsettled plans a status query about the jobs that are about to end.
func (m *Monitor) AskUnsettled() {
	m.schedule.change(func(s *schedule, now time.Time) {
		s.unsettled, s.pause = earlier(s.unsettled, now.Add(settleDelay)), FirstPause
	})
}

func (m *Monitor) askUnsettledAgain() {
	m.schedule.change(func(s *schedule, now time.Time) {
		s.unsettled = earlier(s.unsettled, now.Add(s.pause))
		s.pause = max(min(2*s.pause, m.PollInterval()), FirstPause)
	})
}

func (s *schedule) change(change func(s *schedule, now time.Time)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s, time.Now())
	s.changed.Send()
}

func earlier(due, other time.Time) time.Time {
	if due.IsZero() || (!other.IsZero() && other.Before(due)) {
		return other
	}
	return due
}

// await waits until a query is due, and reports false if ctx ends first.
func (s *schedule) await(ctx context.Context) bool {
	for {
		s.mu.Lock()
		next := earlier(earlier(s.all, s.fresh), earlier(s.unsettled, s.within))
		s.mu.Unlock()
		select {
		case <-ctx.Done():
			return false
		case <-s.changed:
		case <-time.After(time.Until(next)):
			return true
		}
	}
}

// dueJobs says which kinds of jobs a query is to be about.
type dueJobs struct{ all, fresh, unsettled, within bool }

// take returns what is due now, and takes that off the schedule. The first query is about all jobs.
func (s *schedule) take(first bool, pollInterval time.Duration) dueJobs {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	take := func(when *time.Time) bool {
		reached := !when.IsZero() && !when.After(now)
		if reached {
			*when = time.Time{}
		}
		return reached
	}
	due := dueJobs{all: take(&s.all) || first, fresh: take(&s.fresh), unsettled: take(&s.unsettled), within: take(&s.within)}
	if due.all {
		s.all = now.Add(pollInterval)
	}
	return due
}
