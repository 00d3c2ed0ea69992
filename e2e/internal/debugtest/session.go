// Package debugtest builds the programs in testdata/programs/debug, and drives debug sessions on them.
package debugtest

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// Session is a session about one source file.
type Session struct {
	*st.Adapter
	Source, Job string
}

// Begin sends launch or attach, and waits until breakpoints may be set.
func Begin(a *st.Adapter, command, source string, arguments st.M) *Session {
	a.T.Helper()
	a.Do(command, arguments)
	st.Event[any](a, "initialized", nil)
	s := &Session{Adapter: a, Source: source}
	if arguments["pid"] == nil && arguments["core"] == nil {
		s.Job = st.Event[struct{ ID string }](a, "slipway/job", nil).ID
	}
	return s
}

// SetBreakpoints replaces the breakpoints of a file, and returns them as the adapter has placed them.
func (s *Session) SetBreakpoints(source string, wanted []st.M) []dap.Breakpoint {
	s.T.Helper()
	arguments := st.M{"source": st.M{"path": source}, "breakpoints": wanted}
	return st.Ask[dap.SetBreakpointsResponseBody](s.Adapter, "setBreakpoints", arguments).Breakpoints
}

// BreakAt sets the source's breakpoints, each given as "mark" or "mark if condition", and expects them verified.
func (s *Session) BreakAt(places ...string) {
	s.T.Helper()
	wanted := []st.M{}
	for _, place := range places {
		mark, condition, _ := strings.Cut(place, " if ")
		wanted = append(wanted, st.M{"line": Line(s.T, s.Source, mark), "condition": condition})
	}
	placed := s.SetBreakpoints(s.Source, wanted)
	require.Len(s.T, placed, len(places))
	for i, breakpoint := range placed {
		require.True(s.T, breakpoint.Verified, breakpoint.Message)
		require.Equal(s.T, wanted[i]["line"], breakpoint.Line)
	}
}

// RunTo is BreakAt, and then lets the ranks run.
func (s *Session) RunTo(places ...string) {
	s.T.Helper()
	s.BreakAt(places...)
	s.Do("configurationDone", nil)
}

// Stops waits until each of the ranks has stopped for a reason, and returns the events by rank.
func (s *Session) Stops(reason string, ranks ...int) map[int]dap.StoppedEventBody {
	s.T.Helper()
	stops := map[int]dap.StoppedEventBody{}
	for range ranks {
		stop := st.Event(s.Adapter, "stopped", func(stop dap.StoppedEventBody) bool { return stop.Reason != "rank stop" })
		require.Equal(s.T, reason, stop.Reason, s.Output(""))
		stops[s.rankOf(stop.ThreadId)] = stop
	}
	require.Equal(s.T, ranks, slices.Sorted(maps.Keys(stops)))
	return stops
}

// Threads lists the threads of all ranks.
func (s *Session) Threads() []dap.Thread {
	s.T.Helper()
	return st.Ask[dap.ThreadsResponseBody](s.Adapter, "threads", nil).Threads
}

func (s *Session) rankOf(thread int) (rank int) {
	s.T.Helper()
	threads := s.Threads()
	i := slices.IndexFunc(threads, func(t dap.Thread) bool { return t.Id == thread })
	require.GreaterOrEqual(s.T, i, 0, "%d is not among %v", thread, threads)
	_, err := fmt.Sscanf(threads[i].Name, "rank %d", &rank)
	require.NoError(s.T, err)
	return rank
}

// Stack returns the frames of a thread. That of a rank's first is its number plus 1.
func (s *Session) Stack(thread int) []dap.StackFrame {
	s.T.Helper()
	return st.Ask[dap.StackTraceResponseBody](s.Adapter, "stackTrace", st.M{"threadId": thread}).StackFrames
}

// IsAt expects the innermost frame of each rank that is in the source to be on a marked line.
func (s *Session) IsAt(mark string, ranks ...int) (frame dap.StackFrame) {
	s.T.Helper()
	for _, rank := range ranks {
		frames := s.Stack(rank + 1)
		i := slices.IndexFunc(frames, func(f dap.StackFrame) bool { return f.Source != nil && f.Source.Path == s.Source })
		require.GreaterOrEqual(s.T, i, 0, "%+v", frames)
		frame = frames[i]
		require.Equal(s.T, Line(s.T, s.Source, mark), frame.Line, "rank %d", rank)
		require.Zero(s.T, frame.Source.SourceReference)
	}
	return frame
}

// Variables returns those of a scope or a structure, by name.
func (s *Session) Variables(reference int) map[string]dap.Variable {
	s.T.Helper()
	byName := map[string]dap.Variable{}
	arguments := st.M{"variablesReference": reference}
	for _, variable := range st.Ask[dap.VariablesResponseBody](s.Adapter, "variables", arguments).Variables {
		byName[variable.Name] = variable
	}
	return byName
}

// Locals returns the reference of a frame's local variables.
func (s *Session) Locals(frame dap.StackFrame) int {
	s.T.Helper()
	return st.Ask[dap.ScopesResponseBody](s.Adapter, "scopes", st.M{"frameId": frame.Id}).Scopes[0].VariablesReference
}

// Console types a line into the debug console, and returns the answer.
func (s *Session) Console(line string) string {
	s.T.Helper()
	return st.Ask[dap.EvaluateResponseBody](s.Adapter, "evaluate", st.M{"expression": line, "context": "repl"}).Result
}

// Ends waits for the session's end, and returns the exit code.
func (s *Session) Ends() int {
	s.T.Helper()
	code := st.Event[dap.ExitedEventBody](s.Adapter, "exited", nil).ExitCode
	st.Event[any](s.Adapter, "terminated", nil)
	s.Do("disconnect", nil)
	return code
}

// UntilNoProcessIsLeft waits until all that was started for a client's home has ended, but its service.
func UntilNoProcessIsLeft(c *st.Client) {
	c.T.Helper()
	st.Until(c.T, "the end of all relays and debuggers", func() bool {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		service := fmt.Sprint("/proc/", c.Process.Process.Pid)
		return !slices.ContainsFunc(processes, func(process string) bool {
			return process != service && c.Started(process)
		})
	})
}

// BeginLaunch starts slipway dap, and begins a session on a Launch.
func BeginLaunch(c *st.Client, mpi, source string, ranks int, more ...st.M) *Session {
	c.T.Helper()
	return Begin(c.Adapter(), "launch", Source(source), Launch(c.T, mpi, source, ranks, more...))
}
