//go:build linux

package debug

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestDebugStopsAtABreakpointInEveryRank(t *testing.T) {
	for _, mpi := range []string{"mpich", "openmpi"} {
		t.Run(mpi, func(t *testing.T) {
			c := st.Serve(t)
			s := debugtest.BeginLaunch(c, mpi, "ranks.c", 4, M{
				"type":          "slipway",
				"request":       "launch",
				"name":          "My job",
				"__sessionId":   "x",
				"preLaunchTask": "make",
			})
			s.RunTo("first")
			var all, focused int
			for _, stop := range s.Stops("breakpoint", 0, 1, 2, 3) {
				if stop.AllThreadsStopped {
					all++
				}
				if !stop.PreserveFocusHint {
					focused++
				}
			}
			assert.Equal(t, 1, all)
			assert.Equal(t, 1, focused)
			s.IsAt("first", 0, 1, 2, 3)

			s.Do("next", M{"threadId": 3})
			assert.False(t, s.Stops("step", 0, 1, 2, 3)[2].PreserveFocusHint)
			frame := s.IsAt("second", 0, 1, 3, 2)
			assert.Equal(t, "0-2: 17\n3: 42", s.Console("answer"))
			assert.Equal(t, "1: 1\n3: 3", s.Console("[1,3] $rank"))
			assert.Equal(t, "0-3: $1 = 4", s.Console("-exec print size"))
			assert.Contains(t, s.Fail("evaluate", M{"expression": "absent", "context": "repl"}), `0-3: (No symbol "absent"`)
			watched := st.Ask[dap.EvaluateResponseBody](s.Adapter, "evaluate", M{
				"expression": "rank",
				"context":    "watch",
				"frameId":    frame.Id,
			})
			assert.Equal(t, "2", watched.Result)

			cell := s.Variables(s.Variables(s.Locals(frame))["cell"].VariablesReference)
			assert.Equal(t, "2", cell["rank"].Value)
			assert.Equal(t, "1.5", s.Variables(cell["values"].VariablesReference)["[1]"].Value)
			s.Do("setVariable", M{"variablesReference": s.Locals(frame), "name": "answer", "value": "99"})
			s.Console("[0] answer = 5")

			instructions := st.Ask[dap.DisassembleResponseBody](s.Adapter, "disassemble", M{
				"memoryReference":   frame.InstructionPointerReference,
				"instructionOffset": -4,
				"instructionCount":  30,
			}).Instructions
			require.Len(t, instructions, 30)
			assert.Equal(t, frame.InstructionPointerReference, instructions[4].Address)
			assert.Equal(t, frame.Line, instructions[4].Line)

			// The ranks' own pids are on record, and not those of what debugs them.
			processes := st.Call[struct{ Processes []struct{ PID int } }](c, "job/processes", M{"id": s.Job}).Processes
			for _, process := range processes {
				program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", process.PID))
				assert.Equal(t, debugtest.Program(t, mpi, "ranks.c"), program)
			}
			s.Do("continue", M{"threadId": 1})
			assert.Zero(t, s.Ends())
			for _, line := range []string{
				"[0] answer 5 sum 6\n", "[1] answer 17 sum 6\n", "[2] answer 99 sum 6\n", "[3] rank 3 of 4\n",
			} {
				assert.Contains(t, s.Output("stdout"), line)
			}
			assert.Empty(t, s.Output("stderr"))
			job := c.Wait(s.Job)
			assert.Equal(t, "completed 0", job.End())
			assert.Equal(t, "My job", job.Name)
			s.Close()
			debugtest.UntilNoProcessIsLeft(c)
		})
	}
}

func TestDebugMovesOneRankWhileOthersAreBlocked(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 3, M{"stopOnEntry": true})
	s.RunTo("loop if [1] i == 2", "barrier if $rank == 2")
	s.Stops("entry", 0, 1, 2)
	s.Do("next", M{"threadId": 1, "ranks": "1-2"})
	s.Stops("step", 1, 2)
	assert.Contains(t, s.Console("-stacks"), "ranks 1-2:")
	assert.Contains(t, s.Fail("next", M{"ranks": "7"}), "no rank of 7 is under the debugger")
	assert.Contains(t, s.Fail("next", M{"ranks": "x"}), "ranks such as")
	s.Do("continue", M{"threadId": 1})
	s.Stops("breakpoint", 1, 2)
	s.IsAt("loop", 1)
	s.IsAt("barrier", 2)
	assert.Equal(t, "0: (running)\n1: 2\n2: 6", s.Console("sum"))
	assert.Equal(t, "notStopped", s.Fail("stackTrace", M{"threadId": 1}))

	// Into the user's own library and back, alone.
	s.Do("stepIn", M{"threadId": 2, "singleThread": true})
	s.Stops("step", 1)
	assert.Equal(t, debugtest.Source("libtwice.c"), s.Stack(2)[0].Source.Path)
	assert.Contains(t, s.Console("-focus 1"), "act on rank 1")
	s.Do("stepOut", M{"threadId": 2})
	s.Stops("step", 1)
	s.IsAt("barrier", 2)

	// Rank 2 steps into a barrier that rank 1 is kept from, and goes on waiting when breakpoints change.
	s.Do("next", M{"threadId": 3})
	s.BreakAt()
	s.Sees("[0] rank 0 of 3")
	st.Until(t, "rank 0 in the barrier", func() bool { return strings.Contains(s.Console("[0,2] -stacks"), "ranks 0,2:") })
	s.Do("pause", M{"threadId": 1})
	s.Stops("pause", 0)
	assert.Contains(t, s.Stack(1)[slices.IndexFunc(s.Stack(1), func(f dap.StackFrame) bool {
		return f.Name == "main"
	})-1].Name, "MPI_Barrier")
	assert.Equal(t, "0: 6", s.Console("[0] sum"))

	s.Do("slipway/focus", M{"ranks": "0-1"})
	s.Do("continue", M{"threadId": 1})
	s.Stops("step", 2)
	s.IsAt("last", 2)
	s.Console("-focus all")
	s.Do("continue", M{"threadId": 3})
	assert.Zero(t, s.Ends())
}

func TestDebugHasEveryKindOfBreakpoint(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2)
	loop, library := debugtest.Line(t, s.Source, "loop"), debugtest.Source("libtwice.c")
	placed := s.SetBreakpoints(s.Source, []M{
		{"line": loop, "logMessage": "i is {i}", "ranks": "1"}, {"line": 9999}, {"line": loop, "condition": "[5]"},
		{"line": loop, "condition": "[x] 1"}, {"line": loop, "hitCondition": "often"},
	})
	assert.True(t, placed[0].Verified)
	for i, words := range []string{"", "which has ranks 0-1", "0,5-7", "hit count"} {
		assert.False(t, placed[i+1].Verified, i)
		assert.Contains(t, placed[i+1].Message, words)
	}
	inLibrary := s.SetBreakpoints(library, []M{
		{"line": debugtest.Line(t, library, "body"), "hitCondition": "3"},
	})[0]
	s.Do("setFunctionBreakpoints", M{"breakpoints": []M{{"name": "spoil"}}})
	s.Do("configurationDone", nil)
	assert.Equal(t, []int{inLibrary.Id}, s.Stops("breakpoint", 0, 1)[1].HitBreakpointIds)
	if !inLibrary.Verified {
		st.Event(s.Adapter, "breakpoint", func(e dap.BreakpointEventBody) bool {
			return e.Breakpoint.Id == inLibrary.Id && e.Breakpoint.Verified
		})
	}
	assert.Equal(t, "0-1: 2", s.Console("n"))
	logged := regexp.MustCompile(`.*i is.*`).FindAllString(s.Output("console"), -1)
	assert.Equal(t, []string{"[1] i is 0", "[1] i is 1", "[1] i is 2"}, logged)

	s.Do("continue", M{"threadId": 1})
	s.Stops("breakpoint", 1)
	frames := s.Stack(2)
	assert.Equal(t, "spoil", frames[0].Name)
	s.Do("setInstructionBreakpoints", M{
		"breakpoints": []M{{"instructionReference": frames[1].InstructionPointerReference, "condition": "[1]"}},
	})
	s.Do("continue", M{"threadId": 2})
	s.Stops("breakpoint", 1)
	assert.Equal(t, frames[1].InstructionPointerReference, s.Stack(2)[0].InstructionPointerReference)
	assert.Contains(t, s.Fail("scopes", M{"frameId": frames[0].Id}), "moved on")

	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.Job).State)
	s.Close()
	debugtest.UntilNoProcessIsLeft(c)
}

func TestDebugKnowsCxxAndFortran(t *testing.T) {
	t.Run("C++", func(t *testing.T) {
		s := debugtest.BeginLaunch(st.Serve(t), "mpich", "ranks.cpp", 2)
		s.RunTo("worker if [1]")
		worker := s.Stops("breakpoint", 1)[1].ThreadId
		assert.True(t, slices.ContainsFunc(s.Threads(), func(thread dap.Thread) bool {
			return thread.Id == worker && strings.HasPrefix(thread.Name, "rank 1 thread")
		}))
		// The rank's other threads are stopped too, though rank 0 is not.
		st.Event(s.Adapter, "stopped", func(stop dap.StoppedEventBody) bool { return stop.ThreadId == 2 })
		frames := s.Stack(2)
		row := s.Variables(s.Locals(frames[len(frames)-1]))["row"]
		s.Do("setVariable", M{"variablesReference": row.VariablesReference, "name": "[2]", "value": "77"})
		s.Do("continue", M{"threadId": worker})
		assert.Zero(t, s.Ends())
		assert.Equal(t, []string{"[0] row 0 11 20\n", "[1] row 1 11 77\n"}, st.SortedLines(s.Output("stdout")))
	})
	t.Run("Fortran", func(t *testing.T) {
		s := debugtest.BeginLaunch(st.Serve(t), "openmpi", "ranks.f90", 2)
		s.RunTo("print")
		s.Stops("breakpoint", 0, 1)
		assert.Equal(t, "0: (0, 10, 20)\n1: (1, 10, 20)", s.Console("row"))
		row := s.Variables(s.Locals(s.IsAt("print", 0, 1)))["row"]
		assert.Equal(t, "1", s.Variables(row.VariablesReference)["(-1)"].Value)
		s.Console("row(1) = 7")
		s.BreakAt()
		s.Do("continue", M{"threadId": 1})
		assert.Zero(t, s.Ends())
		assert.Equal(t, []string{"[0] row 0 10 7\n", "[1] row 1 10 7\n"}, st.SortedLines(s.Output("stdout")))
	})
}

func TestDebugStopsAtTheRankThatCrashes(t *testing.T) {
	for how, cause := range map[string]string{"crash": "SIGSEGV", "abort": "MPI_Abort"} {
		t.Run(how, func(t *testing.T) {
			c := st.Serve(t)
			// UCX's handler would raise the signal again, which is a second stop.
			s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 3, M{
				"args":  []string{how},
				"debug": M{"ranks": "1-2"},
				"env":   M{"UCX_ERROR_SIGNALS": ""},
			})
			s.RunTo()
			assert.False(t, s.Stops("exception", 1)[1].PreserveFocusHint)
			s.IsAt(how, 1)
			exception := st.Ask[dap.ExceptionInfoResponseBody](s.Adapter, "exceptionInfo", M{"threadId": 2}).ExceptionId
			assert.Equal(t, cause, exception)
			assert.False(t, slices.ContainsFunc(s.Threads(), func(thread dap.Thread) bool {
				return strings.HasPrefix(thread.Name, "rank 0")
			}))
			s.Sees("[0] rank 0 of 3")
			s.Do("continue", M{"threadId": 2})
			assert.NotZero(t, s.Ends())
			assert.Equal(t, "failed", c.Wait(s.Job).State)
		})
	}
}

func TestDebugLeavesTheProgramItsArgumentsVariablesAndStreams(t *testing.T) {
	st.Need(t, "gdb")
	c := st.Serve(t)
	c.Write("input", "from a file\n")
	script := `printf '%s|' "$1" "$2" "$ODD" "$SHELL" "${LINES-none}"; cat; echo oops >&2; ls /proc/self/fd | wc -l; grep '^Sig[BI]' /proc/self/status; `
	for ending, end := range map[string]string{
		"exit 137":        "failed 137",
		"kill -s KILL $$": "failed KILL",
		"true":            "completed 0",
	} {
		launch := M{
			"program": "sh",
			"args":    []string{"-c", script + ending, "sh", st.Awkward, ""},
			"env":     M{"ODD": st.Awkward, "SHELL": "/bin/tcsh"},
			"stdin":   "input",
			"stdout":  "out.txt",
		}
		c.RunJob(launch)
		want := c.Read("out.txt")
		require.Contains(t, want, st.Awkward+"||"+st.Awkward+"|/bin/tcsh|none|from a file\n")
		s := debugtest.Begin(c.Adapter(), "launch", "", launch)
		s.Do("configurationDone", nil)
		s.Ends()
		assert.Equal(t, want, c.Read("out.txt"))
		assert.Equal(t, want, s.Output("stdout"))
		assert.Equal(t, "oops\n", s.Output("stderr"))
		assert.Equal(t, end, c.Wait(s.Job).End())
		assert.Contains(t, s.Output("console"), "-g")
	}
}
