//go:build linux

package debug

import (
	"encoding/base64"
	"encoding/binary"
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestDebugChangesAndReadsTheMemoryOfOneRank(t *testing.T) {
	a := st.Serve(t).Adapter()
	a.Do("initialize", M{"supportsMemoryReferences": true})
	s := debugtest.Begin(a, "launch", debugtest.Source("ranks.c"), debugtest.Launch(t, "mpich", "ranks.c", 2))
	s.RunTo("second")
	s.Stops("breakpoint", 0, 1)
	frame := s.IsAt("second", 1)

	assignment := M{"expression": "cell.rank", "value": "answer + 9", "frameId": frame.Id, "format": M{"hex": true}}
	assert.Equal(t, "0x1a", st.Ask[dap.SetExpressionResponseBody](a, "setExpression", assignment).Value)
	assert.Equal(t, "0: 0\n1: 26", s.Console("cell.rank"))
	assert.Contains(t, s.Fail("setExpression", M{"expression": "sum", "value": "1"}), "no frame")

	s.Console("-hex on")
	assert.Equal(t, "0-1: 0x11", s.Console("answer"))
	assert.Equal(t, "0x11", s.Variables(s.Locals(frame))["answer"].Value)
	decimal := M{"expression": "answer", "frameId": frame.Id, "format": M{"hex": false}}
	assert.Equal(t, "17", st.Ask[dap.EvaluateResponseBody](a, "evaluate", decimal).Result)
	s.Console("-hex off")
	assert.Equal(t, "0-1: 17", s.Console("answer"))

	cell := s.Variables(s.Locals(frame))["cell"].MemoryReference
	memory := st.Ask[dap.ReadMemoryResponseBody](a, "readMemory", M{"memoryReference": cell, "offset": -4, "count": 8})
	data, err := base64.StdEncoding.DecodeString(memory.Data)
	require.NoError(t, err)
	assert.Equal(t, uint32(26), binary.NativeEndian.Uint32(data[4:]))
	assert.Equal(t, dap.ReadMemoryResponseBody{Address: "0x10", UnreadableBytes: 8},
		st.Ask[dap.ReadMemoryResponseBody](a, "readMemory", M{"memoryReference": "16", "count": 8}))
	assert.Contains(t, s.Fail("readMemory", M{"memoryReference": "cell", "count": 8}), "not an address")
	s.Do("disconnect", nil)
}

func TestDebugWatchesDataInEveryRankAndAfterARestart(t *testing.T) {
	s := debugtest.BeginLaunch(st.Serve(t), "mpich", "ranks.c", 2)
	s.RunTo("second")
	s.Stops("breakpoint", 0, 1)
	frame := s.IsAt("second", 1)

	found := st.Ask[dap.CompletionsResponseBody](s.Adapter, "completions",
		M{"text": "[1] 'ü' + cell.va + 1", "column": 18, "frameId": frame.Id}).Targets
	assert.Equal(t, []dap.CompletionItem{{Label: "values", SortText: "00000", Start: 16, Length: 2}}, found)

	type info = dap.DataBreakpointInfoResponseBody
	none := st.Ask[info](s.Adapter, "dataBreakpointInfo", M{"name": "sum + 1", "frameId": frame.Id})
	assert.Nil(t, none.DataId)
	assert.Contains(t, none.Description, "not in memory")
	sum := st.Ask[info](s.Adapter, "dataBreakpointInfo", M{"name": "sum", "variablesReference": s.Locals(frame)})
	wanted := M{"breakpoints": []M{{"dataId": sum.DataId}, {"dataId": "sum"}}}
	placed := st.Ask[dap.SetDataBreakpointsResponseBody](s.Adapter, "setDataBreakpoints", wanted).Breakpoints
	require.True(t, placed[0].Verified, placed[0].Message)
	assert.Contains(t, placed[1].Message, "dataBreakpointInfo")

	s.BreakAt()
	s.Console(`[1] -exec dprintf twice,"twice %d\n",n`)
	for _, command := range []string{"continue", "restart"} {
		s.Do(command, M{"threadId": 1})
		for _, stop := range s.Stops("data breakpoint", 0, 1) {
			assert.Equal(t, "sum changed from 0 to 2", stop.Text, command)
			assert.Equal(t, []int{placed[0].Id}, stop.HitBreakpointIds)
		}
	}
	s.Sees("[1] twice 1\n")
	assert.NotContains(t, s.Output("console"), "[0] twice")
	s.Sees("rank 0: sum changed from 0 to 2\n")
	s.Do("disconnect", nil)
}

func TestDebugGivesRank0WhatTheUserTypes(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "prompts.c", 2)
	s.Console("-input 1")
	s.Do("configurationDone", nil)
	s.Sees("[1] number? total 0\n")
	st.Event[any](s.Adapter, "slipway/input", nil)
	s.Sees("[0] number? number? \n")
	s.Do("slipway/input", M{"text": "20 300\n"})
	st.Event[any](s.Adapter, "slipway/input", nil)
	s.Console("-eof")
	assert.Zero(t, s.Ends())
	assert.Contains(t, s.Output("stdout"), "[0] total 321\n")

	// A program that is let go reads the end of its input.
	s = debugtest.BeginLaunch(c, "mpich", "prompts.c", 1)
	s.Do("configurationDone", nil)
	st.Event[any](s.Adapter, "slipway/input", nil)
	s.Do("disconnect", M{"terminateDebuggee": false})
	assert.Equal(t, "completed", c.Wait(s.Job).State)

	s = debugtest.BeginLaunch(c, "mpich", "prompts.c", 1, M{"stdin": "/dev/null"})
	assert.Contains(t, s.Fail("slipway/input", M{"text": "1"}), "has stdin")
	s.Do("configurationDone", nil)
	assert.Zero(t, s.Ends())
}
