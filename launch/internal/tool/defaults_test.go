package tool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
	"slipway/launch/internal/tool"
)

func TestTheDebuggerFollowsFromTheProgram(t *testing.T) {
	for _, c := range []struct {
		program string
		debug   table
		want    string
	}{
		{"python", table{}, "debugpy"},
		{"~/env/bin/python3.12", table{"ranks": "0", "grace": "1m"}, "debugpy"},
		{"torchrun", table{"workers": false}, "debugpy"},
		{"src/train.py", table{"mode": "session"}, "debugpy"},
		{"./notpython", table{}, "gdb"},
		{"python/solver", table{}, "gdb"},
		{"accelerate", table{"Tool": "debugpy"}, "debugpy"},
		{"python", table{"tool": "gdb"}, "gdb"},
		{"python", table{"mode": "unattended"}, "gdb"},
		{"python", table{"mode": "server"}, "gdb"},
		{"python", table{"Commands": []any{"set print pretty"}}, "gdb"},
	} {
		loaded, err := tool.Load(catalog, &description.Description{Program: c.program, Debug: c.debug})
		require.NoError(t, err, c)
		assert.Equal(t, c.want, loaded.Name, c)
	}
}

func TestAMisspeltSettingDoesNotChooseGDB(t *testing.T) {
	_, err := tool.Load(catalog, &description.Description{Program: "python", Debug: table{"wokers": false}})
	assert.Equal(t, []string{"debug.wokers"}, launchtest.Keys(err))
	assert.ErrorContains(t, err, "workers")
}

func TestGDBTakesAnAdaptersPlaceWithTheSettingsThatBothHave(t *testing.T) {
	debug := table{"ranks": "1", "ports": "1-9", "workers": false, "catch": []any{"raised"}}
	python := &description.Description{Program: "python", Debug: debug}
	assert.Equal(t, table{"tool": "gdb", "ranks": "1", "ports": "1-9"}, tool.WithoutAdapter(catalog, python))

	native := &description.Description{Program: "solver", Debug: table{"tool": "dbx"}}
	assert.Equal(t, native.Debug, tool.WithoutAdapter(catalog, native))
	assert.Nil(t, tool.WithoutAdapter(catalog, &description.Description{Program: "python"}))
}
