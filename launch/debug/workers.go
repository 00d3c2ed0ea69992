package debug

import (
	"context"
	"io"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
)

// A worker is a process that a rank has started. It joins while the session is under way, and is then a rank like
// any other. If its launcher has numbered it, it keeps that number, and the launcher is set aside: the session hides
// it, and only ends or leaves it with the rest.

// workers is what a session needs for those that join late.
type workers struct {
	// begun is nil until the ranks of this round have been started, and then says how.
	begun *Start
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
	if hello.Worker.Rank != nil {
		s.setAside(hello.Rank)
		s.setAside(*hello.Worker.Rank)
	}
	number := s.numberFor(hello.Worker)
	m := &member{Rank: Rank{Number: number, Host: hello.Host, Threads: []gdb.Thread{{ID: 1}}}, hello: hello}
	m.conn, s.members[number] = relay.Connect(stream, listener{s, m}), m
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

// setAside hides the job's own rank of this number, if it is still shown.
func (s *Session) setAside(rank int) {
	m := s.members[rank]
	if m == nil || m.isWorker() || m.gone {
		return
	}
	if m.opened && s.begun != nil {
		s.observer.Left(m.Number, m.Threads)
	}
	delete(s.members, rank)
	s.members[asideKey(rank)], m.aside = m, true
	if m.Stop != nil {
		m.runOn()
	}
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

// startWorker gives a worker the session's breakpoints, and lets it run. Before the ranks' start, it waits for that.
func (s *Session) startWorker(m *member, state relay.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.gone {
		return
	}
	m.opened, m.started = true, state.Started
	if m.Stop == nil && state.Stop != nil {
		m.Stop, m.Threads = state.Stop, state.Stop.Threads
	}
	s.signal()
	s.sendBreakpoints([]*member{m})
	if s.begun == nil {
		return
	}
	s.observer.Joined(m.Number)
	switch {
	case !m.started:
		m.started = true
		// The entry of any other worker is not the program's.
		relay.Run.Send(m.conn, s.begun.Stay && m.hello.Worker.Rank != nil)
	case m.Stop != nil:
		s.tellStopped(m)
	}
}
