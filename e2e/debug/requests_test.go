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
