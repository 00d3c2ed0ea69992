package debug

import (
	"context"
	"errors"
	"maps"
	"slices"

	"slipway/definitions/fault"
	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
)

// Start is what to do with the ranks once their breakpoints are set.
type Start struct {
	// Stay leaves those stopped that are, and stops the others at the start of the program.
	Stay bool
	// Pause stops those that an earlier session has left running.
	Pause bool
	// Set holds variables to assign first. Then the ranks that Keep does not cover are let go.
	Set  map[string]string
	Keep rankset.Set
}

// Fresh reports whether no rank has started yet.
func (s *Session) Fresh() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.hadWorkers && !s.any(func(m *member) bool { return m.started })
}

// Start runs the ranks that have not started, and releases those that were found stopped. It
// returns the function that sees this through, whose error is for ranks that could not start.
func (s *Session) Start(start Start) func(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun = &start
	var fresh, begun, found []*member
	for _, m := range s.live(nil) {
		if start.Keep.Covers(m.Number) {
			s.observer.Joined(m.Number)
		}
		if !m.started {
			m.started = true
			fresh = append(fresh, m)
			continue
		}
		begun = append(begun, m)
		if m.Stop != nil {
			found = append(found, m)
		} else if start.Pause {
			relay.Pause.Send(m.conn, relay.Nothing{})
		}
	}
	if len(fresh) > 0 && len(start.Set) > 0 {
		s.observer.Note("set is left out for ranks that are yet to start; stop at a breakpoint, and assign in the console")
	}
	launched := askAll(fresh, relay.Run, same(start.Stay))
	var assignments []func(context.Context) []answer[relay.Nothing]
	for _, name := range slices.Sorted(maps.Keys(start.Set)) {
		assignment := relay.Assignment{Name: name, Value: start.Set[name]}
		assignments = append(assignments, askAll(begun, relay.Set, same(assignment)))
	}
	return func(ctx context.Context) error {
		var failures []error
		for _, assigned := range assignments {
			failures = append(failures, failureOf(assigned(ctx)))
		}
		s.proceed(found, start, errors.Join(failures...))
		return failureOf(launched(ctx))
	}
}

// proceed lets go of, resumes or reports the ranks that were found stopped.
func (s *Session) proceed(found []*member, start Start, errSet error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errSet != nil {
		s.observer.Note("the ranks stay stopped, since set has failed:\n" + errSet.Error())
	}
	for _, m := range found {
		if !start.Keep.Covers(m.Number) {
			relay.Detach.Send(m.conn, relay.Nothing{})
			s.remove(m)
		}
	}
	found = slices.DeleteFunc(found, func(m *member) bool { return m.gone || m.Stop == nil })
	if !start.Stay && errSet == nil {
		s.resume(found, same(relay.ResumeParams{Motion: gdb.Continue}))
		return
	}
	for _, m := range found {
		s.tellStopped(m)
	}
}

// failureOf merges the errors of the ranks that are still there.
func failureOf[R any](answers []answer[R]) error {
	texts := map[int]string{}
	for _, a := range answers {
		if a.err != nil && !errors.Is(a.err, relay.ErrGone) {
			texts[a.rank] = a.err.Error()
		}
	}
	if len(texts) == 0 {
		return nil
	}
	return fault.New(fault.Conflict, "%s", merge(texts))
}

// Aim says which ranks a request is for: those of Ranks if it is set, and else Rank alone, or all that are in focus.
// One that is not in focus goes alone. A negative Rank is none.
type Aim struct {
	Rank, Thread int
	Alone        bool
	Ranks        rankset.Set
}

func (s *Session) aimedAt(aim Aim) []*member {
	if aim.Ranks != nil {
		return s.live(aim.Ranks)
	}
	if aim.Alone || (aim.Rank >= 0 && !s.focus.Covers(aim.Rank)) {
		return s.live(rankset.Of(aim.Rank))
	}
	return s.live(s.focus)
}

// Focus chooses the ranks that requests are for, where nil is all, and returns those of them that are there.
func (s *Session) Focus(set rankset.Set) (rankset.Set, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	present, err := s.present(set)
	if err == nil {
		s.focus = set
	}
	return present, err
}

// Focused returns the ranks that requests are for, where nil is all.
func (s *Session) Focused() rankset.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.focus
}

// Present returns the ranks of a set that are under the debugger, where nil is all. It fails if there is none.
func (s *Session) Present(set rankset.Set) (rankset.Set, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.present(set)
}

func (s *Session) present(set rankset.Set) (rankset.Set, error) {
	numbers := func(members []*member) (numbers []int) {
		for _, m := range members {
			numbers = append(numbers, m.Number)
		}
		return numbers
	}
	if chosen := numbers(s.live(set)); len(chosen) > 0 {
		return rankset.Of(chosen...), nil
	}
	if all := numbers(s.live(nil)); len(all) > 0 {
		return nil, fault.New(fault.NotFound,
			"no rank of %s is under the debugger, which has %s", set, rankset.Of(all...).Ranks())
	}
	return nil, fault.New(fault.NotFound, "no rank is under the debugger")
}

// Resume lets the ranks that are stopped go on, and does not wait for them. accepted is
// called before anything comes of it, and is told whether all ranks then run.
func (s *Session) Resume(motion gdb.Motion, aim Aim, accepted func(all bool)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	members := slices.DeleteFunc(s.aimedAt(aim), func(m *member) bool { return m.Stop == nil })
	accepted(!s.any(func(m *member) bool { return m.Stop != nil && !slices.Contains(members, m) }))
	s.resume(members, func(m *member) relay.ResumeParams {
		if m.Number == aim.Rank {
			return relay.ResumeParams{Motion: motion, Thread: aim.Thread}
		}
		return relay.ResumeParams{Motion: motion}
	})
}

func (s *Session) resume(members []*member, going func(*member) relay.ResumeParams) {
	if len(members) == 0 {
		return
	}
	ranks, stops := make([]Rank, len(members)), map[int]*gdb.Stop{}
	for i, m := range members {
		stops[m.Number], m.Stop = m.Stop, nil
		ranks[i] = m.Rank
	}
	s.observer.Resumed(ranks, !s.any(isStopped))
	resumed := askAll(members, relay.Resume, going)
	go func() {
		answers := resumed(context.Background())
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := failureOf(answers); err != nil {
			s.observer.Note(err.Error())
		}
		for i, m := range members {
			refused := answers[i].err != nil && !errors.Is(answers[i].err, relay.ErrGone)
			if refused && m.Stop == nil && !m.gone {
				m.Stop = stops[m.Number]
				s.tellStopped(m)
			}
		}
	}()
}

// Pause stops the ranks that run. accepted is called before anything comes of it.
func (s *Session) Pause(aim Aim, accepted func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	accepted()
	paused := askAll(slices.DeleteFunc(s.aimedAt(aim), isStopped), relay.Pause, same(relay.Nothing{}))
	go func() {
		if err := failureOf(paused(context.Background())); err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.observer.Note(err.Error())
		}
	}()
}

// Release takes the debuggers off all ranks, and either kills them or lets them run on.
func (s *Session) Release(ctx context.Context, kill bool) error {
	s.mu.Lock()
	released := s.release(kill)
	s.mu.Unlock()
	return failureOf(released(ctx))
}

func (s *Session) release(kill bool) func(context.Context) []answer[relay.Nothing] {
	call := relay.Detach
	if kill {
		call = relay.Kill
	}
	released := askAll(append(s.live(nil), s.launchers()...), call, same(relay.Nothing{}))
	for _, m := range s.members {
		s.remove(m)
	}
	return released
}

// Renew kills all ranks, and waits for those of another round. begin tells the job of
// that round, when its relays can no longer be mistaken for the old ones.
func (s *Session) Renew(ctx context.Context, round string, begin func() error) error {
	s.mu.Lock()
	old, oldRound := s.members, s.round
	s.members, s.round = map[int]*member{}, round
	s.mu.Unlock()
	err := begin()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.members, s.round = old, oldRound
		return err
	}
	arrived := s.members
	s.members = old
	go s.release(true)(ctx)
	s.members, s.excused, s.begun = arrived, nil, nil
	return nil
}
