//go:build linux

package debug

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

var (
	lapsSeed  = flag.Uint64("breakpoints.seed", 1, "the seed of TestDebugStopsWhereAModelDoes")
	lapsSteps = flag.Int("breakpoints.steps", 150, "the number of its steps")
)

// lapsMarks are the marked lines that each lap of laps.c passes, in order.
var lapsMarks = []string{"one", "two", "body", "three", "turn", "four"}

const (
	lapsRanks = 2
	// lapsData is the group of the data breakpoints. Their variable changes in the instruction before the mark "four".
	lapsData = "turns"
)

// lapsSource returns the file that has a mark.
func lapsSource(mark string) string {
	if mark == "body" {
		return debugtest.Source("libtwice.c")
	}
	return debugtest.Source("laps.c")
}

// lapsBreakpoint is what the user has chosen for a breakpoint.
type lapsBreakpoint struct {
	mark string
	// rank is the only one that it is for, or -1.
	rank       int
	evenLaps   bool
	stopsOnHit int
}

// lapsPlaced is a breakpoint that is set.
type lapsPlaced struct {
	lapsBreakpoint
	id   int
	hits [lapsRanks]int
}

// lapsModel drives a session on laps.c, and knows where each rank must stop.
type lapsModel struct {
	*debugtest.Session
	client *st.Client
	random *rand.Rand
	// groups holds the breakpoints by source, those of functions under "", and those of data under lapsData.
	groups map[string][]*lapsPlaced
	// passed counts the marks that each rank has reached.
	passed [lapsRanks]int
	dataID any
}

func (m *lapsModel) newBreakpoint(marks []string) lapsBreakpoint {
	b := lapsBreakpoint{mark: marks[m.random.IntN(len(marks))], rank: -1, evenLaps: m.random.IntN(4) == 0}
	if m.random.IntN(4) == 0 {
		b.rank = m.random.IntN(lapsRanks)
	}
	if m.random.IntN(4) == 0 {
		b.stopsOnHit = 2 + m.random.IntN(2)
	}
	return b
}

// edit changes one group as a user would, and sends all of it as an editor does.
func (m *lapsModel) edit() {
	group, marks := lapsSource("one"), []string{"one", "two", "three", "turn", "four"}
	switch m.random.IntN(6) {
	case 0:
		group, marks = lapsSource("body"), []string{"body"}
	case 1:
		group, marks = "", []string{"turn"}
	case 2:
		group, marks = lapsData, []string{"four"}
	}
	list := slices.Clone(m.groups[group])
	switch choice := m.random.IntN(10); {
	case choice < 5 || len(list) == 0:
		added := m.newBreakpoint(marks)
		// An editor does not send the same breakpoint twice.
		if !slices.ContainsFunc(list, func(b *lapsPlaced) bool { return b.lapsBreakpoint == added }) {
			list = slices.Insert(list, m.random.IntN(len(list)+1), &lapsPlaced{lapsBreakpoint: added})
		}
	case choice < 8:
		i := m.random.IntN(len(list))
		list = slices.Delete(list, i, i+1)
	case choice == 8:
		m.random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	default:
		list = nil
	}
	m.set(group, list)
}

func (m *lapsModel) set(group string, list []*lapsPlaced) {
	wanted := []M{}
	for _, b := range list {
		condition := ""
		if b.rank >= 0 {
			condition = fmt.Sprintf("[%d] ", b.rank)
		}
		if b.evenLaps {
			condition += "lap % 2 == 0"
		}
		line := debugtest.Line(m.T, lapsSource(b.mark), b.mark)
		wanted = append(wanted, M{
			"line":         line,
			"name":         b.mark,
			"dataId":       m.dataID,
			"condition":    condition,
			"hitCondition": fmt.Sprint(b.stopsOnHit),
		})
	}
	command := "setBreakpoints"
	switch group {
	case "":
		command = "setFunctionBreakpoints"
	case lapsData:
		command = "setDataBreakpoints"
	}
	arguments := M{"source": M{"path": group}, "breakpoints": wanted}
	placed := st.Ask[dap.SetBreakpointsResponseBody](m.Adapter, command, arguments).Breakpoints
	m.T.Logf("%s %v", command, arguments)
	require.Len(m.T, placed, len(list))
	for i, b := range list {
		require.True(m.T, placed[i].Verified, placed[i].Message)
		if group != lapsData {
			require.Equal(m.T, wanted[i]["line"], placed[i].Line)
		}
		if b.id != 0 {
			require.Equal(m.T, b.id, placed[i].Id, "a breakpoint that is unchanged keeps its id")
		}
		b.id = placed[i].Id
	}
	m.groups[group] = list
}

// advance moves a rank to its next mark, and returns the ids of the breakpoints that stop it there.
func (m *lapsModel) advance(rank int) (ids []int) {
	lap, mark := m.passed[rank]/len(lapsMarks), lapsMarks[m.passed[rank]%len(lapsMarks)]
	m.passed[rank]++
	for _, list := range m.groups {
		for _, b := range list {
			if b.mark != mark || (b.rank >= 0 && b.rank != rank) || (b.evenLaps && lap%2 != 0) {
				continue
			}
			b.hits[rank]++
			if b.hits[rank] >= b.stopsOnHit {
				ids = append(ids, b.id)
			}
		}
	}
	return ids
}

// willStop reports whether any breakpoint is for a rank.
func (m *lapsModel) willStop(rank int) bool {
	for _, list := range m.groups {
		if slices.ContainsFunc(list, func(b *lapsPlaced) bool { return b.rank < 0 || b.rank == rank }) {
			return true
		}
	}
	return false
}

// expectStop compares a rank's stop with the model's. If ids is empty, the model has yet to reach it.
func (m *lapsModel) expectStop(rank int, stop dap.StoppedEventBody, ids []int) {
	for len(ids) == 0 {
		ids = m.advance(rank)
	}
	lap, mark := (m.passed[rank]-1)/len(lapsMarks), lapsMarks[(m.passed[rank]-1)%len(lapsMarks)]
	m.T.Logf("rank %d stops at %s in lap %d", rank, mark, lap)
	frame := m.Stack(rank + 1)[0]
	require.Equal(m.T, lapsSource(mark), frame.Source.Path)
	require.Equal(m.T, debugtest.Line(m.T, lapsSource(mark), mark), frame.Line)
	require.Equal(m.T, fmt.Sprintf("%d: %d", rank, lap), m.Console(fmt.Sprintf("[%d] lap", rank)))
	require.ElementsMatch(m.T, ids, stop.HitBreakpointIds)
	if slices.ContainsFunc(m.groups[lapsData], func(b *lapsPlaced) bool { return slices.Contains(ids, b.id) }) {
		require.Equal(m.T, "data breakpoint", stop.Reason)
		// The old value is not known of one that lets some changes pass, if a line's breakpoint is hit with it.
		require.Regexp(m.T, fmt.Sprintf("^((; )?turns changed (from %d )?to %d)+$", lap, lap+1), stop.Text)
	} else {
		require.Equal(m.T, "breakpoint", stop.Reason)
	}
}

// nextStop waits for a rank to stop, for whatever reason.
func (m *lapsModel) nextStop(rank int) dap.StoppedEventBody {
	return st.Event(m.Adapter, "stopped", func(stop dap.StoppedEventBody) bool { return stop.ThreadId == rank+1 })
}

func (m *lapsModel) continueAll() {
	m.Do("continue", M{"threadId": 1})
	for rank := range lapsRanks {
		m.expectStop(rank, m.nextStop(rank), nil)
	}
}

func (m *lapsModel) continueOne(rank int) {
	m.Do("continue", M{"threadId": rank + 1, "singleThread": true})
	m.expectStop(rank, m.nextStop(rank), nil)
}

// editWhileRunning changes breakpoints while a rank waits at the gate, unless it stops before that.
func (m *lapsModel) editWhileRunning(rank int) {
	m.client.Write("closed", "")
	m.Do("continue", M{"threadId": rank + 1, "singleThread": true})
	var ids []int
	for len(ids) == 0 && m.passed[rank]%len(lapsMarks) != 0 {
		ids = m.advance(rank)
	}
	if len(ids) == 0 {
		m.awaitGate(rank)
		for m.edit(); !m.willStop(rank); {
			m.edit()
		}
	}
	require.NoError(m.T, os.Remove(m.client.Path("closed")))
	m.expectStop(rank, m.nextStop(rank), ids)
}

func (m *lapsModel) awaitGate(rank int) {
	st.Until(m.T, "a rank at the gate", func() bool {
		return strings.Contains(m.Console(fmt.Sprintf("[%d] -stacks", rank)), "gate")
	})
}

func (m *lapsModel) restart() {
	m.Do("restart", nil)
	m.Stops("entry", 0, 1)
	m.passed = [lapsRanks]int{}
	for _, list := range m.groups {
		for _, b := range list {
			b.hits = [lapsRanks]int{}
		}
	}
}

func TestDebugStopsWhereAModelDoes(t *testing.T) {
	st.Need(t, "gdb", "gcc", "mpiexec.mpich")
	c := st.Serve(t)
	library := st.Build(t, "libtwice.so", "gcc", "-g", "-shared", "-fPIC", "-o", "OUT", lapsSource("body"))
	program := st.Build(t, "debugged-laps", "gcc", "-g", "-o", "OUT", lapsSource("one"), library)
	launch := M{"program": program, "launcher": "mpich", "resources": M{"ranks": lapsRanks}, "stopOnEntry": true}
	m := &lapsModel{
		Session: debugtest.Begin(c.Adapter(), "launch", lapsSource("one"), launch),
		client:  c,
		random:  rand.New(rand.NewPCG(*lapsSeed, 0)),
		groups:  map[string][]*lapsPlaced{},
	}
	m.Do("configurationDone", nil)
	m.Stops("entry", 0, 1)
	m.dataID = st.Ask[dap.DataBreakpointInfoResponseBody](m.Adapter, "dataBreakpointInfo", M{"name": lapsData}).DataId
	for step := range *lapsSteps {
		rank := m.random.IntN(lapsRanks)
		switch choice := m.random.IntN(10); {
		case step%100 == 99:
			m.restart()
		case choice < 4 || !m.willStop(0) || !m.willStop(1):
			m.edit()
		case choice < 7:
			m.continueAll()
		case choice < 9:
			m.continueOne(rank)
		default:
			m.editWhileRunning(rank)
		}
	}
	m.Do("disconnect", nil)
	require.Equal(t, "cancelled", c.Wait(m.Job).State)
}
