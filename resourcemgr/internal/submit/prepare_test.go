package submit_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/lifecycle"
)

// builds gives a job a build, whose result comes from the given function.
func builds(build func(context.Context) (resourcemgr.Preparation, error)) simtest.Option {
	return func(s *resourcemgr.Submission) {
		s.Prepare = func(ctx context.Context, host *resourcemgr.JobHost) (resourcemgr.Preparation, error) {
			if err := host.Begin(lifecycle.Build); err != nil {
				return resourcemgr.Preparation{}, err
			}
			return build(ctx)
		}
	}
}

var buildsForEver = builds(func(ctx context.Context) (resourcemgr.Preparation, error) {
	<-ctx.Done()
	return resourcemgr.Preparation{}, ctx.Err()
})

func TestWhatABuildMakesOfItsJob(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		for id, row := range map[string]struct {
			result resourcemgr.Preparation
			err    error
			state  string
		}{
			"good":   {state: "queued"},
			"only":   {result: resourcemgr.Preparation{Only: true}, state: "completed"},
			"bad":    {result: resourcemgr.Preparation{ExitCode: 2}, state: "failed build 2"},
			"broken": {err: errors.New("no compiler"), state: "failed build"},
			"cut":    {err: hosttest.ErrUnreachable, state: "submitting interrupted"},
		} {
			left := false
			row.result.Leave = func() { left = true }
			_, err := w.TrySubmit(id, builds(func(context.Context) (resourcemgr.Preparation, error) {
				return row.result, row.err
			}))
			assert.Equal(t, row.err != nil, err != nil, id)
			assert.Equal(t, row.state, w.State(id), id)
			assert.True(t, left, id)
		}
		assert.Equal(t, 1, w.Scheduler.Count())
	})
}

func TestAJobThatIsSentAgainIsNotBuiltAgain(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		count := 0
		build := builds(func(context.Context) (resourcemgr.Preparation, error) {
			count++
			return resourcemgr.Preparation{Warnings: []string{"old compiler"}}, nil
		})
		w.Scheduler.InsteadOnce("simsub", simtest.Down)
		_, err := w.TrySubmit("a", build)
		require.Error(t, err)
		w.Submit("a", build)
		assert.Equal(t, 1, count)
		assert.Equal(t, []string{"old compiler"}, w.Get("a").Warnings)
	})
}

func TestACancelFromAnotherProcessEndsABuild(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Send("a", buildsForEver)
		w.Settle()
		state, err := w.NewProcess().Cancel("a")
		require.NoError(t, err)
		assert.Equal(t, "cancelled", state)
		assert.Zero(t, w.Scheduler.Count())
	})
}

func TestCloseEndsABuildAndLeavesItsJobInterrupted(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Send("a", buildsForEver)
		w.Settle()
		w.Restart()
		assert.Equal(t, "submitting interrupted", w.State("a"))
	})
}
