package monitor

import (
	"context"
	"errors"
	"time"

	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/records"
)

const (
	// BriefWait is how long a request waits for something that usually takes a moment, such as a manager's first answer.
	BriefWait = 3 * time.Second
	// LinkWait is how long a request that is under way waits for a dropped link to come back.
	LinkWait = time.Minute
)

// CatchUp starts the managers of those jobs that are live, and gives each a moment to bring them up to date.
// A job that it has not got to shows as stale. It fails only if ctx is cancelled meanwhile.
func (p *Pool) CatchUp(ctx context.Context, jobs ...*records.Record) error {
	pending := map[string]chan struct{}{}
	for _, r := range jobs {
		if pending[r.Manager] != nil || !p.needsFirstPoll(r) {
			continue
		}
		done := make(chan struct{})
		pending[r.Manager] = done
		p.background.Go(func() {
			defer close(done)
			p.awaitFirstPoll(r.Manager)
		})
	}
	timeout := time.After(BriefWait + FirstPause)
	for _, done := range pending {
		select {
		case <-done:
		case <-timeout:
			return nil
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			// A request whose own time is up still gets the jobs as they are.
			return nil
		}
	}
	return nil
}

func (p *Pool) needsFirstPoll(r *records.Record) bool {
	if r.State.Final() || r.Unsent || p.Paused(r.Manager) {
		return false
	}
	m := p.Running(r.Manager)
	return m == nil || (!m.hasPolled() && !m.IsCurrent(r))
}

// awaitFirstPoll starts a manager, and waits a while for its first look at its jobs. Until then they
// only show as stale: to put that on record would cost each start two writes for every live job.
func (p *Pool) awaitFirstPoll(manager string) {
	m, err := p.Connect(context.Background(), manager, managers.InPassing)
	if errors.Is(err, managers.ErrClosed) {
		return
	}
	if err != nil {
		// The manager's state says why it cannot start.
		p.jobs.MarkAllStale(manager)
		return
	}
	if !m.hasPolled() {
		m.AskAll(0)
	}
	select {
	case <-m.firstPoll:
	case <-m.Context().Done():
	case <-time.After(time.Until(m.began.Add(BriefWait))):
	}
}

// IsCurrent reports whether a running Monitor has seen to it that a record is up to date.
func (p *Pool) IsCurrent(r *records.Record) bool {
	m := p.Running(r.Manager)
	return m != nil && m.IsCurrent(r)
}

// ShowsStale reports whether a live job must be shown as stale, since no Monitor has looked into it.
// If so, clients hear of the job again once one has.
func (p *Pool) ShowsStale(r *records.Record) bool {
	if p.IsCurrent(r) {
		return false
	}
	p.shownStale.Store(r.ID, true)
	// The first poll may have ended just before that.
	return !p.IsCurrent(r)
}

// showFresh tells clients of the jobs that were shown as stale only because their manager had yet to ask.
func (p *Pool) showFresh(jobs []*records.Record) {
	for _, r := range jobs {
		if _, was := p.shownStale.LoadAndDelete(r.ID); was {
			// A record that cannot be read says so to whoever asks for it.
			_, _ = p.jobs.Update(r, func(r *records.Record) { r.Revision++ })
		}
	}
}
