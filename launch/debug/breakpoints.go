package debug

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/internal/sourcemap"
	"slipway/launch/rankset"
)

// placingTimeout is how long the first state of a breakpoint waits for ranks that are slow to answer.
const placingTimeout = 20 * time.Second

// Breakpoint is a place to stop, as the user has written it.
type Breakpoint struct {
	// Source is a path on this machine, or on the host if there is no copy here. It may be only the end of one.
	Source   string
	Line     int
	Function string
	Address  uint64
	Data     gdb.Data
	Access   gdb.Access
	// Condition may start with the ranks that the breakpoint is for, as in "[0,2-3] i > 5".
	Condition string
	Skip      int
	Log       string
	Printf    string
	// Mistake, if set, keeps it from being placed.
	Mistake string
}

// Placement is what has become of a Breakpoint in all its ranks.
type Placement struct {
	gdb.Placed
	// Rank is one that has it in File, and Local is the name of that file on this machine.
	Rank  int
	Local string
}

type breakpoint struct {
	Breakpoint
	id    int
	ranks rankset.Set
	// told is what the observer knows of it, and nil until its first state has been given.
	told *gdb.Placed
}

type breakpoints struct {
	groups map[string][]*breakpoint
	lastID int
}

// cutRanks takes a leading "[0,2-3]" off a text. A Fortran array such as [1,2] is none unless something follows it.
func cutRanks(text string, mayStandAlone bool) (set rankset.Set, rest string, err error) {
	inner, bracketed := strings.CutPrefix(strings.TrimSpace(text), "[")
	written, rest, closed := strings.Cut(inner, "]")
	rest = strings.TrimSpace(rest)
	if !bracketed || !closed || (rest == "" && !mayStandAlone) {
		return nil, text, nil
	}
	set, err = rankset.Parse(written)
	return set, rest, err
}

// readBreakpoint separates the ranks from a breakpoint's condition.
func readBreakpoint(written Breakpoint) *breakpoint {
	b := &breakpoint{Breakpoint: written}
	var err error
	b.ranks, b.Condition, err = cutRanks(written.Condition, true)
	if err != nil {
		b.Mistake = "the start of the condition " + err.Error()
	}
	return b
}

func (b *breakpoint) equals(other *breakpoint) bool {
	return b.Breakpoint == other.Breakpoint && slices.Equal(b.ranks, other.ranks)
}

// SetBreakpoints replaces a group of breakpoints, such as those of one file, in all ranks. It returns the
// function that waits for the ranks, and then calls placed before the observer hears more of them.
func (s *Session) SetBreakpoints(
	group string, wanted []Breakpoint, placed func([]Placement),
) (wait func(context.Context)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := slices.Clone(s.groups[group])
	var list []*breakpoint
	for _, written := range wanted {
		b := readBreakpoint(written)
		// One that is unchanged keeps its id, and with that its count of hits.
		if i := slices.IndexFunc(earlier, b.equals); i >= 0 {
			b.id = earlier[i].id
			earlier = slices.Delete(earlier, i, i+1)
		} else {
			s.lastID++
			b.id = s.lastID
		}
		list = append(list, b)
	}
	s.groups[group] = list
	answered := s.sendBreakpoints(s.live(nil))
	return func(ctx context.Context) {
		select {
		case <-answered:
		case <-ctx.Done():
		case <-time.After(placingTimeout):
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		states := make([]Placement, len(list))
		for i, b := range list {
			states[i] = s.stateOf(b)
			b.told = &states[i].Placed
		}
		placed(states)
	}
}

// Replace gives the ranks of a new round the breakpoints that the old ones had.
func (s *Session) Replace() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sendBreakpoints(s.live(nil))
}

func (s *Session) allBreakpoints() []*breakpoint {
	all := slices.Concat(slices.Collect(maps.Values(s.groups))...)
	slices.SortFunc(all, func(a, b *breakpoint) int { return a.id - b.id })
	return all
}

// sendBreakpoints returns a channel that closes when the members have answered.
func (s *Session) sendBreakpoints(members []*member) <-chan struct{} {
	all := s.allBreakpoints()
	answers := askAll(members, relay.SetBreakpoints, func(m *member) (own []gdb.Breakpoint) {
		for _, b := range all {
			switch {
			case b.Mistake != "" || !b.ranks.Covers(m.Number):
			case b.Printf != "" && m.hello.IsOlder():
				// That relay would stop there, and print nothing.
				m.note(gdb.Placed{ID: b.id, Message: relay.ErrOlderRelay.Error(), Failed: true})
			default:
				own = append(own, gdb.Breakpoint{
					ID:        b.id,
					Files:     s.paths.Hosts(b.Source),
					Line:      b.Line,
					Function:  b.Function,
					Address:   b.Address,
					Data:      b.Data,
					Access:    b.Access,
					Condition: b.Condition,
					Skip:      b.Skip,
					Log:       b.Log,
					Printf:    b.Printf,
				})
			}
		}
		return own
	})
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		answers := answers(context.Background())
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := failureOf(answers); err != nil {
			s.observer.Note("breakpoints cannot be set:\n" + err.Error())
		}
		for i, m := range members {
			for _, placed := range answers[i].result {
				// An answer gives a breakpoint's first state. Each later one is an event, which may have overtaken it.
				if _, known := m.placed[placed.ID]; !known {
					m.note(placed)
				}
			}
		}
		s.tellPlaced()
	}()
	return answered
}

func (m *member) note(placed gdb.Placed) {
	if m.placed == nil {
		m.placed = map[int]gdb.Placed{}
	}
	m.placed[placed.ID] = placed
}

func (s *Session) place(m *member, placed gdb.Placed) {
	m.note(placed)
	s.tellPlaced()
}

func (s *Session) tellPlaced() {
	for _, b := range s.allBreakpoints() {
		state := s.stateOf(b)
		if b.told != nil && state.Placed != *b.told && s.any(func(*member) bool { return true }) {
			b.told = &state.Placed
			s.observer.Placed(state)
		}
	}
}

// stateOf calls a breakpoint verified if any rank has it, since not all may load the same code.
// It has failed only if it has in all.
func (s *Session) stateOf(b *breakpoint) Placement {
	state := gdb.Placed{ID: b.id, Message: b.Mistake}
	if _, err := s.present(b.ranks); err != nil && b.Mistake == "" {
		state.Message = err.Error()
	}
	state.Failed = state.Message != ""
	for _, m := range s.live(b.ranks) {
		switch placed, known := m.placed[b.id]; {
		case placed.Verified && b.Data.Expression != "":
			placed.Message = s.whereUnwatched(b)
			return Placement{Placed: placed}
		case placed.Verified:
			if filepath.IsAbs(b.Source) && placed.File != "" {
				s.learnt[placed.File] = b.Source
			}
			return Placement{Placed: placed, Rank: m.Number, Local: s.local(placed.File)}
		case known && (state.Message == "" || state.Failed && !placed.Failed):
			state = placed
		}
	}
	return Placement{Placed: state}
}

// whereUnwatched says which ranks do not watch a breakpoint's data, and why. The user would take their silence to
// mean that they leave the data alone.
func (s *Session) whereUnwatched(b *breakpoint) string {
	reasons := map[int]string{}
	for _, m := range s.live(b.ranks) {
		if placed, known := m.placed[b.id]; known && !placed.Verified {
			reasons[m.Number] = placed.Message
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return "not all ranks watch it:\n" + merge(reasons)
}

// sources maps the host's source files to the ones that the user edits.
type sources struct {
	paths sourcemap.Map
	// learnt holds the files in which breakpoints have been placed.
	learnt map[string]string
}

// Local returns the name on this machine of a file on the host. There may be no such file.
func (s *Session) Local(file string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.local(file)
}

func (s *sources) local(file string) string {
	if local, known := s.learnt[file]; known {
		return local
	}
	return s.paths.Local(file)
}
