package submit_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/resourcemgr"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/lifecycle"
)

func buildsFor(duration time.Duration) simtest.Option {
	return builds(func(context.Context) (resourcemgr.Preparation, error) {
		time.Sleep(duration)
		return resourcemgr.Preparation{}, nil
	})
}

func TestAnAllocationIsRenewedOnlyWhileAJobIsBuiltForIt(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{})
		held.Start()
		held.Submit("plain")
		assert.Zero(t, held.Renewals())

		await := w.Send("built", buildsFor(3*simtest.Idle), held.Within)
		for range 3 {
			before := held.Renewals()
			w.Pass(simtest.Idle - time.Second)
			assert.Greater(t, held.Renewals(), before)
		}
		_, err := await()
		require.NoError(t, err)
		w.Settle()
		before := held.Renewals()
		w.Pass(3 * simtest.Idle)
		assert.Equal(t, before, held.Renewals())
	})
}

func TestAJobWhoseAllocationEndsDuringItsBuildNeverStarts(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{})
		held.Start()
		await := w.Send("built", buildsFor(time.Minute), held.Within)
		w.Settle()
		held.Stop(lifecycle.Cancelled)
		job, err := await()
		require.NoError(t, err)
		assert.Equal(t, "failed allocationEnded", simtest.Summary(job))
		assert.Equal(t, "The job never started in allocation held, which was cancelled.", job.Explanation)
	})
}

func TestAJobGoesBesideItsAllocationThoughTheDirectoryHasChanged(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{})
		held.Start()
		w.Configure("directory = '~/elsewhere'")
		w.Restart()
		held.Submit("job").Run(0)
		job := w.Get("job")
		assert.Equal(t, simtest.Directory+"/jobs/"+job.NativeID, job.Directory)
	})
}

func TestAJobThatItsKeeperHasIsNotSentAgainAfterACrash(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{})
		held.Start()
		held.LoseNextAnswer()
		w.Send("job", held.Within)
		w.Settle()
		w.Crash()
		assert.Equal(t, lifecycle.Queued, held.Submit("job").State())
		assert.Equal(t, 1, held.Submissions())
	})
}
