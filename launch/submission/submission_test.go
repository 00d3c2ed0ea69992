package submission_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/launch/description"
	"slipway/launch/internal/launchtest"
	"slipway/launch/submission"
	"slipway/resourcemgr/jobscript"
)

func TestAllMistakesComeAtOnce(t *testing.T) {
	e := launchtest.New(t)
	request := e.Request("after = [{id = 'nobody'}]\nsync.from = 'absent'\nprofile.tool = 'x'\nattributes.colour = 1")
	_, err := e.Submitter.Register(t.Context(), "no id!", request, activity.Ignore)
	assert.ElementsMatch(t, []string{
		"id", "launch.program", "launch.sync.from", "launch.after[0].id", "launch.profile.tool", "launch.attributes.colour",
	}, launchtest.Keys(err))

	err = e.Submitter.Check(t.Context(), e.Request("manager = 'nowhere'"))
	assert.ElementsMatch(t, []string{"launch.program", "launch.manager"}, launchtest.Keys(err))
}

func TestARepeatIsTheSameJobEvenIfItsScriptHasGone(t *testing.T) {
	e := launchtest.New(t)
	script := e.Write("run.sh", "echo ran >>log\n")
	for range 2 {
		ticket, err := e.Submitter.Register(t.Context(), "once", e.Request("script = 'run.sh'"), activity.Ignore)
		require.NoError(t, err)
		_, err = ticket.Accepted(t.Context())
		require.NoError(t, err)
		e.Wait("once")
		require.NoError(t, os.RemoveAll(script))
	}
	assert.Equal(t, "ran\n", e.Read("log"))
}

func TestAPreviewShowsTheBuildForAToolAndRunsNothing(t *testing.T) {
	e := launchtest.New(t)
	request := e.Request("program = './a'\nprofile.tool = 'gprof'\nbuild.command = 'touch built'")
	preview, err := e.Submitter.Preview(t.Context(), request)
	require.NoError(t, err)
	assert.Contains(t, preview.Script, "./Debug__gprof/a")
	assert.Contains(t, preview.Files[jobscript.BuildFolder+"/"+jobscript.Name], "touch built")
	assert.NotContains(t, preview.Files, jobscript.Name)
	entries, err := os.ReadDir(e.Dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestAPreviewSaysWhatItCannotKnowYet(t *testing.T) {
	e := launchtest.New(t)
	preview, err := e.Submitter.Preview(t.Context(), e.Request("script = 'to-come.sh'\nsync.isolate = true"))
	require.NoError(t, err)
	assert.NotContains(t, preview.Files, jobscript.UserScriptName)
	require.Len(t, preview.Warnings, 2)
	assert.Contains(t, preview.Warnings[0], "script:")
	assert.Contains(t, preview.Warnings[1], "sync.isolate:")
}

func TestToolsNeedOnlyAManager(t *testing.T) {
	e := launchtest.New(t)
	e.AddManager("cluster", "definition = 'slurm'\nlauncher = 'mpich'")
	tools, err := e.Submitter.Tools(&description.Description{Manager: "cluster"})
	require.NoError(t, err)
	assert.Equal(t, submission.Tools{Manager: "cluster", Scheduler: "slurm", Launcher: "mpich"}, tools)
}
