package tool_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/launch/debug/relay"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
	"slipway/launch/internal/tool"
)

type table = map[string]any

var catalog = definitions.NewCatalog(nil)

func TestAnEmptyDebugTableIsASessionUnderGDB(t *testing.T) {
	loaded, err := tool.Load(catalog, &description.Description{})
	require.NoError(t, err)
	assert.False(t, loaded.Debugs())

	loaded, err = tool.Load(catalog, &description.Description{Debug: table{"Ranks": "0,5", "tool": nil}})
	require.NoError(t, err)
	assert.True(t, loaded.Debugs())
	assert.Equal(t, "gdb", loaded.Name)
	assert.Equal(t, relay.Session, loaded.Mode)
	assert.NoError(t, loaded.CheckRanks(6))
	assert.ErrorContains(t, loaded.CheckRanks(2), "no rank 5")
}

func TestMistakesAreNamedWhereTheLaunchHasThem(t *testing.T) {
	for key, d := range map[string]description.Description{
		"profile.tool":   {Profile: table{"frequency": 99}},
		"debug.tool":     {Debug: table{"tool": "gprof"}},
		"debug.mode":     {Debug: table{"mode": "sometimes"}},
		"profile.colour": {Profile: table{"tool": "gprof", "colour": "red"}},
	} {
		_, err := tool.Load(catalog, &d)
		assert.Equal(t, []string{key}, launchtest.Keys(err))
	}
}

func TestCompilerOptionsAreCheckedWhereverTheyAreGiven(t *testing.T) {
	d := &description.Description{
		Profile: table{"tool": "gprof"},
		Env:     map[string]string{"LDFLAGS": "-s"},
		Build:   &description.Build{Command: "mkdir -p x; cc -fomit-frame-pointer a.c", Flags: []string{"-fopenmp"}},
	}
	gprof, err := tool.Load(catalog, d)
	require.NoError(t, err)
	scope, err := gprof.Bind(definitions.Variables{Resources: definitions.Resources{Threads: new(1)}})
	require.NoError(t, err)
	warnings, err := gprof.CheckLaunch(d, scope)
	assert.Equal(t, []string{"build.command", "env.LDFLAGS"}, launchtest.Keys(err))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "-fopenmp")
}
