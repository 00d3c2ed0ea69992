package dap

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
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

func TestAConfigurationChangesASavedLaunchAsARequestDoes(t *testing.T) {
	project := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(project, "slipway.toml"), []byte(`[launch.solve]
manager = "m"
env = {A = "1", B = "2"}
profile.tool = "perf"
debug = {share = false, ranks = "0"}
`), 0o600))
	s := &server{out: newOutbox(io.Discard)}
	defer s.out.close()
	for changes, want := range map[string]string{
		`"StopOnEntry": true, "resources": {"ranks": 4}, "env": {"B": null}`: `{"name": "solve", "manager": "m",
			"resources": {"ranks": 4}, "env": {"A": "1"}, "debug": {"share": false, "ranks": "0"}}`,
		`"name": "F5", "within": "a1", "env": null, "debug": {"tool": "debugpy"}`: `{"name": "F5", "within": "a1",
			"debug": {"tool": "debugpy", "ranks": "0"}}`,
		`"noDebug": true, "env": null, "profile": {"tool": "asan"}`: `{"name": "solve", "manager": "m",
			"profile": {"tool": "asan"}}`,
	} {
		a, err := s.readLaunch(fmt.Appendf(nil, `{"launch": "solve", "directory": %q, %s}`, project, changes))
		require.NoError(t, err, changes)
		got, err := json.Marshal(a.Description)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got), changes)
	}
}

func TestHitConditions(t *testing.T) {
	for condition, skipped := range map[string]int{"": 0, "0": 0, "5": 4, ">= 5": 4, ">5": 5} {
		breakpoint := requestedBreakpoint{HitCondition: condition}.breakpoint()
		assert.Equal(t, skipped, breakpoint.Skip, condition)
		assert.Empty(t, breakpoint.Mistake, condition)
	}
	assert.NotEmpty(t, requestedBreakpoint{HitCondition: "%2"}.breakpoint().Mistake)
}
