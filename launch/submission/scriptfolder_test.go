package submission_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
)

const importedScript = "scriptText = 'cat input; echo more >>log; cat log'\nimported.file = 'job.sh'\n"

func TestAScriptRunsAmongItsOwnFiles(t *testing.T) {
	e := launchtest.New(t)
	e.AddRemote()
	run := func(folder, input string) string {
		e.Write(folder+"/job.sh", "")
		e.Write(folder+"/input", input)
		request := e.Request(importedScript + "manager = 'remote'")
		request.Directory = filepath.Join(e.Dir, folder)
		require.NoError(t, e.Submitter.PlaceScript(t.Context(), request))
		ticket, err := e.Submitter.Register(t.Context(), "", request, activity.Ignore)
		require.NoError(t, err)
		_, err = ticket.Accepted(t.Context())
		require.NoError(t, err)
		return e.Output(e.Wait(ticket.ID()).ID)
	}
	assert.Equal(t, "a\nmore\n", run("a/my ${run}", "a\n"))
	assert.Equal(t, "b\nmore\n", run("b/my ${run}", "b\n"), "a folder of the same name has a copy of its own")
	assert.Equal(t, "again\nmore\nmore\n", run("a/my ${run}", "again\n"), "what the last job wrote stays")
}

func TestAScriptsFolderIsCopiedOnlyIfNothingElseIsSaid(t *testing.T) {
	e := launchtest.New(t)
	e.AddManager("far", "definition = 'slurm'\nhost = 'far'")
	e.Write("job.sh", "")
	place := func(text string) (description.Description, error) {
		request := e.Request(text)
		err := e.Submitter.PlaceScript(t.Context(), request)
		return request.Launch, err
	}
	const far = importedScript + "manager = 'far'\n"
	for _, text := range []string{
		importedScript, far + "cwd = '~'", far + "sync.copy = false",
		"manager = 'far'\nscript = 'job.sh'",
		"manager = 'far'\nscriptText = 'true'\nimported.file = 'Untitled-1'",
		"manager = 'far'\nscriptText = \"#!/bin/sh\\n#SBATCH --chdir=/scratch\\ntrue\"\nimported.file = 'job.sh'",
	} {
		d, err := place(text)
		require.NoError(t, err, text)
		assert.Equal(t, e.Request(text).Launch, d, text)
	}

	outside := filepath.Join(t.TempDir(), "job.sh")
	require.NoError(t, os.WriteFile(outside, nil, 0o600))
	d, err := place(fmt.Sprintf("manager = 'far'\nscriptText = 'true'\nimported.file = %q", outside))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Dir(outside), "job.sh"}, []string{d.Sync.From, d.Imported.File})

	require.NoError(t, os.Truncate(e.Write("mesh", ""), 101<<20))
	_, err = place(far)
	assert.ErrorContains(t, err, "100 MB")
	d, err = place(far + "sync = {isolate = true, copy = false}")
	require.NoError(t, err)
	assert.Equal(t, &description.Sync{Isolate: true}, d.Sync)
	e.Write(".gitignore", "mesh")
	_, err = place(far)
	require.NoError(t, err)
	for i := range 1000 {
		e.Write(fmt.Sprint("frames/", i), "")
	}
	_, err = place(far)
	assert.ErrorContains(t, err, "1000 files")

	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), "job.sh"), nil, 0o600))
	_, err = place("manager = 'far'\nscriptText = 'true'\nimported.file = '../job.sh'\nsync = {}")
	assert.ErrorContains(t, err, "a home folder is not copied")
}

func TestAFolderIsNotSyncedIntoItself(t *testing.T) {
	e := launchtest.New(t)
	e.Write("src/file", "")
	require.NoError(t, os.Symlink(e.Dir, e.Dir+".link"))
	require.NoError(t, os.Symlink(filepath.Join(e.Dir, "src"), e.Dir+".src"))
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(e.Dir, "scratch")))
	for text, want := range map[string][]string{
		"sync = {}":                                      nil,
		"sync = {}\ncwd = '~/project.link'":              nil,
		"sync = {}\ncwd = 'project'":                     {"launch.cwd"},
		"sync = {}\ncwd = '${HOME}/project.src/new/one'": {"launch.cwd"},
		"sync.from = '../project.link'\ncwd = 'src'":     {"launch.cwd"},
		"sync.isolate = true\ncwd = 'src'":               {"launch.cwd"},
		"sync.isolate = true":                            nil,
		"sync = {}\ncwd = 'scratch/run'":                 nil,
		"sync = {}\ncwd = '../project2'":                 nil,
		"sync.from = 'src'\ncwd = 'work'":                nil,
	} {
		assert.Equal(t, want, launchtest.Keys(e.Submitter.Check(t.Context(), e.Request("program = 'a'\n"+text))), text)
	}
}

func TestALaunchThatSyncsRunsInPlaceOnTheLoginNode(t *testing.T) {
	e := launchtest.New(t)
	e.Write("input", "mesh\n")
	request := e.Request("program = 'ls'\nsync = {}\ncwd = '~/project'")
	ticket, err := e.Submitter.Register(t.Context(), "", request, activity.Ignore)
	require.NoError(t, err)
	_, err = ticket.Accepted(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "input\n", e.Output(e.Wait(ticket.ID()).ID))
}
