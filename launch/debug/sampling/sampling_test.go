package sampling_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/launch/debug"
	"slipway/launch/debug/relay"
	"slipway/launch/debug/sampling"
	"slipway/launch/internal/launchtest"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func TestMain(m *testing.M) { launchtest.Main(m) }

func mainFrame(t *testing.T, stacks debug.Stacks) debug.Frame {
	require.Len(t, stacks.Groups, 1)
	frames := stacks.Groups[0].Frames
	i := slices.IndexFunc(frames, func(frame debug.Frame) bool { return frame.Function == "main" })
	require.NotEqual(t, -1, i, stacks)
	return frames[i]
}

func TestARunningJobShowsWhereItIsAndRunsOn(t *testing.T) {
	for name, keys := range map[string]string{"by attaching": "", "through its own relay": "debug.mode = 'unattended'"} {
		t.Run(name, func(t *testing.T) {
			e := launchtest.NewDebugging(t)
			job := e.Submit("program = './main'\nargs = ['wait']\n" + keys)
			e.AwaitOutput(job.ID)
			stacks, err := e.Stacks.Take(t.Context(), sampling.Request{ID: job.ID}, activity.Ignore)
			require.NoError(t, err)
			assert.Equal(t, filepath.Join(e.Dir, "main.c"), mainFrame(t, stacks).File)

			job, err = e.RM.Jobs.Get(t.Context(), job.ID, resourcemgr.NoTask)
			require.NoError(t, err)
			assert.Equal(t, lifecycle.Running, job.State)
		})
	}
}

func TestOnlyAnUnattendedJobHasStacksAfterItsEnd(t *testing.T) {
	e := launchtest.NewDebugging(t)
	job := e.Run("program = './main'\nargs = ['crash']\ndebug.mode = 'unattended'")
	stacks, err := e.Stacks.Take(t.Context(), sampling.Request{ID: job.ID}, activity.Ignore)
	require.NoError(t, err)
	assert.Equal(t, launchtest.CrashLine, mainFrame(t, stacks).Line)
	assert.Equal(t, "SIGSEGV", stacks.Groups[0].Crash)
	assert.Equal(t, relay.OnCrash, stacks.Recorded)

	job = e.Run("program = './main'\nargs = ['crash']")
	_, err = e.Stacks.Take(t.Context(), sampling.Request{ID: job.ID}, activity.Ignore)
	assert.ErrorContains(t, err, "only the debug mode unattended records stacks")
}
