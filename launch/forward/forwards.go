// Package forward leads loopback ports on this machine to loopback ports on the nodes of jobs.
//
//	client ─ listener ─ tunnel.Near ═ SSH ═ hub ─ TLS ─ relay, with tunnel.Far ─ server
//
// Each forward has a relay of its own, and those of a manager share a hub, which takes one SSH session.
// A forward has a goroutine that keeps its tunnel, one that follows its job, and one for each listener and
// each connection. All end with the job, at End, or at Close.
package forward

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/activity"
	"slipway/launch/debug/jobrelays"
	"slipway/launch/internal/jobinfo"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// closeTimeout bounds Close, which would otherwise wait for a link that is frozen.
const closeTimeout = 5 * time.Second

// Jobs is what Forwards needs to know about jobs.
type Jobs interface {
	jobinfo.Source
	Observe(
		ctx context.Context, id string, task int, until lifecycle.State, see func(resourcemgr.Job),
	) (resourcemgr.Job, error)
}

// Ranks finds the processes of a job.
type Ranks interface {
	Find(ctx context.Context, id string, task int) (resourcemgr.Found, error)
}

// Relays reaches the nodes of jobs.
type Relays interface {
	PortRoute(ctx context.Context, job *jobinfo.Job, settings map[string]any) (jobrelays.PortRoute, error)
	OpenPortHub(ctx context.Context, route jobrelays.PortRoute, progress activity.Progress) (*jobrelays.PortHub, error)
}

// Forwards holds the forwards of this process.
type Forwards struct {
	jobs   Jobs
	ranks  Ranks
	relays Relays
	hubs   *hubs

	// lifetime ends at Close, which then waits for running.
	lifetime context.Context
	end      context.CancelCauseFunc
	running  sync.WaitGroup

	mu  sync.Mutex
	all []*forward
}

// New returns Forwards that has none yet.
func New(jobs Jobs, ranks Ranks, relays Relays) *Forwards {
	s := &Forwards{jobs: jobs, ranks: ranks, relays: relays, hubs: newHubs(relays)}
	s.lifetime, s.end = context.WithCancelCause(context.Background())
	return s
}

// Close ends all forwards. Their jobs go on.
func (s *Forwards) Close() {
	s.mu.Lock()
	s.end(fault.New(fault.Cancelled, "Slipway has ended"))
	s.mu.Unlock()
	ended := make(chan struct{})
	go func() {
		s.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(closeTimeout):
	}
}

// Pending is a request for a forward, on which Wait must be called.
type Pending struct{ forward *forward }

// Begin starts a forward, unless there is such a one. It does not wait. Once the forward has an address,
// tell gets each of its states, in order, and must not wait either.
func (s *Forwards) Begin(request Request, tell func(Forward)) (Pending, error) {
	if err := request.check(); err != nil {
		return Pending{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime.Err() != nil {
		return Pending{}, context.Cause(s.lifetime)
	}
	for _, f := range s.all {
		if f.has(request.Ports) && f.request.rank() == request.rank() && f.news.expect() {
			return Pending{f}, nil
		}
	}
	f := newForward(s, request, tell)
	f.news.expect()
	s.all = append(s.all, f)
	s.running.Go(func() {
		f.run()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.all = slices.DeleteFunc(s.all, func(other *forward) bool { return other == f })
	})
	return Pending{f}, nil
}

// Wait returns the forward once it has an address. If all who wait give up before then, it ends.
func (p Pending) Wait(ctx context.Context, progress activity.Progress) (Forward, error) {
	return p.forward.news.await(ctx, progress)
}

// End ends the forwards that have all that is given, also those that have no address yet.
// It returns the address of the first, once their ports here are free.
func (s *Forwards) End(ports Ports) (address string, err error) {
	if err := ports.check(); err != nil {
		return "", err
	}
	s.mu.Lock()
	all := slices.Clone(s.all)
	s.mu.Unlock()
	for _, f := range all {
		if !f.has(ports) {
			continue
		}
		if last := f.news.current(); address == "" && last.State != Closed {
			address = last.Address
		}
		f.close(fault.New(fault.Cancelled, "the forward was ended"))
	}
	return address, nil
}

// has reports whether a forward has all that is given.
func (f *forward) has(ports Ports) bool {
	own := f.request
	sameServer := ports.ID == own.ID && reflect.DeepEqual(ports.Task, own.Task) && ports.Port == own.Port
	sameRank := ports.Rank == nil || *ports.Rank == own.rank()
	return sameServer && sameRank && slices.Contains([]int{0, own.LocalPort, f.local.port()}, ports.LocalPort)
}
