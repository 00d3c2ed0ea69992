package cli

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const savedLaunches = `
[launch.solve]
program = "solver"
args = ["saved"]
env = {A = "1", B = "2"}

[launch.tuned]
program = "solver"
profile = {tool = "perf", frequency = 9}

[launch.debugged]
program = "solver"
debug = {mode = "server", grace = "1m"}

[launch.built]
program = "solver"
sync = {copy = false}
`

// requestOf returns the params that the arguments of slipway run describe.
func requestOf(t *testing.T, line string) (params, error) {
	a := &app{ctx: t.Context(), args: strings.Fields(line)}
	defer func() {
		if a.client != nil {
			a.client.close()
		}
	}()
	command := &cobra.Command{}
	options := a.launchCommand(command)
	require.NoError(t, command.ParseFlags(a.args))
	return a.request(command, options, command.Flags().Args())
}

func TestFlagsBecomeALaunch(t *testing.T) {
	home := newHome(t)
	writeFile(t, "slipway.toml", savedLaunches)
	for line, want := range map[string]string{
		"./pi -n 3":             `{"program": "./pi", "args": ["-n", "3"]}`,
		"-n 4 -t 2h --hold pi":  `{"program": "pi", "hold": true, "resources": {"ranks": 4, "walltime": "2h"}}`,
		"--module a,b ./pi":     `{"program": "./pi", "modules": ["a,b"]}`,
		"-e A=x=y -e B= ./pi":   `{"program": "./pi", "env": {"A": "x=y", "B": ""}}`,
		"--script job.sh solve": `{"script": "job.sh", "args": ["solve"]}`,
		"-a killWait=2 ./pi":    `{"program": "./pi", "attributes": {"killWait": 2}}`,
		"--isolate ./pi":        `{"program": "./pi", "sync": {"isolate": true, "copy": false}}`,
		"--exclude *.o ./pi":    `{"program": "./pi", "sync": {"exclude": ["*.o"]}}`,

		"--after a --after b:any pi": `{"program": "pi", "after": [{"id": "a", "on": "success"}, {"id": "b", "on": "any"}]}`,

		"-- solve":       `{"program": "solve"}`,
		"solve now":      `{"program": "solve", "args": ["now"]}`,
		"-e B=3 solve":   `{"name": "solve", "program": "solver", "args": ["saved"], "env": {"A": "1", "B": "3"}}`,
		"-l solve other": `{"name": "solve", "program": "solver", "args": ["other"], "env": {"A": "1", "B": "2"}}`,

		"--sync src built":        `{"name": "built", "program": "solver", "sync": {"from": "HOME/src"}}`,
		"-O Frequency=99 tuned":   `{"name": "tuned", "program": "solver", "profile": {"tool": "perf", "frequency": 99}}`,
		"-p tau tuned":            `{"name": "tuned", "program": "solver", "profile": {"tool": "tau"}}`,
		"--debugger dbx debugged": `{"name": "debugged", "program": "solver", "debug": {"mode": "server", "tool": "dbx"}}`,

		"--debug-ranks 1 debugged": `{"name": "debugged", "program": "solver", "debug": {"mode": "server", "grace": "1m", "ranks": "1"}}`,
	} {
		request, err := requestOf(t, line)
		require.NoError(t, err, line)
		got, err := json.Marshal(request["launch"])
		require.NoError(t, err)
		assert.JSONEq(t, strings.ReplaceAll(want, "HOME", filepath.ToSlash(home)), string(got), line)
	}
}

func TestMistakesInALaunchsFlags(t *testing.T) {
	newHome(t)
	writeFile(t, "slipway.toml", savedLaunches+"[launch.broken]\nprogarm = 'x'\n")
	for line, want := range map[string]string{
		"-e A ./pi": "--env A: write NAME=VALUE",
		"./pi \xff": "is not UTF-8",
		"-l broken": "unknown key",
		"broken":    "to run a program of that name, put -- before it",
	} {
		_, err := requestOf(t, line)
		assert.ErrorContains(t, err, want, line)
	}
}

func TestASavedLaunchIsFoundFromAFolderBelow(t *testing.T) {
	home := newHome(t)
	writeFile(t, "slipway.toml", savedLaunches)
	writeFile(t, "src/deep/file", "")
	t.Chdir("src/deep")
	request, err := requestOf(t, "solve")
	require.NoError(t, err)
	assert.Equal(t, home, request["directory"])

	t.Setenv("HOME", filepath.Join(home, "src"))
	assert.Equal(t, filepath.Join(home, "src", "deep"), findProject(), "a project above the home folder is not the user's")
}

func TestAttributesAreTypedByTheSchedulersOwnLauncher(t *testing.T) {
	newHome(t)
	writeFile(t, ".config/slipway/definitions/siterun.toml", "extends = 'mpiexec'\n[attributes.tag]\n")
	writeFile(t, ".config/slipway/definitions/site.toml", "extends = 'local'\nlauncher = 'siterun'\n")
	require.Zero(t, slipway(t, "managers add site site").code)
	request, err := requestOf(t, "-m site -a tag=7 -a killWait=7 ./pi")
	require.NoError(t, err)
	got, err := json.Marshal(subtable(request, "launch")["attributes"])
	require.NoError(t, err)
	assert.JSONEq(t, `{"tag": "7", "killWait": 7}`, string(got))
}
