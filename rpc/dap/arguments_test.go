package dap

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEditorsKeysAreDroppedAndTypingMistakesReported(t *testing.T) {
	arguments := []byte(`{"type": "slipway", "__id": 1, "program": "pi", "progam": "x", "miDebuggerPath": "gdb"}`)
	kept, ignored, err := withoutEditorKeys[launchArguments](arguments)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"program": "pi", "progam": "x"}, kept)
	assert.Equal(t, []string{"miDebuggerPath"}, ignored)

	s := &server{out: newOutbox(io.Discard)}
	defer s.out.close()
	_, err = s.readLaunch(arguments)
	assert.ErrorContains(t, err, `the nearest is "program"`)
	_, err = s.readLaunch([]byte(`{"program": "pi", "ranks": 2}`))
	assert.EqualError(t, err, "ranks: belongs within resources")
}

func TestHitConditions(t *testing.T) {
	for condition, skipped := range map[string]int{"": 0, "0": 0, "5": 4, ">= 5": 4, ">5": 5} {
		breakpoint := requestedBreakpoint{HitCondition: condition}.breakpoint()
		assert.Equal(t, skipped, breakpoint.Skip, condition)
		assert.Empty(t, breakpoint.Mistake, condition)
	}
	assert.NotEmpty(t, requestedBreakpoint{HitCondition: "%2"}.breakpoint().Mistake)
}
