//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

func debuggedSource(name string) string {
	return filepath.Clean(st.Repository("testdata/programs/debug", name))
}

// debuggedLine returns the number of the line that has @mark.
func debuggedLine(t testing.TB, source, mark string) int {
	t.Helper()
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	before, _, found := strings.Cut(string(text), "@"+mark)
	require.True(t, found, mark)
	return strings.Count(before, "\n") + 1
}

// debuggedProgram builds one of the MPI programs with -g, where every account can read it.
func debuggedProgram(t testing.TB, mpi, source string) string {
	t.Helper()
	compiler := map[string]string{".c": "mpicc.", ".cpp": "mpicxx.", ".f90": "mpif90."}[filepath.Ext(source)] + mpi
	st.Need(t, "gdb", compiler)
	library := st.Build(t, "libtwice.so", "gcc", "-g", "-shared", "-fPIC", "-o", "OUT", debuggedSource("libtwice.c"))
	return st.Build(t, "debugged-"+mpi+"-"+source, compiler, "-g", "-o", "OUT", debuggedSource(source), library)
}

// debuggedLaunch returns a launch of such a program, with further keys.
func debuggedLaunch(t testing.TB, mpi, source string, ranks int, more ...M) M {
	t.Helper()
	launch := M{"program": debuggedProgram(t, mpi, source), "launcher": mpi, "resources": M{"ranks": ranks}}
	if mpi == "openmpi" {
		launch["attributes"] = M{"allowRoot": true}
	}
	for _, keys := range more {
		maps.Copy(launch, keys)
	}
	return launch
}

// dapSession is a session about one source file.
type dapSession struct {
	*st.Adapter
	source, job string
}

// dapBegin sends launch or attach, and waits until breakpoints may be set.
func dapBegin(a *st.Adapter, command, source string, arguments M) *dapSession {
	a.T.Helper()
	a.Do(command, arguments)
	st.Event[any](a, "initialized", nil)
	s := &dapSession{Adapter: a, source: source}
	if arguments["pid"] == nil && arguments["core"] == nil {
		s.job = st.Event[struct{ ID string }](a, "slipway/job", nil).ID
	}
	return s
}

// breakAt sets the source's breakpoints, each given as "mark" or "mark if condition", and expects them verified.
func (s *dapSession) breakAt(places ...string) {
	s.T.Helper()
	wanted := []M{}
	for _, place := range places {
		mark, condition, _ := strings.Cut(place, " if ")
		wanted = append(wanted, M{"line": debuggedLine(s.T, s.source, mark), "condition": condition})
	}
	placed := st.Ask[dap.SetBreakpointsResponseBody](s.Adapter, "setBreakpoints", M{"source": M{"path": s.source}, "breakpoints": wanted}).Breakpoints
	require.Len(s.T, placed, len(places))
	for i, breakpoint := range placed {
		require.True(s.T, breakpoint.Verified, breakpoint.Message)
		require.Equal(s.T, wanted[i]["line"], breakpoint.Line)
	}
}

func (s *dapSession) runTo(places ...string) {
	s.T.Helper()
	s.breakAt(places...)
	s.Do("configurationDone", nil)
}

// stops waits until each of the ranks has stopped for a reason, and returns the events by rank.
func (s *dapSession) stops(reason string, ranks ...int) map[int]dap.StoppedEventBody {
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

func (s *dapSession) threads() []dap.Thread {
	s.T.Helper()
	return st.Ask[dap.ThreadsResponseBody](s.Adapter, "threads", nil).Threads
}

func (s *dapSession) rankOf(thread int) (rank int) {
	s.T.Helper()
	threads := s.threads()
	i := slices.IndexFunc(threads, func(t dap.Thread) bool { return t.Id == thread })
	require.GreaterOrEqual(s.T, i, 0, "%d is not among %v", thread, threads)
	_, err := fmt.Sscanf(threads[i].Name, "rank %d", &rank)
	require.NoError(s.T, err)
	return rank
}

// stack returns the frames of a thread. That of a rank's first is its number plus 1.
func (s *dapSession) stack(thread int) []dap.StackFrame {
	s.T.Helper()
	return st.Ask[dap.StackTraceResponseBody](s.Adapter, "stackTrace", M{"threadId": thread}).StackFrames
}

// isAt expects the innermost frame of each rank that is in the source to be on a marked line.
func (s *dapSession) isAt(mark string, ranks ...int) (frame dap.StackFrame) {
	s.T.Helper()
	for _, rank := range ranks {
		frames := s.stack(rank + 1)
		i := slices.IndexFunc(frames, func(f dap.StackFrame) bool { return f.Source != nil && f.Source.Path == s.source })
		require.GreaterOrEqual(s.T, i, 0, "%+v", frames)
		frame = frames[i]
		require.Equal(s.T, debuggedLine(s.T, s.source, mark), frame.Line, "rank %d", rank)
		require.Zero(s.T, frame.Source.SourceReference)
	}
	return frame
}

func (s *dapSession) variables(reference int) map[string]dap.Variable {
	s.T.Helper()
	byName := map[string]dap.Variable{}
	for _, variable := range st.Ask[dap.VariablesResponseBody](s.Adapter, "variables", M{"variablesReference": reference}).Variables {
		byName[variable.Name] = variable
	}
	return byName
}

func (s *dapSession) locals(frame dap.StackFrame) int {
	s.T.Helper()
	return st.Ask[dap.ScopesResponseBody](s.Adapter, "scopes", M{"frameId": frame.Id}).Scopes[0].VariablesReference
}

func (s *dapSession) console(line string) string {
	s.T.Helper()
	return st.Ask[dap.EvaluateResponseBody](s.Adapter, "evaluate", M{"expression": line, "context": "repl"}).Result
}

// ends waits for the session's end, and returns the exit code.
func (s *dapSession) ends() int {
	s.T.Helper()
	code := st.Event[dap.ExitedEventBody](s.Adapter, "exited", nil).ExitCode
	st.Event[any](s.Adapter, "terminated", nil)
	s.Do("disconnect", nil)
	return code
}

// debuggedLeavesNothing waits until no process has been started for a home, but its own service.
func debuggedLeavesNothing(c *st.Client) {
	c.T.Helper()
	st.Until(c.T, "the end of all relays and debuggers", func() bool {
		files, _ := filepath.Glob("/proc/[0-9]*/environ")
		return !slices.ContainsFunc(files, func(file string) bool {
			text, _ := os.ReadFile(file)
			return strings.Contains(string(text), "XDG_STATE_HOME="+filepath.Dir(c.State)+"\x00") && file != fmt.Sprintf("/proc/%d/environ", c.Process.Process.Pid)
		})
	})
}
