package debugpy

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestPythonRanksStopStepAndAnswerTogether(t *testing.T) {
	c := st.Serve(t)
	s := beginRanks(c, "well")
	s.RunTo("loop if step == 2")
	s.Stops("breakpoint", 0, 1)
	frame := s.IsAt("loop", 0, 1)
	locals := s.Variables(s.Locals(frame))
	assert.Len(t, st.Ask[dap.ScopesResponseBody](s.Adapter, "scopes", M{"frameId": frame.Id}).Scopes, 2, "no registers")
	assert.Equal(t, "6", locals["total"].Value)
	assert.Equal(t, "[0.5, 1.0]", s.Variables(locals["model"].VariablesReference)["weights"].Value)
	assert.Equal(t, "0: 2\n1: 6", s.Console("total"))
	assert.Equal(t, "0-1: None", s.Console("nothing"))
	assert.Equal(t, "0: (ZeroDivisionError: division by zero)\n1: 1.0", s.Console("1 / rank"))
	assert.Equal(t, "0-1: (SyntaxError: invalid syntax)", s.Fail("evaluate", M{"expression": "1 +", "context": "repl"}))
	hover := M{"expression": "model.weights.pop()", "context": "hover", "frameId": frame.Id}
	assert.Contains(t, s.Fail("evaluate", hover), "calls no function")

	s.BreakAt("end")
	s.Do("stepIn", M{"threadId": 1})
	s.Stops("step", 0, 1)
	s.IsAt("forward", 0, 1)
	assert.Equal(t, "0: 2\n1: 3", s.Console("x"))
	assert.Regexp(t, `(?s)^self .*\nx =\n  0: 2\n  1: 3$`, s.Console("-args"))
	assert.Equal(t, "none", s.Console("-locals"))
	s.Do("continue", M{"threadId": 1})
	s.Stops("breakpoint", 0, 1)
	s.Sees("[1] total 20 None")

	s.Do("restart", nil)
	s.Stops("breakpoint", 0, 1)
	s.Console("total = 5")
	s.Do("setVariable", M{"variablesReference": s.Locals(s.IsAt("end", 1)), "name": "total", "value": "9 * 11"})
	assert.Equal(t, "0: 5\n1: 99", s.Console("total"))
	s.Do("continue", M{"threadId": 1})
	assert.Equal(t, 3, s.Ends(), "sys.exit is no crash")
	debugtest.UntilNoProcessIsLeft(c)
}

func TestPythonBreakpointsCountLogAndNameFunctions(t *testing.T) {
	c := st.Serve(t)
	s := beginRanks(c, "well", M{"stopOnEntry": true, "debug": M{"ranks": "1"}})
	s.Do("configurationDone", nil)
	s.Stops("entry", 1)
	absent := s.SetBreakpoints("absent.py", []M{{"line": 1}})
	assert.Contains(t, absent[0].Message, "the rank has no file absent.py")
	logged := s.SetBreakpoints("mpi_ranks.py", []M{{"line": debugtest.Line(t, s.Source, "loop"), "logMessage": "at {step}"}})
	require.True(t, logged[0].Verified, logged[0].Message)
	functions := []M{{"name": "Other.forward"}, {"name": "Model.forward", "condition": "x > 1", "hitCondition": "2"}}
	placed := st.Ask[dap.SetBreakpointsResponseBody](s.Adapter, "setFunctionBreakpoints", M{"breakpoints": functions})

	s.Do("continue", M{"threadId": 2})
	assert.Equal(t, []int{placed.Breakpoints[1].Id}, s.Stops("breakpoint", 1)[1].HitBreakpointIds)
	assert.Equal(t, "3", s.Console("x"))
	s.Sees("[1] at 2\n")
	s.Do("disconnect", M{"terminateDebuggee": false})
	assert.Equal(t, "completed 0", c.Wait(s.Job).End())
}

func TestAnUncaughtExceptionStopsWhereItWasRaised(t *testing.T) {
	s := beginRanks(st.Serve(t), "raise")
	s.RunTo()
	s.Stops("exception", 1)
	s.IsAt("raise", 1)
	assert.Equal(t, "1: 20", s.Console("[1] total"))
	info := st.Ask[dap.ExceptionInfoResponseBody](s.Adapter, "exceptionInfo", M{"threadId": 2})
	assert.Equal(t, "ValueError", info.ExceptionId)
	assert.Contains(t, info.Description, "bad total 20")
	s.Do("continue", M{"threadId": 2})
	assert.Equal(t, 1, s.Ends())
}

func TestARaisedExceptionStopsOnRequest(t *testing.T) {
	c := st.Serve(t)
	source := c.Write("caught.py", "try:\n    int('x')  # @raise\nexcept ValueError:\n    pass\n")
	launch := launchOf(t, []string{"caught.py"}, M{"debug": M{"catch": []string{"raised"}}})
	s := debugtest.Begin(c.Adapter(), "launch", source, launch)
	s.RunTo()
	assert.Equal(t, "Stopped by ValueError", s.Stops("exception", 0)[0].Description)
	s.IsAt("raise", 0)
	s.Do("continue", M{"threadId": 1})
	assert.Zero(t, s.Ends())
}

func TestPythonRanksThatWaitInMPICanBePaused(t *testing.T) {
	c := st.Serve(t)
	s := beginRanks(c, "hang")
	s.RunTo("receive", "barrier")
	s.Stops("breakpoint", 0, 1)
	s.BreakAt()
	for range 2 {
		s.Do("continue", M{"threadId": 1})
		s.Do("pause", M{"threadId": 1})
		s.Stops("pause", 0, 1)
		s.IsAt("receive", 0)
		s.IsAt("barrier", 1)
		assert.Equal(t, "0: 12\n1: 20", s.Console("total"))
	}
	assert.Regexp(t, `(?s)^rank 0:\n  main at .*\nrank 1:\n  main at `, s.Console("-stacks"))
	assert.Regexp(t, `(?s)total = 12\n.*total = 20`, s.Console("-stacks variables"))
	// py-spy gives the line before for a rank that is paused at the very start of one.
	s.Do("continue", M{"threadId": 1})
	barrier := "mpi_ranks.py:" + strconv.Itoa(debugtest.Line(t, s.Source, "barrier"))
	st.Until(t, "stacks to show "+barrier, func() bool { return strings.Contains(c.Run("stacks", s.Job).Stdout, barrier) })
	s.Do("disconnect", nil)
	debugtest.UntilNoProcessIsLeft(c)
}

func TestAPythonThatCannotBeDebuggedSaysWhy(t *testing.T) {
	c := st.Serve(t)
	venv := exec.Command(filepath.Join(environment(t), "python"), "-m", "venv", "--without-pip", c.Path("bare"))
	require.NoError(t, venv.Run())
	bare := c.Path("bare/bin/python")
	refusal := func(launch M) string { return c.Adapter().Fail("launch", launch) }

	const advice = `bare/bin/python has no debugpy\s+Install it in that environment with python -m pip install debugpy`
	assert.Regexp(t, advice, refusal(launchOf(t, []string{bare, "-c", "pass"})), "on the login node")
	hidden := launchOf(t, []string{"sh", "-c", `exec "$0" -c pass`, bare}, M{"debug": M{"tool": "debugpy"}})
	assert.Regexp(t, "rank 0 on .*"+advice, refusal(hidden), "on the rank's node")

	assert.Contains(t, refusal(launchOf(t, []string{"python", "-uI", "-c", "pass"})), "-I, -E or -S")
	assert.Contains(t, refusal(launchOf(t, []string{"absent.py"})), "is not found")
}
