package debug

import (
	"context"
	"io"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
)

// A worker is a process that a rank has started. It joins while the session is under way, and is then a rank like
// any other. If its launcher has numbered it, it keeps that number. The job's own rank of that number is such a
// launcher, and is set aside: the session hides it, and only ends or leaves it with the rest.

// workers is what a session needs for those that join late.
type workers struct {
	// begun is nil until the ranks of this round have been started, and then says how.
	begun *Start
	// filters is the last choice of exception filters, or nil.
	filters map[string]bool
	// hadWorkers is whether any has joined.
	hadWorkers bool
}

// hasOneRank reports whether answers need not say whose they are.
func (s *Session) hasOneRank() bool { return len(s.targets) == 1 && !s.hadWorkers }

func (m *member) isWorker() bool { return m.hello.Worker != nil }

// asideKey is where members keeps the launcher that was a rank.
func asideKey(rank int) int { return -1 - rank }

// keyOf returns where members is to keep a job's own rank. A later session may meet the workers first.
func (s *Session) keyOf(rank int) int {
	if m := s.members[rank]; m != nil && m.isWorker() {
		return asideKey(rank)
	}
	return rank
}

// joinWorker takes the relay of a worker. It runs under the lock.
func (s *Session) joinWorker(hello relay.Hello, stream io.ReadWriteCloser) {
	if s.round != "" && hello.Round != s.round {
		_ = stream.Close()
		return
	}
	s.hadWorkers = true
	replaces := hello.Worker.Rank != nil && s.setAside(*hello.Worker.Rank)
	number := s.numberFor(hello.Worker)
	m := &member{Rank: Rank{Number: number, Host: hello.Host, Threads: []gdb.Thread{{ID: 1}}}, hello: hello}
	m.conn, s.members[number] = relay.Connect(stream, listener{s, m}), m
	// A worker's relay cannot fail to open, so once the ranks have begun, its number is never missing for a moment.
	m.opened = s.begun != nil
	if m.opened && !replaces {
		s.observer.Joined(number)
	}
	opened := relay.Open.Send(m.conn, relay.Target{})
	go func() {
		if state, err := opened(context.Background()); err == nil {
			s.startWorker(m, state)
		}
		<-m.conn.DisconnectNotify()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.remove(m)
	}()
}

// numberFor returns a worker's own number if that is free, and otherwise the lowest above those of all ranks.
func (s *Session) numberFor(worker *relay.Worker) int {
	isFree := func(number int) bool { return s.members[number] == nil || s.members[number].gone }
	if worker.Rank != nil && *worker.Rank >= 0 && isFree(*worker.Rank) {
		return *worker.Rank
	}
	number := worker.Ranks
	for !isFree(number) {
		number++
	}
	return number
}

// setAside hides the job's own rank of this number, and reports whether it was being shown.
func (s *Session) setAside(rank int) (wasShown bool) {
	m := s.members[rank]
	if m == nil || m.isWorker() || m.gone {
		return false
	}
	wasShown = m.opened && s.begun != nil
	delete(s.members, rank)
	s.members[asideKey(rank)], m.aside = m, true
	if m.Stop != nil {
		m.runOn()
		s.observer.Resumed([]Rank{m.Rank}, !s.any(isStopped))
	}
	return wasShown
}

// runOn resumes a launcher that is set aside, since nobody else could.
func (m *member) runOn() {
	m.Stop = nil
	relay.Resume.Send(m.conn, relay.ResumeParams{Motion: gdb.Continue})
}

// launchers returns those that are set aside.
func (s *Session) launchers() (members []*member) {
	for _, m := range s.members {
		if m.aside && !m.gone {
			members = append(members, m)
		}
	}
	return members
}

// startWorker configures a worker, and lets it run. Before the ranks have begun, it leaves the second to Start.
func (s *Session) startWorker(m *member, state relay.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.gone {
		return
	}
	isAnnounced := m.opened
	m.opened, m.started = true, state.Started
	isFoundStopped := m.Stop == nil && state.Stop != nil
	if isFoundStopped {
		m.Stop, m.Threads = state.Stop, state.Stop.Threads
	}
	s.signal()
	s.sendBreakpoints([]*member{m})
	if s.filters != nil {
		relay.SetFilters.Send(m.conn, s.filters)
	}
	if s.begun == nil {
		return
	}
	if !isAnnounced {
		s.observer.Joined(m.Number)
	}
	if isFoundStopped {
		s.tellStopped(m)
	}
	if !m.started {
		m.started = true
		// The entry of any other worker is not the program's.
		relay.Run.Send(m.conn, s.begun.Stay && m.hello.Worker.Rank != nil)
	}
}
