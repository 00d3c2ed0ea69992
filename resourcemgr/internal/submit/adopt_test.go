package submit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/lifecycle"
)

func adopt(t *testing.T, w *simtest.World, nativeID string) resourcemgr.Job {
	t.Helper()
	job, err := w.Submitter.Adopt(w.Ctx, simtest.Manager, nativeID)
	require.NoError(t, err)
	return job
}

func TestAnAdoptedJobIsFollowedToItsEnd(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		nativeID := w.Scheduler.SubmitByHand(hosttest.User, "solver")
		job := adopt(t, w, " "+nativeID+"\n")
		assert.Equal(t, "solver", job.Name)
		assert.Equal(t, "/tmp/solver.out", job.Stdout)
		assert.Equal(t, job.ID, adopt(t, w, nativeID).ID)

		w.Scheduler.Job(nativeID).Run(3)
		w.Scheduler.Job(nativeID).Archive()
		assert.Equal(t, "failed 3", w.End(job.ID))
		assert.Equal(t, job.ID, adopt(t, w, nativeID).ID)

		w.Scheduler.LoseState()
		require.Equal(t, nativeID, w.Scheduler.SubmitByHand(hosttest.User, "later"))
		assert.NotEqual(t, job.ID, adopt(t, w, nativeID).ID, "a later job with the same id is another")
	})
}

func TestAnAdoptedJobWasSubmittedWhenTheSchedulerGotIt(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		then := time.Now().Truncate(time.Second)
		nativeID := w.Scheduler.SubmitByHand(hosttest.User, "sweep", 1, 2)
		w.Pass(30 * time.Minute)
		assert.WithinDuration(t, then, adopt(t, w, nativeID).Submitted, 0)
		w.Restart()
		assert.WithinDuration(t, then, adopt(t, w, nativeID).Submitted, 0)
	})
}

func TestAdoptingSlipwaysOwnJobOrAnArray(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("own")
		assert.Equal(t, "own", adopt(t, w, "1").ID)

		w.Scheduler.SubmitByHand(hosttest.User, "sweep", 1, 2, 3)
		w.Scheduler.Job("2_2").Start()
		assert.Equal(t, map[lifecycle.State]int{lifecycle.Queued: 2, lifecycle.Running: 1}, adopt(t, w, "2").Tasks)
	})
}

func TestWhatCannotBeAdopted(t *testing.T) {
	simtest.Test(t, func(_ *testing.T, w *simtest.World) {
		_, err := w.Submitter.Adopt(w.Ctx, simtest.Manager, "--all")
		w.Fails(err, fault.Invalid, "is not the id of one job")
		_, err = w.Submitter.Adopt(w.Ctx, simtest.Manager, "7")
		w.Fails(err, fault.NotFound, "knows no job 7")
		w.Scheduler.Replace("simstat", simtest.Down)
		_, err = w.Submitter.Adopt(w.Ctx, simtest.Manager, "7")
		w.Fails(err, fault.Unreachable, "cannot reach the server")
	})
}
