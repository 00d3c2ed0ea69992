package monitor_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/lifecycle"
)

func TestAnAllocationShowsWhatItsKeeperTells(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{Nodes: new(2)})
		held.Start("n1", "n2")
		held.Tell(allocation.NodesFile, "n1 8 0 0\nn2 4 0 0\n")
		summary := w.Get("held").Allocation
		assert.Equal(t, 12, summary.Cores)
		assert.Zero(t, summary.Ends)

		ends := time.Now().Add(time.Hour)
		held.Tell(allocation.EndsFile, fmt.Sprintln(ends.Unix()))
		w.Restart()
		assert.WithinDuration(t, ends, w.Get("held").Allocation.Ends, time.Second)

		held.Stop(lifecycle.Queued)
		w.Pass(simtest.PollInterval)
		assert.Zero(t, w.Get("held").Allocation.Ends)
		held.Start("n3", "n4")
		held.Tell(allocation.NodesFile, "n3 2 0 0\nn4 2 0 0\n")
		assert.Equal(t, 4, w.Get("held").Allocation.Cores)

		held.Exit(0)
		assert.Equal(t, "completed idle", w.End("held"))
	})
}

func TestJobsEndWithAnAllocationWhoseKeeperHadNoLastWord(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{})
		held.Start()
		held.Submit("running").Start()
		held.Submit("waiting")
		w.Settle()
		w.Close()
		held.SetState(lifecycle.Cancelled)
		w.Process = w.NewProcess()

		for id, fate := range map[string]string{"running": "was cut off by the end of", "waiting": "never started in"} {
			assert.Equal(t, "failed allocationEnded", w.End(id))
			assert.Equal(t, "The job "+fate+" allocation held, which was cancelled.", w.Get(id).Explanation)
		}
	})
}

func TestAJobWithinAnAllocationNeedsNoScheduler(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{})
		held.Start()
		w.Scheduler.Replace("simstat", simtest.Down)
		job := held.Submit("job")
		job.Start()
		w.Pass(2 * simtest.PollInterval)
		assert.Equal(t, []string{"running stale", "running"}, []string{w.State("held"), w.State("job")})
		assert.NotEmpty(t, w.Manager().Error, "the keeper's answers must not hide that the scheduler is down")

		state, err := w.Cancel("job")
		require.NoError(t, err)
		assert.Equal(t, "cancelled TERM", state)
		assert.Empty(t, w.Host.Ran("simctl"))
		for _, argv := range w.Host.Ran("simstat") {
			assert.False(t, slices.Contains(argv, w.Get("job").NativeID), argv)
		}
	})
}

func TestAnAllocationIsKeptOnRecordWhileItsJobsAreLive(t *testing.T) {
	simtest.Test(t, func(_ *testing.T, w *simtest.World) {
		held := w.Allocate("held", definitions.Resources{})
		held.Start()
		held.Submit("job")
		w.Host.Install("sh", simtest.Down)
		held.Exit(0)
		w.End("held")
		_, err := w.Pruner.Forget(w.Ctx, "held", false)
		w.Fails(err, fault.Conflict, "job job is within held")
	})
}
