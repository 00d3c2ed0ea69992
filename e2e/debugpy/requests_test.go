package debugpy

import (
	"testing"

	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestInputCompletionsAndAssignments(t *testing.T) {
	source := debugtest.Source("prompts.py")
	s := debugtest.Begin(st.Serve(t).Adapter(), "launch", source, launchOf(t, []string{"python", source}))
	s.RunTo("total")
	st.Event[any](s.Adapter, "slipway/input", nil)
	s.Sees("[0] number? \n")
	s.Console("-input 20")
	s.Stops("breakpoint", 0)
	frame := s.IsAt("total", 0).Id

	typed := M{"text": "'𝛑' and numbers.ap", "column": 20, "frameId": frame}
	found := st.Ask[dap.CompletionsResponseBody](s.Adapter, "completions", typed).Targets
	assert.Equal(t, []dap.CompletionItem{{Label: "append", SortText: "00000", Start: 18, Length: 2}}, found)

	assignment := M{"expression": "numbers[0]", "value": "numbers[0] + 6", "frameId": frame, "format": M{"hex": true}}
	assert.Equal(t, "0x1a", st.Ask[dap.SetExpressionResponseBody](s.Adapter, "setExpression", assignment).Value)
	watch := M{"name": "numbers", "frameId": frame}
	assert.Nil(t, st.Ask[dap.DataBreakpointInfoResponseBody](s.Adapter, "dataBreakpointInfo", watch).DataId)
	s.Do("continue", M{"threadId": 1})
	require.Zero(t, s.Ends())
	assert.Contains(t, s.Output("stdout"), "total 26\n")
}
