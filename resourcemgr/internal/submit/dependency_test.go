package submit_test

import (
	"fmt"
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

// waitsFor returns the native ids that the last submit command was told to wait for.
func waitsFor(w *simtest.World) (ids []string) {
	commands := w.Host.Ran("simsub")
	argv := commands[len(commands)-1]
	for i, word := range argv {
		if word == "-after" {
			ids = append(ids, argv[i+1])
		}
	}
	return ids
}

func TestAJobIsSentOnceTheOneThatItWaitsForHasAnID(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		time.AfterFunc(5*time.Second, w.Scheduler.PauseOnce("simsub"))
		w.Send("parent")
		w.Submit("child", simtest.After("parent", ""))
		assert.Equal(t, []string{"1"}, waitsFor(w))
	})
}

func TestDependenciesThatHaveEndedAreSettledWithoutTheScheduler(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("good", 0).Vanish()
		w.Finish("bad", 1).Vanish()
		w.Submit("a", simtest.After("good", ""), simtest.After("bad", resourcemgr.Any))
		assert.Empty(t, waitsFor(w))

		job, err := w.TrySubmit("b", simtest.After("bad", ""))
		require.NoError(t, err)
		assert.Equal(t, "failed dependency", simtest.Summary(job))
		assert.Equal(t, 3, w.Scheduler.Count())
	})
}

func TestAFailureTakesTheJobsThatNeedItOutOfTheQueue(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		parent := w.Start("parent")
		child := w.Submit("child", simtest.After("parent", ""))
		grandchild := w.Submit("grandchild", simtest.After("child", ""))
		w.Submit("cleanup", simtest.After("parent", resourcemgr.Any))
		w.Pass(2 * time.Second)

		parent.Exit(1)
		w.Pass(time.Second)
		assert.Equal(t, "failed dependency", w.State("child"))
		assert.Equal(t, "failed dependency", w.State("grandchild"))
		assert.Equal(t, "queued", w.State("cleanup"))
		assert.Equal(t, lifecycle.Cancelled, child.State())
		assert.Equal(t, lifecycle.Cancelled, grandchild.State())
	})
}

func TestAJobThatTheSchedulerDropsWithoutAReasonHasFailedByItsDependency(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		parent, running := w.Submit("parent"), w.Start("running")
		child := w.Submit("child", simtest.After("parent", ""))
		grandchild := w.Submit("grandchild", simtest.After("child", ""))
		other := w.Submit("other", simtest.After("running", ""))
		w.Pass(2 * time.Second)

		// One answer tells of all these.
		parent.SetState(lifecycle.Failed)
		for _, job := range []*simtest.Job{child, grandchild, other} {
			job.SetState(lifecycle.Cancelled)
		}
		assert.Equal(t, "failed dependency", w.End("child"))
		assert.Equal(t, "failed dependency", w.End("grandchild"))
		assert.Equal(t, "cancelled", w.End("other"))
		assert.Equal(t, lifecycle.Running, running.State())
	})
}

func TestADroppedChainOfJobsCostsNoQueryForEach(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		const length = 20
		chain := []*simtest.Job{w.Submit("job0")}
		for i := range length {
			chain = append(chain, w.Submit(fmt.Sprint("job", i+1), simtest.After(fmt.Sprint("job", i), "")))
		}
		w.Pass(2 * time.Second)
		before := len(w.Host.Ran("simstat"))

		chain[0].SetState(lifecycle.Failed)
		for _, job := range chain[1:] {
			job.SetState(lifecycle.Cancelled)
		}
		for i := length; i > 0; i-- {
			assert.Equal(t, "failed dependency", w.End(fmt.Sprint("job", i)))
		}
		assert.InDelta(t, 2, len(w.Host.Ran("simstat"))-before, 1)
	})
}

func TestAJobDoesNotWaitForAnInterruptedOne(t *testing.T) {
	simtest.Test(t, func(_ *testing.T, w *simtest.World) {
		w.Interrupt("parent")
		_, err := w.TrySubmit("child", simtest.After("parent", ""))
		w.Fails(err, fault.Conflict, "submit that one again first")
	})
}

func TestAJobDoesNotWaitForAStrangerWithItsParentsID(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("parent")
		w.Pass(2 * time.Second)
		w.Scheduler.LoseState()
		w.Scheduler.SubmitByHand("bob", "stranger")
		w.Submit("child", simtest.After("parent", resourcemgr.Any))
		assert.Empty(t, waitsFor(w))
	})
}

func TestAJobIsNotSentAfterOneThatTheSchedulerHasForgotten(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Configure(`pollInterval = "1h"`)
		archived, vanished := w.Start("archived"), w.Start("vanished")
		w.Pass(10 * time.Minute)
		archived.SetState(lifecycle.Failed)
		archived.Archive()
		vanished.Vanish()

		job, err := w.TrySubmit("a", simtest.After("archived", ""))
		require.NoError(t, err)
		assert.Equal(t, "failed dependency", simtest.Summary(job))
		_, err = w.TrySubmit("b", simtest.After("vanished", ""))
		w.Fails(err, fault.Unreachable, "its end is not known yet")
		assert.Equal(t, 2, w.Scheduler.Count())
	})
}

func TestAJobIsNotSentAfterOneThatTheSchedulerIsAboutToForget(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Configure(`pollInterval = "1h"`)
		parent := w.Start("parent")
		w.Pass(time.Minute)
		parent.SetState(lifecycle.Failed)

		job, err := w.TrySubmit("child", simtest.After("parent", ""))
		require.NoError(t, err)
		assert.Equal(t, "failed dependency", simtest.Summary(job))
		assert.Equal(t, 1, w.Scheduler.Count())
	})
}

func TestAJobWaitsForANewOneThatIsNotListedYet(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.Replace("simstat", hosttest.Prints(""))
		w.Submit("parent")
		w.Submit("child", simtest.After("parent", ""))
		assert.Equal(t, []string{"1"}, waitsFor(w))
	})
}

func TestAJobLooksAtItsDependencyOnlyWhenItsTurnHasCome(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		parent := w.Start("parent")
		var resumers []func()
		for i := range 4 {
			resumers = append(resumers, w.Scheduler.PauseOnce("simsub"))
			w.Send(fmt.Sprint("earlier", i))
			w.Settle()
		}
		child := w.Send("child", simtest.After("parent", ""))
		w.Settle()
		parent.Exit(1)
		parent.Vanish()
		w.Pass(2 * time.Second)
		for _, resume := range resumers {
			resume()
		}

		job, err := child()
		require.NoError(t, err)
		assert.Equal(t, "failed dependency", simtest.Summary(job))
		w.Settle()
		assert.Equal(t, 5, w.Scheduler.Count())
	})
}
