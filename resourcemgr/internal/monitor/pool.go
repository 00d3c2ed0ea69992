package monitor

import (
	"cmp"
	"context"
	"sync"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// Managers is what a Pool needs of the managers.
type Managers interface {
	Config(name string) (managers.Config, *definitions.Definition, error)
	Connect(ctx context.Context, name string, why managers.Occasion) (*managers.Connection, error)
	Paused(name string) bool
}

// Pool holds a Monitor for each connected manager.
type Pool struct {
	// Current, unless it is nil, hears of the jobs that are still live after a manager's first look at them.
	Current func(*records.Record)

	managers  Managers
	jobs      Records
	canceller Canceller

	background sync.WaitGroup
	// shownStale holds the ids of the jobs that were shown as stale, though their records do not say so.
	shownStale sync.Map

	mu       sync.Mutex
	monitors map[string]*Monitor
}

// NewPool returns a Pool, whose Start must hear of each new connection.
func NewPool(registry Managers, jobs Records, canceller Canceller) *Pool {
	return &Pool{managers: registry, jobs: jobs, canceller: canceller, monitors: map[string]*Monitor{}}
}

// Start monitors a connection's jobs until it ends.
func (p *Pool) Start(connection *managers.Connection) {
	m := newMonitor(connection, p.jobs, p.canceller)
	if connection.Reconnected {
		m.AskAll(0)
	}
	p.mu.Lock()
	p.monitors[connection.Config.Name] = m
	p.mu.Unlock()
	p.background.Go(m.watchInbox)
	p.background.Go(func() { m.pollScheduler(func() { p.afterFirstPoll(m.LiveJobs()) }) })
}

func (p *Pool) afterFirstPoll(live []*records.Record) {
	p.showFresh(live)
	if p.Current == nil {
		return
	}
	for _, r := range live {
		p.Current(r)
	}
}

// Wait waits for the Pool's goroutines, once the managers are closed.
func (p *Pool) Wait() { p.background.Wait() }

// Running returns a manager's Monitor, or nil if it is not connected.
func (p *Pool) Running(manager string) *Monitor {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.monitors[manager]; m != nil && m.Context().Err() == nil {
		return m
	}
	return nil
}

// Of returns the Monitor of a connection. If that has ended, the Monitor only serves the request in hand.
func (p *Pool) Of(connection *managers.Connection) *Monitor {
	if m := p.Running(connection.Config.Name); m != nil && m.Connection == connection {
		return m
	}
	return newMonitor(connection, p.jobs, p.canceller)
}

// Paused reports whether the user has stopped a manager.
func (p *Pool) Paused(manager string) bool { return p.managers.Paused(manager) }

// Connect returns a manager's Monitor, and starts the manager if need be.
func (p *Pool) Connect(ctx context.Context, manager string, why managers.Occasion) (*Monitor, error) {
	connection, err := p.managers.Connect(ctx, manager, why)
	if err != nil {
		return nil, err
	}
	return p.Of(connection), nil
}

// ConnectFor is Connect for the host that has a job's files. It fails if the job's manager now leads elsewhere.
func (p *Pool) ConnectFor(ctx context.Context, r *records.Record, why managers.Occasion) (*Monitor, error) {
	// Followed outputs ask often, so they are spared the reading of the manager's file.
	if m := p.Running(r.Manager); why == managers.InPassing && m != nil && !m.Lost() && m.Config.Host == r.Host {
		return m, nil
	}
	config, _, err := p.managers.Config(r.Manager)
	if fault.Is(err, fault.NotFound) || (err == nil && config.Host != r.Host) {
		return nil, errMoved(r)
	}
	m, err := p.Connect(ctx, r.Manager, why)
	if err == nil && m.Config.Host != r.Host {
		// The manager's file cannot be read, or has just been edited.
		return nil, errMoved(r)
	}
	return m, err
}

func errMoved(r *records.Record) error {
	return fault.New(fault.NotFound, "job %s is on %s, where the manager %s no longer leads; add it again with that host",
		r.ID, cmp.Or(r.Host, "this machine"), r.Manager)
}

// JobChanged must hear of each change to a record that clients can see.
func (p *Pool) JobChanged(r *records.Record) {
	if r.State.Final() {
		p.shownStale.Delete(r.ID)
	}
	m := p.Running(r.Manager)
	if m == nil {
		return
	}
	m.changes.Add(1)
	if r.State.Final() && r.State != lifecycle.Completed && len(p.jobs.Dependants(r.ID)) > 0 {
		m.AskUnsettled()
	}
	if len(p.jobs.JobsWithin(r)) > 0 {
		// The allocation's start or end decides what becomes of them.
		m.askKeepers(settleDelay)
	}
}

// JobForgotten must hear of each record that is erased.
func (p *Pool) JobForgotten(id string) { p.shownStale.Delete(id) }
