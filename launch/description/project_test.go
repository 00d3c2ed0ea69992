package description_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
)

func TestSavingKeepsTheRestOfTheFile(t *testing.T) {
	e := launchtest.New(t)
	require.False(t, description.IsProject(e.Dir))
	const original = "# Our runs.\r\n[launch.first] # quick\r\nProgram = \"./a\"\r\n"
	e.Write("Slipway.toml", original)
	require.True(t, description.IsProject(e.Dir))

	second := description.Description{Program: "pwd", Env: map[string]string{"A": "é\n\"'"}}
	require.NoError(t, description.Save(e.RM, e.Dir, "the second", &second))
	require.True(t, strings.HasPrefix(e.Read("Slipway.toml"), original), "%q", e.Read("Slipway.toml"))
	saved, err := description.Saved(e.Dir)
	require.NoError(t, err)
	assert.Equal(t, map[string]description.Description{"first": {Program: "./a"}, "the second": second}, saved)

	err = description.Save(e.RM, e.Dir, " ", &description.Description{Cwd: "C:\temp"})
	assert.ElementsMatch(t, []string{"launch.program", "launch.cwd", "name"}, launchtest.Keys(err))
}

func TestALaunchOpensWhateverIsWrongWithAnother(t *testing.T) {
	e := launchtest.New(t)
	e.Write(description.ProjectFile, "[launch.good]\nprogram = 'a'\n[launch.bad]\nprogram = 'b'\nnoSuchKey = 1\n")
	d, err := description.SavedLaunch(e.Dir, "GOOD")
	require.NoError(t, err)
	assert.Equal(t, "a", d.Program)
	_, err = description.SavedLaunch(e.Dir, "bad")
	assert.ErrorContains(t, err, ":5:")

	e.Write(description.ProjectFile, "[launch.good]\nprogram = 'a'\n")
	_, err = description.SavedLaunch(e.Dir, "god")
	assert.True(t, fault.Is(err, fault.NotFound))
	assert.ErrorContains(t, err, "good")
}
