package debug

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/relay"
	"slipway/launch/rankset"
)

const (
	modelRanks = 3
	// Breakpoints in librarySource have code only while a rank has the library loaded.
	mainSource, librarySource = "/src/main.c", "/src/library.c"
	functionGroup             = "functions"
)

// modelRelay stands in for a rank's relay. It takes and answers requests only when the test says so,
// which lets one seed decide how the answers and events of all ranks overtake each other.
type modelRelay struct {
	conn *jsonrpc2.Conn

	mu       sync.Mutex
	requests []*jsonrpc2.Request

	answers     []func()
	breakpoints []gdb.Breakpoint
	hasLibrary  bool
}

func (r *modelRelay) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, request)
}

func (r *modelRelay) placed(b gdb.Breakpoint) gdb.Placed {
	if slices.Contains(b.Files, librarySource) && !r.hasLibrary {
		return gdb.Placed{ID: b.ID, Message: "not loaded"}
	}
	return gdb.Placed{ID: b.ID, Verified: true, Line: b.Line}
}

// take carries out the oldest request, and keeps its answer back. It reports whether there was one.
func (r *modelRelay) take(t *testing.T) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.requests) == 0 {
		return false
	}
	request := r.requests[0]
	r.requests = r.requests[1:]
	var result any = relay.Nothing{}
	if request.Method == "breakpoints" {
		r.breakpoints = nil
		require.NoError(t, json.Unmarshal(*request.Params, &r.breakpoints))
		var states []gdb.Placed
		for _, b := range r.breakpoints {
			states = append(states, r.placed(b))
		}
		result = states
	}
	r.answers = append(r.answers, func() { _ = r.conn.Reply(context.Background(), request.ID, result) })
	return true
}

// answer sends the oldest answer that was kept back. It reports whether there was one.
func (r *modelRelay) answer() bool {
	if len(r.answers) == 0 {
		return false
	}
	r.answers[0]()
	r.answers = r.answers[1:]
	return true
}

// toggleLibrary loads or unloads the library, and tells of the breakpoints in it.
func (r *modelRelay) toggleLibrary() {
	r.hasLibrary = !r.hasLibrary
	for _, b := range r.breakpoints {
		if slices.Contains(b.Files, librarySource) {
			_ = r.conn.Notify(context.Background(), "event", gdb.Event{Placed: new(r.placed(b))})
		}
	}
}

// modelEditor keeps what an editor would show of each breakpoint.
type modelEditor struct {
	Observer
	shown map[int]gdb.Placed
}

func (e *modelEditor) Placed(placed Placement) { e.shown[placed.ID] = placed.Placed }
func (e *modelEditor) Left(int, []gdb.Thread)  {}

// modelBreakpoint is one that the user has set.
type modelBreakpoint struct {
	Breakpoint
	// ranks and condition are the two parts of its Condition.
	ranks     rankset.Set
	condition string
	// id points at the id, which is 0 until a response has given it. One that is sent again unchanged shares it.
	id *int
}

type breakpointModel struct {
	t       *testing.T
	random  *rand.Rand
	session *Session
	editor  *modelEditor
	relays  map[int]*modelRelay
	groups  map[string][]modelBreakpoint
	round   string
	// unanswered counts the editor's requests that have had no response.
	unanswered int
}

func newBreakpointModel(t *testing.T, seed uint64) *breakpointModel {
	m := &breakpointModel{
		t:      t,
		random: rand.New(rand.NewPCG(seed, 0)),
		editor: &modelEditor{shown: map[int]gdb.Placed{}},
		groups: map[string][]modelBreakpoint{},
	}
	opening := map[int]relay.Target{}
	for rank := range modelRanks {
		opening[rank] = relay.Target{}
	}
	m.session = NewSession(opening, nil, m.editor)
	m.startRanks()
	return m
}

func (m *breakpointModel) startRanks() {
	m.relays = map[int]*modelRelay{}
	for rank := range modelRanks {
		ours, theirs := net.Pipe()
		r := &modelRelay{}
		r.conn = relay.Connect(theirs, r)
		m.t.Cleanup(func() { _ = r.conn.Close() })
		m.relays[rank] = r
		m.session.Arrived(relay.Hello{Rank: rank, Round: m.round}, ours)
	}
	m.settle()
	require.Len(m.t, m.session.Ranks(), modelRanks)
}

// settle lets all ranks answer everything.
func (m *breakpointModel) settle() {
	synctest.Wait()
	for _, rank := range slices.Sorted(maps.Keys(m.relays)) {
		for m.relays[rank].take(m.t) || m.relays[rank].answer() {
			synctest.Wait()
		}
	}
}

func (m *breakpointModel) newBreakpoint(group string) modelBreakpoint {
	b := modelBreakpoint{}
	if group == functionGroup {
		b.Function = fmt.Sprint("f", m.random.IntN(3))
	} else {
		b.Source, b.Line = group, 1+m.random.IntN(4)
	}
	switch m.random.IntN(10) {
	case 0:
		b.condition = "i > 5"
	case 1:
		b.Skip = 2
	case 2:
		b.Log = "here"
	case 3:
		b.Mistake = "it is wrong"
	}
	b.Condition = b.condition
	if m.random.IntN(4) == 0 {
		b.ranks = rankset.Of(m.random.IntN(modelRanks))
		b.Condition = fmt.Sprintf("[%s] %s", b.ranks, b.condition)
	}
	return b
}

// edit changes one group as a user would, and sends all of it as an editor does.
func (m *breakpointModel) edit() {
	group := []string{mainSource, librarySource, functionGroup}[m.random.IntN(3)]
	list := slices.Clone(m.groups[group])
	switch choice := m.random.IntN(10); {
	case choice < 4 || len(list) == 0:
		list = slices.Insert(list, m.random.IntN(len(list)+1), m.newBreakpoint(group))
	case choice < 7:
		i := m.random.IntN(len(list))
		list = slices.Delete(list, i, i+1)
	case choice == 7:
		list[m.random.IntN(len(list))] = m.newBreakpoint(group)
	case choice == 8:
		m.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	default:
		list = nil
	}
	ids := map[Breakpoint][]*int{}
	for _, b := range m.groups[group] {
		ids[b.Breakpoint] = append(ids[b.Breakpoint], b.id)
	}
	var wanted []Breakpoint
	for i, b := range list {
		list[i].id = new(int)
		if earlier := ids[b.Breakpoint]; len(earlier) > 0 {
			list[i].id, ids[b.Breakpoint] = earlier[0], earlier[1:]
		}
		wanted = append(wanted, b.Breakpoint)
	}
	m.groups[group] = list
	m.unanswered++
	wait := m.session.SetBreakpoints(group, wanted, func(states []Placement) {
		m.unanswered--
		for i, placed := range states {
			if known := *list[i].id; known != 0 && known != placed.ID {
				m.t.Errorf("%+v had the id %d, and now has %d", list[i].Breakpoint, known, placed.ID)
			}
			*list[i].id = placed.ID
			m.editor.Placed(placed)
		}
	})
	go wait(m.t.Context())
}

func (m *breakpointModel) restart() {
	m.round += "again"
	require.NoError(m.t, m.session.Renew(m.t.Context(), m.round, func() error { return nil }))
	m.settle()
	m.startRanks()
	m.session.Replace()
}

// check compares the ranks and the editor with the model, once nothing is on its way.
func (m *breakpointModel) check() {
	m.settle()
	require.Zero(m.t, m.unanswered)
	want, ids := map[int][]gdb.Breakpoint{}, map[int]bool{}
	for _, b := range slices.Concat(slices.Collect(maps.Values(m.groups))...) {
		require.False(m.t, ids[*b.id], "two breakpoints have the id %d", *b.id)
		ids[*b.id] = true
		sent := gdb.Breakpoint{
			ID:        *b.id,
			Line:      b.Line,
			Function:  b.Function,
			Condition: b.condition,
			Skip:      b.Skip,
			Log:       b.Log,
		}
		if b.Source != "" {
			sent.Files = []string{b.Source}
		}
		verified := false
		for rank, r := range m.relays {
			if b.Mistake == "" && b.ranks.Covers(rank) {
				want[rank] = append(want[rank], sent)
				verified = verified || r.placed(sent).Verified
			}
		}
		// One that only a rank that has ended had may still be shown as verified.
		if verified || len(m.relays) == modelRanks {
			require.Equal(m.t, verified, m.editor.shown[*b.id].Verified, "%+v", b.Breakpoint)
		}
	}
	for rank, r := range m.relays {
		for i, b := range r.breakpoints {
			if b.Function != "" {
				r.breakpoints[i].Files = nil
			}
		}
		require.ElementsMatch(m.t, want[rank], r.breakpoints, "rank %d", rank)
	}
}

func (m *breakpointModel) step() {
	rank := m.random.IntN(modelRanks)
	r := m.relays[rank]
	switch choice := m.random.IntN(100); {
	case choice < 25:
		m.edit()
	case choice < 33:
		m.check()
	case choice < 35:
		m.restart()
	case r == nil:
	case choice < 65:
		r.take(m.t)
	case choice < 85:
		r.answer()
	case choice < 99:
		r.toggleLibrary()
	case len(m.relays) > 1:
		_ = r.conn.Close()
		delete(m.relays, rank)
	}
	synctest.Wait()
}

// Whatever an editor asks, and however the ranks' answers and events cross, each rank ends up with just
// the breakpoints that are set for it, an unchanged one keeps its id, and the editor shows the truth.
func TestBreakpointsFollowAModel(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newBreakpointModel(t, seed)
				for range 1000 {
					m.step()
				}
				m.check()
			})
		})
	}
}

func TestAnOlderRelayGetsNoDprintf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newBreakpointModel(t, 1)
		printing := readBreakpoint(Breakpoint{Function: "solve", Printf: `"%d\n", n`})
		m.session.groups[functionGroup] = []*breakpoint{printing}
		m.session.Replace()
		m.settle()
		require.Empty(t, m.relays[0].breakpoints)
		require.Equal(t, gdb.Placed{Message: relay.ErrOlderRelay.Error(), Failed: true}, m.session.stateOf(printing).Placed)
	})
}

func TestAnOlderRelaysStacksSayWhyTheyHaveNoVariables(t *testing.T) {
	for line, warns := range map[string]bool{"[0] -stacks": false, "[0] -stacks variables": true} {
		synctest.Test(t, func(t *testing.T) {
			m := newBreakpointModel(t, 1)
			wait, r := m.session.Console(line, nil, gdb.Format{}), m.relays[0]
			synctest.Wait()
			sample := relay.Sample{Stacks: []gdb.Stack{{Frames: []gdb.Frame{{Function: "main"}}}}}
			require.NoError(t, r.conn.Reply(t.Context(), r.requests[0].ID, sample))
			reply, err := wait(t.Context())
			require.NoError(t, err)
			require.Equal(t, warns, strings.Contains(reply.Text, "rank 0: no variables can be shown"), reply.Text)
		})
	}
}
