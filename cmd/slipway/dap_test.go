//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

func dapLaunch(c *st.Client, mpi, source string, ranks int, more ...M) *dapSession {
	c.T.Helper()
	return dapBegin(c.Adapter(), "launch", debuggedSource(source), debuggedLaunch(c.T, mpi, source, ranks, more...))
}

func TestDebugStopsAtABreakpointInEveryRank(t *testing.T) {
	for _, mpi := range []string{"mpich", "openmpi"} {
		t.Run(mpi, func(t *testing.T) {
			c := serve(t)
			s := dapLaunch(c, mpi, "ranks.c", 4, M{"type": "slipway", "request": "launch", "name": "My job", "__sessionId": "x", "preLaunchTask": "make"})
			s.runTo("first")
			var all, focused int
			for _, stop := range s.stops("breakpoint", 0, 1, 2, 3) {
				all, focused = all+map[bool]int{true: 1}[stop.AllThreadsStopped], focused+map[bool]int{false: 1}[stop.PreserveFocusHint]
			}
			assert.Equal(t, []int{1, 1}, []int{all, focused})
			s.isAt("first", 0, 1, 2, 3)

			s.Do("next", M{"threadId": 3})
			assert.False(t, s.stops("step", 0, 1, 2, 3)[2].PreserveFocusHint)
			frame := s.isAt("second", 0, 1, 3, 2)
			assert.Equal(t, "0-2: 17\n3: 42", s.console("answer"))
			assert.Equal(t, "1: 1\n3: 3", s.console("[1,3] $rank"))
			assert.Equal(t, "0-3: $1 = 4", s.console("-exec print size"))
			assert.Contains(t, s.Fail("evaluate", M{"expression": "absent", "context": "repl"}), `0-3: (No symbol "absent"`)
			assert.Equal(t, "2", st.Ask[dap.EvaluateResponseBody](s.Adapter, "evaluate", M{"expression": "rank", "context": "watch", "frameId": frame.Id}).Result)

			cell := s.variables(s.variables(s.locals(frame))["cell"].VariablesReference)
			assert.Equal(t, "2", cell["rank"].Value)
			assert.Equal(t, "1.5", s.variables(cell["values"].VariablesReference)["[1]"].Value)
			s.Do("setVariable", M{"variablesReference": s.locals(frame), "name": "answer", "value": "99"})
			s.console("[0] answer = 5")

			instructions := st.Ask[dap.DisassembleResponseBody](s.Adapter, "disassemble", M{"memoryReference": frame.InstructionPointerReference, "instructionOffset": -4, "instructionCount": 30}).Instructions
			require.Len(t, instructions, 30)
			assert.Equal(t, []any{frame.InstructionPointerReference, frame.Line}, []any{instructions[4].Address, instructions[4].Line})

			// The ranks' own pids are on record, and not those of what debugs them.
			for _, process := range st.Call[struct{ Processes []struct{ PID int } }](c, "job/processes", M{"id": s.job}).Processes {
				program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", process.PID))
				assert.Equal(t, debuggedProgram(t, mpi, "ranks.c"), program)
			}
			s.Do("continue", M{"threadId": 1})
			assert.Zero(t, s.ends())
			for _, line := range []string{"[0] answer 5 sum 6\n", "[1] answer 17 sum 6\n", "[2] answer 99 sum 6\n", "[3] rank 3 of 4\n"} {
				assert.Contains(t, s.Output("stdout"), line)
			}
			assert.Empty(t, s.Output("stderr"))
			job := c.Wait(s.job)
			assert.Equal(t, []string{"completed 0", "My job"}, []string{job.End(), job.Name})
			s.Close()
			debuggedLeavesNothing(c)
		})
	}
}

func TestDebugMovesOneRankWhileOthersAreBlocked(t *testing.T) {
	c := serve(t)
	s := dapLaunch(c, "mpich", "ranks.c", 3, M{"stopOnEntry": true})
	s.runTo("loop if [1] i == 2", "barrier if $rank == 2")
	s.stops("entry", 0, 1, 2)
	s.Do("continue", M{"threadId": 1})
	s.stops("breakpoint", 1, 2)
	s.isAt("loop", 1)
	s.isAt("barrier", 2)
	assert.Equal(t, "0: (running)\n1: 2\n2: 6", s.console("sum"))
	assert.Equal(t, "notStopped", s.Fail("stackTrace", M{"threadId": 1}))

	// Into the user's own library and back, alone.
	s.Do("stepIn", M{"threadId": 2, "singleThread": true})
	s.stops("step", 1)
	assert.Equal(t, debuggedSource("libtwice.c"), s.stack(2)[0].Source.Path)
	assert.Contains(t, s.console("-focus 1"), "act on rank 1")
	s.Do("stepOut", M{"threadId": 2})
	s.stops("step", 1)
	s.isAt("barrier", 2)

	// Rank 2 steps into a barrier that rank 1 is kept from, and goes on waiting when breakpoints change.
	s.Do("next", M{"threadId": 3})
	s.breakAt()
	s.Sees("[0] rank 0 of 3")
	st.Until(t, "rank 0 in the barrier", func() bool { return strings.Contains(s.console("[0,2] -stacks"), "ranks 0,2:") })
	s.Do("pause", M{"threadId": 1})
	s.stops("pause", 0)
	assert.Contains(t, s.stack(1)[slices.IndexFunc(s.stack(1), func(f dap.StackFrame) bool { return f.Name == "main" })-1].Name, "MPI_Barrier")
	assert.Equal(t, "0: 6", s.console("[0] sum"))

	s.Do("slipway/focus", M{"ranks": "0-1"})
	s.Do("continue", M{"threadId": 1})
	s.stops("step", 2)
	s.isAt("last", 2)
	s.console("-focus all")
	s.Do("continue", M{"threadId": 3})
	assert.Zero(t, s.ends())
}

func TestDebugHasEveryKindOfBreakpoint(t *testing.T) {
	c := serve(t)
	s := dapLaunch(c, "mpich", "ranks.c", 2)
	loop, library := debuggedLine(t, s.source, "loop"), debuggedSource("libtwice.c")
	placed := st.Ask[dap.SetBreakpointsResponseBody](s.Adapter, "setBreakpoints", M{"source": M{"path": s.source}, "breakpoints": []M{
		{"line": loop, "logMessage": "i is {i}", "ranks": "1"}, {"line": 9999}, {"line": loop, "condition": "[5]"},
		{"line": loop, "condition": "[x] 1"}, {"line": loop, "hitCondition": "often"},
	}}).Breakpoints
	assert.True(t, placed[0].Verified)
	for i, words := range []string{"", "which has ranks 0-1", "0,5-7", "hit count"} {
		assert.False(t, placed[i+1].Verified, i)
		assert.Contains(t, placed[i+1].Message, words)
	}
	inLibrary := st.Ask[dap.SetBreakpointsResponseBody](s.Adapter, "setBreakpoints", M{"source": M{"path": library}, "breakpoints": []M{
		{"line": debuggedLine(t, library, "body"), "hitCondition": "3"},
	}}).Breakpoints[0]
	s.Do("setFunctionBreakpoints", M{"breakpoints": []M{{"name": "spoil"}}})
	s.Do("configurationDone", nil)
	assert.Equal(t, []int{inLibrary.Id}, s.stops("breakpoint", 0, 1)[1].HitBreakpointIds)
	if !inLibrary.Verified {
		st.Event(s.Adapter, "breakpoint", func(e dap.BreakpointEventBody) bool { return e.Breakpoint.Id == inLibrary.Id && e.Breakpoint.Verified })
	}
	assert.Equal(t, "0-1: 2", s.console("n"))
	assert.Contains(t, s.Output("console"), "[1] i is 0\n[1] i is 1\n[1] i is 2\n")
	assert.NotContains(t, s.Output("console"), "[0] i is")

	s.Do("continue", M{"threadId": 1})
	s.stops("breakpoint", 1)
	frames := s.stack(2)
	assert.Equal(t, "spoil", frames[0].Name)
	s.Do("setInstructionBreakpoints", M{"breakpoints": []M{{"instructionReference": frames[1].InstructionPointerReference, "condition": "[1]"}}})
	s.Do("continue", M{"threadId": 2})
	s.stops("breakpoint", 1)
	assert.Equal(t, frames[1].InstructionPointerReference, s.stack(2)[0].InstructionPointerReference)
	assert.Contains(t, s.Fail("scopes", M{"frameId": frames[0].Id}), "moved on")

	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.job).State)
	s.Close()
	debuggedLeavesNothing(c)
}

func TestDebugKnowsCxxAndFortran(t *testing.T) {
	t.Run("C++", func(t *testing.T) {
		s := dapLaunch(serve(t), "mpich", "ranks.cpp", 2)
		s.runTo("worker if [1]")
		worker := s.stops("breakpoint", 1)[1].ThreadId
		assert.True(t, slices.ContainsFunc(s.threads(), func(thread dap.Thread) bool {
			return thread.Id == worker && strings.HasPrefix(thread.Name, "rank 1 thread")
		}))
		// The rank's other threads are stopped too, though rank 0 is not.
		st.Event(s.Adapter, "stopped", func(stop dap.StoppedEventBody) bool { return stop.ThreadId == 2 })
		frames := s.stack(2)
		row := s.variables(s.locals(frames[len(frames)-1]))["row"]
		s.Do("setVariable", M{"variablesReference": row.VariablesReference, "name": "[2]", "value": "77"})
		s.Do("continue", M{"threadId": worker})
		assert.Zero(t, s.ends())
		assert.Equal(t, []string{"[0] row 0 11 20\n", "[1] row 1 11 77\n"}, sortedLines(s.Output("stdout")))
	})
	t.Run("Fortran", func(t *testing.T) {
		s := dapLaunch(serve(t), "openmpi", "ranks.f90", 2)
		s.runTo("print")
		s.stops("breakpoint", 0, 1)
		assert.Equal(t, "0: (0, 10, 20)\n1: (1, 10, 20)", s.console("row"))
		row := s.variables(s.locals(s.isAt("print", 0, 1)))["row"]
		assert.Equal(t, "1", s.variables(row.VariablesReference)["(-1)"].Value)
		s.console("row(1) = 7")
		s.breakAt()
		s.Do("continue", M{"threadId": 1})
		assert.Zero(t, s.ends())
		assert.Equal(t, []string{"[0] row 0 10 7\n", "[1] row 1 10 7\n"}, sortedLines(s.Output("stdout")))
	})
}

func TestDebugStopsAtTheRankThatCrashes(t *testing.T) {
	for how, cause := range map[string]string{"crash": "SIGSEGV", "abort": "MPI_Abort"} {
		t.Run(how, func(t *testing.T) {
			c := serve(t)
			// UCX's handler would raise the signal again, which is a second stop.
			s := dapLaunch(c, "mpich", "ranks.c", 3, M{"args": []string{how}, "debug": M{"ranks": "1-2"}, "env": M{"UCX_ERROR_SIGNALS": ""}})
			s.runTo()
			assert.False(t, s.stops("exception", 1)[1].PreserveFocusHint)
			s.isAt(how, 1)
			assert.Equal(t, cause, st.Ask[dap.ExceptionInfoResponseBody](s.Adapter, "exceptionInfo", M{"threadId": 2}).ExceptionId)
			assert.False(t, slices.ContainsFunc(s.threads(), func(thread dap.Thread) bool { return strings.HasPrefix(thread.Name, "rank 0") }))
			s.Sees("[0] rank 0 of 3")
			s.Do("continue", M{"threadId": 2})
			assert.NotZero(t, s.ends())
			assert.Equal(t, "failed", c.Wait(s.job).State)
		})
	}
}

func TestDebugLeavesTheProgramItsArgumentsVariablesAndStreams(t *testing.T) {
	st.Need(t, "gdb")
	c := serve(t)
	c.Write("input", "from a file\n")
	script := `printf '%s|' "$1" "$2" "$ODD" "$SHELL" "${LINES-none}"; cat; echo oops >&2; ls /proc/self/fd | wc -l; grep '^Sig[BI]' /proc/self/status; `
	for ending, end := range map[string]string{"exit 137": "failed 137", "kill -s KILL $$": "failed KILL", "true": "completed 0"} {
		launch := M{"program": "sh", "args": []string{"-c", script + ending, "sh", awkward, ""}, "env": M{"ODD": awkward, "SHELL": "/bin/tcsh"}, "stdin": "input", "stdout": "out.txt"}
		c.RunJob(launch)
		want := c.Read("out.txt")
		require.Contains(t, want, awkward+"||"+awkward+"|/bin/tcsh|none|from a file\n")
		s := dapBegin(c.Adapter(), "launch", "", launch)
		s.Do("configurationDone", nil)
		s.ends()
		assert.Equal(t, []string{want, want, "oops\n", end}, []string{c.Read("out.txt"), s.Output("stdout"), s.Output("stderr"), c.Wait(s.job).End()})
		assert.Contains(t, s.Output("console"), "-g")
	}
}

func TestDebugBuildsAndRestartsInTheSameJob(t *testing.T) {
	st.Need(t, "gdb", "make", "mpicc.mpich")
	c := serve(t)
	require.NoError(t, os.CopyFS(c.Path("my project"), os.DirFS(debuggedSource(""))))
	c.Write("my project/slipway.toml", "[launch.solve]\nprogram = './ranks'\nlauncher = 'mpich'\nresources.ranks = 3\nbuild.command = 'make CC=mpicc.mpich'\n")
	arguments := M{"launch": "solve", "directory": c.Path("my project"), "debug": M{"ranks": "0,2"}, "stopOnEntry": true}
	s := dapBegin(c.Adapter(), "launch", c.Path("my project/ranks.c"), arguments)
	assert.Contains(t, s.Output("console"), "libtwice.so")
	assert.NoFileExists(t, c.Path("my project/ranks"))
	s.runTo("second")
	s.stops("entry", 0, 2)

	// Rank 1 runs free, and waits in MPI_Init for ranks that never come.
	source := c.Read("my project/ranks.c")
	c.Write(s.source, strings.Replace(source, "42 : 17", "42 : 18", 1))
	s.Do("restart", M{"arguments": arguments})
	s.stops("entry", 0, 2)
	s.Do("continue", M{"threadId": 1})
	s.stops("breakpoint", 0, 2)
	s.isAt("second", 0, 2)
	assert.Equal(t, "0,2: 18", s.console("answer"))

	c.Write(s.source, strings.Replace(source, "42 : 17", "42 : absent", 1))
	assert.Contains(t, s.Fail("restart", nil), s.source+":")
	assert.Equal(t, "0,2: 18", s.console("answer"))
	c.Write(s.source, source)
	arguments["stopOnEntry"] = false
	s.Do("restart", M{"arguments": arguments})
	s.stops("breakpoint", 0, 2)
	assert.Equal(t, "0,2: 17", s.console("answer"))
	assert.Len(t, st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs, 1)

	// Another launch needs another job.
	arguments["args"] = []string{"fail"}
	s.Do("restart", M{"arguments": arguments})
	st.Event[any](s.Adapter, "initialized", nil)
	assert.Equal(t, "cancelled", c.Wait(s.job).State)
	s.runTo()
	assert.Equal(t, 3, s.ends())
	s.Close()
	debuggedLeavesNothing(c)
}

func TestDebugEndsTheJobWithTheSessionUnlessAskedNotTo(t *testing.T) {
	stopped := func(t *testing.T, debug M) (*st.Client, *dapSession) {
		c := serve(t)
		s := dapLaunch(c, "mpich", "ranks.c", 2, M{"args": []string{"fail"}, "debug": debug})
		s.runTo("first", "last")
		s.stops("breakpoint", 0, 1)
		return c, s
	}
	t.Run("the editor crashes", func(t *testing.T) {
		c, s := stopped(t, nil)
		s.Close()
		assert.Equal(t, "cancelled", c.Wait(s.job).State)
		debuggedLeavesNothing(c)
	})
	t.Run("it detaches", func(t *testing.T) {
		c, s := stopped(t, nil)
		s.Do("disconnect", M{"terminateDebuggee": false})
		assert.Equal(t, "failed 3", c.Wait(s.job).End())
		c.Sees(s.job, "[1] answer 17 sum 6")
		s.Close()
		debuggedLeavesNothing(c)
	})
	t.Run("Slipway is killed", func(t *testing.T) {
		c, s := stopped(t, M{"grace": "15s"})
		s.Kill()
		job := c.Wait(s.job)
		assert.Equal(t, []string{"cancelled", "abandoned"}, []string{job.State, job.Reason})
		debuggedLeavesNothing(c)
	})
	t.Run("another session comes in time", func(t *testing.T) {
		c, first := stopped(t, nil)
		first.Kill()
		second := dapBegin(c.Open(), "attach", first.source, M{"job": first.job})
		second.runTo("loop")
		second.stops("breakpoint", 0, 1)
		second.isAt("first", 0, 1)

		s := dapBegin(c.Open(), "attach", first.source, M{"job": first.job, "stopOnEntry": false})
		st.Event[any](second.Adapter, "terminated", nil)
		assert.Contains(t, second.Output("console"), "taken over")
		s.runTo("barrier")
		s.stops("breakpoint", 0, 1)
		s.isAt("barrier", 0, 1)
		s.Do("disconnect", M{"terminateDebuggee": true})
		assert.Equal(t, "cancelled", c.Wait(s.job).State)
	})
	t.Run("the job is cancelled", func(t *testing.T) {
		c, s := stopped(t, nil)
		c.Do("job/cancel", M{"id": s.job})
		st.Event[any](s.Adapter, "terminated", nil)
		assert.Contains(t, s.Output("console"), "is cancelled")
	})
}

func TestDebugShowsTheQueueAndCanLeaveIt(t *testing.T) {
	c := serve(t)
	launch := debuggedLaunch(t, "mpich", "ranks.c", 2, M{"hold": true})
	held := func() (*st.Adapter, int, string) {
		a := c.Open()
		request := a.Send("launch", launch)
		st.Event(a, "progressUpdate", func(e dap.ProgressUpdateEventBody) bool { return strings.HasSuffix(e.Message, "is held") })
		assert.Empty(t, st.Ask[dap.ThreadsResponseBody](a, "threads", nil).Threads)
		return a, request, st.Event[struct{ ID string }](a, "slipway/job", nil).ID
	}
	a, request, id := held()
	a.Do("cancel", M{"progressId": "slipway"})
	assert.Equal(t, "cancelled", a.Response(request).Message)
	assert.Equal(t, "cancelled", c.Wait(id).State)

	a, _, id = held()
	a.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(id).State)

	// This also ends a launch that has yet to begin.
	a = c.Open()
	requests := []int{a.Send("launch", launch), a.Send("launch", launch)}
	a.Do("terminate", nil)
	for _, request := range requests {
		assert.Equal(t, "cancelled", a.Response(request).Message)
	}

	a, request, id = held()
	c.Do("job/release", M{"id": id})
	st.Body[any](a, request)
	address := st.Call[struct{ Address string }](c, "debug/open", nil).Address
	folder, err := os.Stat(strings.TrimSuffix(address, "/dap"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), folder.Mode().Perm())
	c.Close()
	assert.NoFileExists(t, address)
	assert.Equal(t, "cancelled", c.Serve().Wait(id).State)
}

func TestDebugCanBeLeftDuringABuild(t *testing.T) {
	st.Need(t, "gdb")
	c := serve(t)
	// The second build, which is a restart's, never ends.
	launch := M{"program": "true", "debug": M{"instrument": false}, "build": M{"command": "if [ -e built ]; then touch again; sleep 1000; fi; touch built"}}
	s := dapBegin(c.Adapter(), "launch", "", launch)
	s.Send("restart", nil)
	st.Until(t, "the build", func() bool { return os.Remove(c.Path("again")) == nil })
	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.job).State)
	s.Close()

	a := c.Adapter()
	a.Send("launch", launch)
	st.Until(t, "the build", func() bool { return os.Remove(c.Path("again")) == nil })
	a.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(st.Event[struct{ ID string }](a, "slipway/job", nil).ID).State)
	a.Close()
	debuggedLeavesNothing(c)
}

func TestDebugOutlastsASuspension(t *testing.T) {
	c := serve(t)
	s := dapLaunch(c, "mpich", "ranks.c", 2, M{"args": []string{"hang"}})
	s.runTo("second if [0]")
	s.stops("breakpoint", 0)
	s.Sees("[1] rank 1 of 2")
	c.Do("job/suspend", M{"id": s.job})
	c.Do("job/resume", M{"id": s.job})
	c.Write("go", "")
	assert.Equal(t, "0: 17", s.console("[0] answer"))
	s.Do("continue", M{"threadId": 1, "singleThread": true})
	assert.Zero(t, s.ends())
}

func TestDebugAnswersDuringAFloodOfOutput(t *testing.T) {
	st.Need(t, "gdb")
	c := serve(t)
	s := dapBegin(c.Adapter(), "launch", "", st.Shell(`seq 2000000; `+untilGo, M{"stdout": "flood"}))
	s.Do("configurationDone", nil)
	st.Event(s.Adapter, "output", func(e dap.OutputEventBody) bool { return e.Category == "stdout" })
	s.Do("pause", M{"threadId": 1})
	st.Event[any](s.Adapter, "stopped", nil)
	s.Do("disconnect", nil)
	assert.Equal(t, "cancelled", c.Wait(s.job).State)
}

func TestDebugWithNoKeysIsSaved(t *testing.T) {
	c := serve(t)
	c.Do("launch/save", M{"directory": c.Dir, "name": "a", "launch": M{"program": "true", "debug": M{}}})
	assert.Contains(t, st.Call[struct{ Launches map[string]M }](c, "launch/list", M{"directory": c.Dir}).Launches["a"], "debug")
}

func TestDebugSaysWhatIsWrongWithALaunch(t *testing.T) {
	c := serve(t)
	a, program := c.Adapter(), debuggedProgram(t, "mpich", "ranks.c")
	c.Write("script.sh", "#!/bin/sh\n")
	// A later launch in the same folder would repeat its build.
	c.Write("bad/bad.c", "int main() { return absent; }\n")
	assert.Contains(t, a.Fail("next", M{"threadId": 1}), "launch or attach first")
	assert.Contains(t, a.Fail("stepBack", nil), "no request")
	a.Write([]byte("{rubbish"))
	for words, keys := range map[string]M{
		`the nearest is "stopOnEntry"`:  {"stopAtEntry": true},
		"belongs within resources":      {"ranks": 4},
		"debug.ranks: the job has no ":  {"debug": M{"ranks": "0,5-7"}},
		`debug.ranks: must be ranks`:    {"debug": M{"ranks": "some"}},
		"debug.mode: is unattended":     {"debug": M{"mode": "Unattended"}},
		"attach to one of its tasks":    {"array": "1-2"},
		"attach to the job once it":     {"program": nil, "script": "script.sh"},
		"give its path in debug.gdb":    {"debug": M{"gdb": "no-such-gdb"}},
		`debug.unset = ["PYTHONHOME"`:   {"env": M{"PYTHONHOME": "/nowhere"}},
		"slipway-linux-ppc64le":         {"debug": M{"platform": "ppc64le"}},
		"script":                        {"program": "./script.sh"},
		"is failed (exit code 127)":     {"program": "./absent"},
		c.Path("bad/bad.c") + ":1:":     {"cwd": "bad", "program": "./a.out", "build": M{"command": "cc bad.c"}},
		"two processes call themselves": {"launcher": "twins", "resources": M{"ranks": 2}, "stdout": "untagged"}, // Twins would race for the pipes that tag.
	} {
		c.Define("twins", `kind = "launcher"`+"\n"+`run.program = ["sh"]`+"\n"+`run.options.both = ["-c", '"$@" & "$@"; wait', "sh"]`)
		assert.Contains(t, a.Fail("launch", with(M{"program": program}, keys)), words)
	}
	for _, job := range st.Call[struct{ Jobs []st.Job }](c, "job/list", nil).Jobs {
		assert.Contains(t, []string{"failed", "cancelled"}, c.Wait(job.ID).State)
	}
	assert.Contains(t, c.Pipe("{}\r\n\r\n", "dap").Stderr, "does not speak")

	s := dapBegin(c.Adapter(), "launch", "", M{"program": "env", "env": M{"PYTHONHOME": "/nowhere"}, "debug": M{"unset": []string{"PYTHONHOME"}}, "MIMode": "gdb"})
	s.Do("configurationDone", nil)
	assert.Zero(t, s.ends())
	assert.Contains(t, s.Output("stdout"), "PYTHONHOME=/nowhere")
	assert.Contains(t, s.Output("console"), "no such keys: MIMode")

	s = dapBegin(c.Adapter(), "launch", "", st.Shell("echo plain; exit 4", M{"noDebug": true}))
	s.Do("configurationDone", nil)
	assert.Equal(t, []any{4, "plain\n"}, []any{s.ends(), s.Output("stdout")})
}

func TestDebugWithTheAdapterTestSupport(t *testing.T) {
	t.Parallel()
	st.Need(t, "node")
	folder := st.Repository("testdata/vscode-client")
	if _, err := os.Stat(folder + "/node_modules/@vscode/debugadapter-testsupport"); err != nil {
		st.Missing(t, "@vscode/debugadapter-testsupport is not installed; run npm ci in testdata/vscode-client")
	}
	service, source := st.NewHome(t).Command(), debuggedSource("ranks.c")
	cmd := exec.Command("node", folder+"/adapter.mjs", service.Path, debuggedProgram(t, "mpich", "ranks.c"), source, fmt.Sprint(debuggedLine(t, source, "second")))
	cmd.Dir, cmd.Env = service.Dir, service.Env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Equal(t, "ok\n", string(output))
}
