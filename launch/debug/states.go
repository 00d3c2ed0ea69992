package debug

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
)

// searchedFrames bounds the search for the user's own frame.
const searchedFrames = 200

// RankState is what a rank is doing.
type RankState string

// The states. A rank has crashed if a fault, an exception or an error of MPI has stopped it.
const (
	crashed RankState = "crashed"
	stopped RankState = "stopped"
	running RankState = "running"
	ended   RankState = "ended"
)

// Choices lists the states, in the order of their groups.
func (RankState) Choices() []string {
	return []string{string(crashed), string(stopped), string(running), string(ended)}
}

// RankStates is what the ranks of a session are doing.
type RankStates struct {
	Groups []StateGroup `json:"groups" jsonschema:"In the order of the states, and then of the ranks."`
	Focus  string       `json:"focus,omitempty" jsonschema:"The ranks that continue, step, pause and the console act on, unless that is all."`
}

// StateGroup is ranks that are doing the same.
type StateGroup struct {
	Ranks   string    `json:"ranks" jsonschema:"Such as 0-2,5."`
	Count   int       `json:"count"`
	State   RankState `json:"state"`
	Summary string    `json:"summary" jsonschema:"All of it in words, such as breakpoint, main at pi.c:25."`
	Reason  string    `json:"reason,omitempty" jsonschema:"For ranks that are stopped, as in the event stopped."`
	Crash   string    `json:"crash,omitempty" jsonschema:"The signal, such as SIGSEGV, or the short name of the error."`
	Frame   Frame     `json:"frame,omitzero" jsonschema:"For ranks that are stopped, the innermost frame in the user's own code."`
}

// location is the user's innermost frame at one stop of a rank.
type location struct {
	stop  *gdb.Stop
	frame gdb.Frame
}

// States groups the ranks by what they are doing. It asks a rank for its stack once in each stop, and only if the
// frames that came with the stop do not reach the user's code.
func (s *Session) States(ctx context.Context) RankStates {
	s.locate(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	states, ranksOf := RankStates{Groups: []StateGroup{}, Focus: s.focus.String()}, map[StateGroup][]int{}
	for _, number := range slices.Sorted(maps.Keys(s.members)) {
		m := s.members[number]
		if !m.isLive() && (m.exit == nil || m.aside || m.isWorker()) {
			continue
		}
		group := s.groupOf(m)
		if ranksOf[group] == nil {
			states.Groups = append(states.Groups, group)
		}
		ranksOf[group] = append(ranksOf[group], number)
	}
	for i, group := range states.Groups {
		states.Groups[i].Ranks, states.Groups[i].Count = rankset.Of(ranksOf[group]...).String(), len(ranksOf[group])
	}
	order := func(group StateGroup) int { return slices.Index(group.State.Choices(), string(group.State)) }
	slices.SortStableFunc(states.Groups, func(a, b StateGroup) int { return order(a) - order(b) })
	return states
}

// locate finds out where the ranks that are stopped are.
func (s *Session) locate(ctx context.Context) {
	s.mu.Lock()
	var deep []*member
	var stops []*gdb.Stop
	for _, m := range s.live(nil) {
		switch {
		case m.Stop == nil || m.location.stop == m.Stop:
		case m.Stop.Top != nil && (!m.Stop.Top.More || slices.ContainsFunc(m.Stop.Top.Frames, isOwn)):
			m.location = locationIn(m.Stop, m.Stop.Top.Frames)
		default:
			deep, stops = append(deep, m), append(stops, m.Stop)
		}
	}
	wait := askAll(deep, relay.Stack, func(m *member) relay.PageParams {
		return relay.PageParams{Container: gdb.Container{Place: gdb.Place{Thread: m.Stop.Thread}}, Count: searchedFrames}
	})
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answers := wait(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, a := range answers {
		if a.err == nil {
			deep[i].location = locationIn(stops[i], a.result.Frames)
		}
	}
}

func locationIn(stop *gdb.Stop, frames []gdb.Frame) location {
	if stop.Frame >= len(frames) {
		return location{stop: stop}
	}
	frames = frames[stop.Frame:]
	return location{stop, frames[max(slices.IndexFunc(frames, isOwn), 0)]}
}

// groupOf returns a rank's group, without its ranks. It runs under the lock.
func (s *Session) groupOf(m *member) StateGroup {
	switch {
	case m.exit != nil && m.exit.Signal != 0:
		return StateGroup{State: ended, Summary: fmt.Sprint("ended by signal ", m.exit.Signal)}
	case m.exit != nil:
		return StateGroup{State: ended, Summary: fmt.Sprint("ended with exit code ", m.exit.Code)}
	case m.Stop == nil:
		return StateGroup{State: running, Summary: "running"}
	}
	group := StateGroup{State: stopped, Reason: string(m.Stop.Reason)}
	if m.Stop.Reason == gdb.Crashed {
		group.State, group.Crash = crashed, m.Stop.Cause
	}
	words := []string{cmp.Or(group.Crash, group.Reason)}
	if frame := m.location.frame; m.location.stop == m.Stop && frame.Function != "" {
		group.Frame = Frame{Function: frame.Function, Line: frame.Line, Library: frame.Library}
		place := frame.Function
		if frame.File != "" {
			group.Frame.File = s.local(frame.File)
			place += fmt.Sprintf(" at %s:%d", path.Base(frame.File), frame.Line)
		}
		words = append(words, place)
	}
	group.Summary = strings.Join(words, ", ")
	return group
}
