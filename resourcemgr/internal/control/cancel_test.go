package control_test

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/lifecycle"
)

func cancel(t *testing.T, w *simtest.World, id string) (state string) {
	t.Helper()
	state, err := w.Cancel(id)
	require.NoError(t, err)
	return state
}

func TestCancelEndsAJobInAnyState(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		queued := w.Submit("queued")
		assert.Equal(t, "cancelled", cancel(t, w, "queued"))
		assert.False(t, queued.Start(), "the job is barred, whatever its scheduler does")

		w.Start("running")
		assert.Equal(t, "cancelled TERM", cancel(t, w, "running"))

		w.Submit("unlisted").Vanish()
		assert.Equal(t, "cancelled", cancel(t, w, "unlisted"))

		w.Finish("ended", 3)
		assert.Equal(t, "failed 3", cancel(t, w, "ended"))
		assert.Len(t, w.Host.Ran("simctl"), 3, "only the job that had ended got no command")
	})
}

func TestACancelThatFailsIsCalledOff(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		w.Scheduler.InsteadOnce("simctl", simtest.Down)
		_, err := w.Cancel("a")
		w.Fails(err, fault.Unreachable, "cannot reach the server")
		w.Pass(3 * simtest.PollInterval)
		require.Equal(t, lifecycle.Queued, job.State())
		job.Run(3)
		assert.Equal(t, "failed 3", w.End("a"))
	})
}

func TestACancelThatFailsLeavesThatOfATask(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", simtest.Array(1, 2))
		w.Scheduler.InsteadOnce("simctl", hosttest.Prints(""))
		_, err := w.Control.Cancel(w.Ctx, "a", 1)
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"simctl", "cancel", "1_1"}}, w.Host.Ran("simctl"))
		w.Scheduler.InsteadOnce("simctl", simtest.Down)
		_, err = w.Cancel("a")
		require.Error(t, err)

		w.Scheduler.LoseState()
		w.End("a")
		assert.Equal(t, map[lifecycle.State]int{lifecycle.Cancelled: 1, lifecycle.Lost: 1}, w.Get("a").Tasks)
	})
}

func TestACancelIsOwedWhileItsJobCannotBeIdentified(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		restore := w.Scheduler.Replace("simstat", simtest.Down)
		_, err := w.Cancel("a")
		w.Fails(err, fault.Unreachable, "the cancel is on record")
		w.Restart()
		require.Empty(t, w.Host.Ran("simctl"))

		restore()
		assert.Equal(t, "cancelled", w.End("a"))
		assert.Equal(t, lifecycle.Cancelled, job.State())
	})
}

func TestAnotherProcessSendsTheCancelOfADeadOne(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		resume := w.Scheduler.PauseOnce("simctl")
		var cancelling sync.WaitGroup
		dying := w.Process
		cancelling.Go(func() { _, _ = dying.Cancel("a") })
		w.Settle()
		w.Crash()
		w.Resume()
		w.Pass(time.Second)
		assert.Equal(t, lifecycle.Cancelled, job.State())
		assert.Equal(t, "cancelled", w.State("a"))
		resume()
		cancelling.Wait()
	})
}

func TestACancelDuringTheSubmissionIsSentAfterIt(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		resume := w.Scheduler.PauseOnce("simsub")
		w.Send("a")
		w.Settle()
		require.Equal(t, "submitting", cancel(t, w, "a"))
		w.Scheduler.InsteadOnce("simctl", simtest.Down)
		resume()
		assert.Equal(t, "cancelled", w.End("a"))
		assert.Len(t, w.Host.Ran("simctl"), 2, "a cancel that nobody waits for is not called off")
	})
}

func TestACancelThatCannotReachTheJobsSenderIsAnError(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		resume := w.Scheduler.PauseOnce("simsub")
		w.Send("a")
		w.Settle()
		other := w.NewProcess()
		// A full disk refuses new files, and the first that a change needs is a lock.
		locks := w.Path("state/locks")
		require.NoError(t, os.Rename(locks, locks+".aside"))
		w.WriteFile("state/locks", "")
		_, err := other.Cancel("a")
		require.ErrorContains(t, err, "its cancel cannot be put on record")

		require.NoError(t, os.Remove(locks))
		require.NoError(t, os.Rename(locks+".aside", locks))
		_, err = other.Cancel("a")
		require.NoError(t, err)
		resume()
		assert.Equal(t, "cancelled", w.End("a"))
	})
}

func TestACancelOutlivesTheJobsSender(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.AfterOnce("simsub", simtest.Hangs)
		w.Send("a")
		w.Settle()
		require.Equal(t, "submitting", cancel(t, w, "a"))
		w.Crash()
		assert.Equal(t, "cancelled", w.End("a"))
		assert.Equal(t, lifecycle.Cancelled, w.Scheduler.Job("1").State())
	})
}

func TestACancelReachesTheCopyThatHasTheClaim(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		w.Submit("a")
		w.Scheduler.AfterOnce("simctl", func(context.Context, *hosttest.Process) int {
			hidden.Start()
			return 0
		})
		cancel(t, w, "a")
		assert.Equal(t, "cancelled TERM", w.End("a"))
		assert.Equal(t, lifecycle.Cancelled, hidden.State())
	})
}

func TestCancellingAnInterruptedJobBarsItsHiddenCopy(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		w.Scheduler.Replace("simfind", simtest.Down)
		assert.Equal(t, "cancelled", cancel(t, w, "a"))
		assert.False(t, hidden.Start())
	})
}

func TestAJobThatCannotBeBarredOrLookedForIsNotCalledCancelled(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Define("remove = ['commands.find']")
		w.Interrupt("a")
		heal := w.Host.Fail(hosttest.ErrFullDisk, hosttest.Write)
		_, err := w.Cancel("a")
		w.Fails(err, fault.Limit, "No space left")
		assert.Equal(t, "submitting interrupted", w.State("a"))
		heal()
		assert.Equal(t, "cancelled", cancel(t, w, "a"))
	})
}

func TestAJobWhoseFilesCannotBeReadIsNotCalledCancelled(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		heal := w.Host.Fail(hosttest.ErrUnreachable, hosttest.Read)
		hidden.Run(3)
		_, err := w.Cancel("a")
		require.Error(t, err)
		heal()
		w.Pass(simtest.PollInterval)
		assert.Equal(t, "failed 3", w.State("a"))
	})
}

func TestNoCommandReachesAStrangerWithTheJobsID(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Start("a")
		w.Pass(2 * time.Second)
		w.Scheduler.LoseState()
		w.Scheduler.SubmitByHand(hosttest.User, "stranger")
		_, err := w.Control.Apply(w.Ctx, definitions.Signal, "a", resourcemgr.NoTask, "USR1")
		w.Fails(err, fault.Conflict, "is now another job's")
		assert.Equal(t, "cancelled", cancel(t, w, "a"))
		assert.Empty(t, w.Host.Ran("simctl"))
	})
}

func TestACancelOfAJobThatEndsUnsentMeanwhileAsksNothingOfTheScheduler(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.InsteadOnce("simsub", func(ctx context.Context, p *hosttest.Process) int {
			time.Sleep(10 * time.Second)
			return hosttest.Fails(1, "not allowed")(ctx, p)
		})
		submitted := w.Send("a")
		w.Settle()
		// The other process finds the job live, and then waits for its login.
		time.AfterFunc(12*time.Second, w.Network.Pause())
		state, err := w.NewProcess().Cancel("a")
		require.NoError(t, err)
		_, err = submitted()
		w.Fails(err, fault.Rejected, "not allowed")
		assert.Contains(t, state, "failed")
		assert.Empty(t, w.Host.Ran("simctl"))
	})
}
