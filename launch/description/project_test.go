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
	require.NoError(t, description.Save(e.RM, &description.Saving{Directory: e.Dir, Name: "the second", Launch: second}))
	require.True(t, strings.HasPrefix(e.Read("Slipway.toml"), original), "%q", e.Read("Slipway.toml"))
	saved, err := description.Saved(e.Dir)
	require.NoError(t, err)
	assert.Equal(t, map[string]description.Description{"first": {Program: "./a"}, "the second": second}, saved)

	spoilt := description.Description{Cwd: "C:\temp"}
	err = description.Save(e.RM, &description.Saving{Directory: e.Dir, Name: " ", Launch: spoilt})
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

func TestSavingKeepsTheUsersSpelling(t *testing.T) {
	e := launchtest.New(t)
	const original = `[launch.a]
Program = './a'
hold = false
setup = [
  'source env.sh', # the compilers
  'ulimit -s unlimited', # Fortran
]
build = {flags = "-O2 -g", Command = 'make'}
`
	e.Write(description.ProjectFile, original)
	d, err := description.SavedLaunch(e.Dir, "a")
	require.NoError(t, err)
	d.Program, d.Setup, d.Build.Command = "./b", "source env.sh\nulimit -s 8192", "make b"
	require.NoError(t, description.Save(e.RM, &description.Saving{Directory: e.Dir, Name: "a", Launch: d}))
	edited := strings.NewReplacer("'./a'", `"./b"`, "'ulimit -s unlimited'", `"ulimit -s 8192"`, "'make'", `"make b"`)
	assert.Equal(t, edited.Replace(original), e.Read(description.ProjectFile))
}

func TestRenamingAndRemoving(t *testing.T) {
	e := launchtest.New(t)
	e.Write(description.ProjectFile, "[launch.a]\nprogram = 'a'\n\n[launch.b]\nprogarm = 'b'\n")
	assert.True(t, fault.Is(description.Rename(e.RM, e.Dir, "a", "B"), fault.Conflict))
	assert.True(t, fault.Is(description.Rename(e.RM, e.Dir, "c", "d"), fault.NotFound))
	assert.Equal(t, []string{"newName"}, launchtest.Keys(description.Rename(e.RM, e.Dir, "a", " ")))
	require.NoError(t, description.Rename(e.RM, e.Dir, "a", "A"))
	require.NoError(t, description.Remove(e.RM, e.Dir, "B"))
	assert.Equal(t, "[launch.A]\nprogram = 'a'\n", e.Read(description.ProjectFile))
	assert.True(t, fault.Is(description.Remove(e.RM, e.Dir, "b"), fault.NotFound))
	require.NoError(t, description.Remove(e.RM, e.Dir, "a"))
	assert.Empty(t, e.Read(description.ProjectFile))
}

func TestAKeyAtTheWrongLevelIsToldWhereItBelongs(t *testing.T) {
	e := launchtest.New(t)
	for text, want := range map[string]string{
		"[launch.a]\nranks = 4":               `as "resources.ranks"`,
		"[launch.a]\nWalltime = '1h'":         `as "resources.walltime"`,
		"[launch.a]\nexclude = []":            `as "sync.exclude"`,
		"[launch.a.resources]\nprogram = 'a'": `as "launch.a.program"`,
		"[launch.a.build]\nisolate = true":    `as "launch.a.sync.isolate"`,
		"program = 'a'":                       `as "launch.NAME.program"`,
		"[launch.a]\nrank = 4":                `the nearest is "resources.ranks"`,
		"[launch.a]\narg = []":                `the nearest is "args"`,
		"[launch.a.resources]\nnode = 1":      `the nearest is "nodes"`,
	} {
		e.Write(description.ProjectFile, text)
		_, err := description.Saved(e.Dir)
		assert.ErrorContains(t, err, want, text)
	}
}
