package debug

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/rankset"
)

// Observer is told what becomes of ranks, in order. It is called under the session's
// lock, so it must neither wait nor call the session.
type Observer interface {
	// Joined is a rank that has come under the debugger, and Left one that is no longer.
	Joined(rank int)
	Left(rank int, threads []gdb.Thread)
	// Stopped is told whether all ranks are stopped now, and Resumed whether all run.
	Stopped(rank int, stop gdb.Stop, all bool)
	Resumed(ranks []Rank, all bool)
	// Placed is news of a breakpoint whose first state has been given.
	Placed(Placement)
	// AwaitsInput is a rank that has begun to wait for what the user types.
	AwaitsInput(rank int)
	// Note is a line for the user.
	Note(text string)
}

// Rank is one process of a session.
type Rank struct {
	Number int
	Host   string
	// Threads are those that it had when it last stopped. Stop is nil while it runs.
	Threads []gdb.Thread
	Stop    *gdb.Stop
}

type member struct {
	Rank
	hello                 relay.Hello
	conn                  *jsonrpc2.Conn
	opened, started, gone bool
	exit                  *gdb.Exit
	placed                map[int]gdb.Placed
	location              location
	// aside is whether it is a launcher whose workers have taken its place.
	aside bool
}

func (m *member) isLive() bool { return m.opened && !m.gone && !m.aside }

// Session is a set of ranks, each with a gdb that stops and runs all its threads together. No
// request waits for a rank that it is not about, so one that is blocked holds up no other.
type Session struct {
	observer Observer
	// targets says what the relay of each rank is to open.
	targets map[int]relay.Target

	mu sync.Mutex
	// changed closes, and is replaced, when a rank comes or goes.
	changed chan struct{}
	members map[int]*member
	// excused holds the ranks of this round that have ended or left before the session came.
	excused []int
	round   string
	failure error
	focus   rankset.Set
	said    map[string]bool
	sources
	breakpoints
	workers
}

// NewSession returns a session that waits for the relays of some ranks.
func NewSession(targets map[int]relay.Target, paths sourcemap.Map, observer Observer) *Session {
	return &Session{
		observer:    observer,
		targets:     targets,
		changed:     make(chan struct{}),
		members:     map[int]*member{},
		said:        map[string]bool{},
		sources:     sources{paths: paths, learnt: map[string]string{}},
		breakpoints: breakpoints{groups: map[string][]*breakpoint{}},
	}
}

func (s *Session) signal() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// Fail ends the wait for ranks.
func (s *Session) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fail(err)
}

func (s *Session) fail(err error) {
	if s.failure == nil && err != nil {
		s.failure = err
		s.signal()
	}
}

// ErrRequeued is the failure of a session whose job has started anew.
var ErrRequeued = fault.New(fault.Conflict, "the job has been requeued, so its ranks are gone")

// Failure waits until the session cannot go on, or ctx ends, and says why.
func (s *Session) Failure(ctx context.Context) (failure error) {
	err := s.await(ctx, func() bool {
		failure = s.failure
		return failure != nil
	})
	return cmp.Or(failure, err)
}

// Arrived takes a relay that has connected.
func (s *Session) Arrived(hello relay.Hello, stream io.ReadWriteCloser) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if hello.Worker != nil {
		s.joinWorker(hello, stream)
		return
	}
	target, wanted := s.targets[hello.Rank]
	key := s.keyOf(hello.Rank)
	var conflict error
	switch earlier := s.members[key]; {
	case !wanted:
	case (s.round != "" && hello.Round != s.round) || (earlier != nil && earlier.gone):
		conflict = ErrRequeued
	case earlier != nil:
		conflict = fault.New(fault.Conflict,
			"two processes call themselves rank %d; the launcher may not be the one of the program's MPI", hello.Rank)
	}
	if conflict != nil || !wanted {
		s.fail(conflict)
		_ = stream.Close()
		return
	}
	m := &member{Rank: Rank{Number: hello.Rank, Host: hello.Host, Threads: []gdb.Thread{{ID: 1}}}, hello: hello}
	m.aside = key != m.Number
	m.conn, s.members[key] = relay.Connect(stream, listener{s, m}), m
	opened := relay.Open.Send(m.conn, target)
	go func() {
		state, err := opened(context.Background())
		s.mu.Lock()
		mayBeAbsent := target.OfJob && len(s.excused) < len(s.targets)-1
		switch {
		case m.gone:
		case errors.Is(err, relay.ErrGone) && mayBeAbsent:
			// A rank that has left early may be why the others hang.
			s.passOver(m, fmt.Sprintf("rank %d has ended already", m.Number))
		case errors.Is(err, relay.ErrOtherProcess) && mayBeAbsent:
			s.passOver(m, "warning: "+(&RankError{m.Rank, err}).Error())
		case err != nil:
			s.fail(&RankError{m.Rank, err})
		default:
			m.opened, m.started = true, state.Started
			if m.Stop == nil && state.Stop != nil {
				m.Stop, m.Threads = state.Stop, state.Stop.Threads
			}
			s.signal()
		}
		s.mu.Unlock()
		<-m.conn.DisconnectNotify()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.remove(m)
	}()
}

// passOver has the session go on without a rank, and tells the user why.
func (s *Session) passOver(m *member, why string) {
	s.observer.Note(why)
	s.excused = append(s.excused, m.Number)
	s.signal()
}

// RankError is the failure of one rank's debugger to start.
type RankError struct {
	Rank
	Err error
}

func (e *RankError) Error() string { return fmt.Sprintf("rank %d on %s: %v", e.Number, e.Host, e.Err) }

func (s *Session) remove(m *member) {
	if m.gone {
		return
	}
	m.gone = true
	if m.opened && !m.aside {
		s.observer.Left(m.Number, m.Threads)
	}
	s.signal()
}

type listener struct {
	*Session
	member *member
}

// Handle takes an event of one rank.
func (l listener) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var event gdb.Event
	if request.Params == nil || json.Unmarshal(*request.Params, &event) != nil {
		return
	}
	s, m := l.Session, l.member
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case m.gone:
	case m.aside:
		if event.Stopped != nil {
			m.runOn()
		}
	case event.Stopped != nil:
		m.Stop, m.Threads = event.Stopped, event.Stopped.Threads
		s.tellStopped(m)
	case event.Running:
		m.Stop = nil
		s.observer.Resumed([]Rank{m.Rank}, !s.any(isStopped))
	case event.Placed != nil:
		s.place(m, *event.Placed)
	case event.Output != "" && m.started:
		s.observer.Note(fmt.Sprintf("[%d] %s", m.Number, event.Output))
	case event.Output != "" && !s.said[event.Output]:
		// Every rank has the same to say about the program.
		s.said[event.Output] = true
		s.observer.Note(event.Output)
	case event.AwaitsInput:
		s.observer.AwaitsInput(m.Number)
	case event.Exited != nil:
		m.exit = event.Exited
		s.remove(m)
	}
}

func isStopped(m *member) bool { return m.Stop != nil }

func (s *Session) tellStopped(m *member) {
	s.observer.Stopped(m.Number, *m.Stop, !s.any(func(other *member) bool { return other.Stop == nil }))
}

// live returns the ranks of a set that are under the debugger, in order.
func (s *Session) live(set rankset.Set) (members []*member) {
	for _, number := range slices.Sorted(maps.Keys(s.members)) {
		if m := s.members[number]; m.isLive() && set.Covers(number) {
			members = append(members, m)
		}
	}
	return members
}

func (s *Session) any(holds func(*member) bool) bool {
	for _, m := range s.members {
		if m.isLive() && holds(m) {
			return true
		}
	}
	return false
}

// await waits until done holds, which runs under the lock.
func (s *Session) await(ctx context.Context, done func() bool) error {
	for {
		s.mu.Lock()
		finished, changed := done(), s.changed
		s.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		}
	}
}

// Excuse names ranks that Gather is not to wait for, until a restart.
func (s *Session) Excuse(ranks rankset.Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.excused = ranks.Numbers()
}

// Awaited returns the ranks that Gather waits for, each with its relay's instance, or "" if none has connected.
func (s *Session) Awaited() map[int]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.awaited()
}

func (s *Session) awaited() map[int]string {
	instances := map[int]string{}
	for number := range s.targets {
		switch m := s.members[number]; {
		case slices.Contains(s.excused, number):
		case m == nil:
			instances[number] = ""
		case !m.opened:
			instances[number] = m.hello.Instance
		}
	}
	return instances
}

// Gather waits until every rank has a debugger that is ready, and tells progress of those that are missing.
func (s *Session) Gather(ctx context.Context, progress func(missing rankset.Set)) (failure error) {
	err := s.await(ctx, func() bool {
		missing := slices.Collect(maps.Keys(s.awaited()))
		failure = s.failure
		if len(missing) > 0 && len(missing) < len(s.targets) {
			progress(rankset.Of(missing...))
		}
		return failure != nil || len(missing) == 0
	})
	if failure != nil {
		return failure
	}
	return err
}

// Emptied waits until no rank is left, and returns how the first that failed has ended.
func (s *Session) Emptied(ctx context.Context) (exit *gdb.Exit, err error) {
	err = s.await(ctx, func() bool {
		for _, number := range slices.Sorted(maps.Keys(s.members)) {
			if m := s.members[number]; m.exit != nil && (exit == nil || *exit == gdb.Exit{}) {
				exit = m.exit
			}
		}
		return !s.any(func(*member) bool { return true })
	})
	return exit, err
}

// Ranks returns those that are under the debugger.
func (s *Session) Ranks() (ranks []Rank) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.live(nil) {
		ranks = append(ranks, m.Rank)
	}
	return ranks
}
