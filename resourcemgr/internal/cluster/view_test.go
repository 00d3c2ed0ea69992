package cluster_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/cluster"
	"slipway/resourcemgr/internal/simtest"
)

func TestQueuesAndNodesAreFilledInFromTheJobs(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Start("a")
		w.Finish("ended", 0)
		w.Scheduler.SubmitByHand("bob", "sweep", 1, 2)
		w.Scheduler.SubmitByHand(hosttest.User, "by hand")

		queues, err := w.Cluster.Queues(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		require.Len(t, queues, 2)
		assert.Equal(t, []int{1, 3}, []int{*queues[0].Running, *queues[0].Queued})
		assert.EqualValues(t, time.Hour, queues[0].MaxWalltime)

		nodes, err := w.Cluster.Nodes(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		assert.Equal(t, []cluster.Node{{
			Name: "n1", State: "mixed", Cores: new(8), Jobs: []string{"1"}, Queues: []string{"batch", "debug"},
			Shares: []cluster.Share{{Job: "1", User: hosttest.User, Own: true}}, Own: true,
			Description: "n1: mixed · 8 cores · queues batch, debug · jobs 1 (" + hosttest.User + ")",
		}, {
			Name: "n2", State: "idle", Cores: new(8), Queues: []string{"batch"}, UsedFraction: new(0.0),
			Description: "n2: idle · 8 cores · queues batch",
		}}, nodes)

		jobs, err := w.Cluster.Jobs(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		var rows []string
		for _, job := range jobs {
			rows = append(rows, fmt.Sprintf("%s id=%s own=%t", job.Key, job.ID, job.Own))
		}
		assert.Equal(t, []string{"1 id=a own=true", "4 id= own=true", "3[1] id= own=false", "3[2] id= own=false"}, rows)
	})
}

func TestAStrangerWithAJobsIDIsNotShownAsThatJob(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Pass(2 * time.Second)
		w.Scheduler.LoseState()
		w.Scheduler.SubmitByHand("bob", "stranger")
		system, err := w.Cluster.Snapshot(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		require.Len(t, system.Jobs, 1)
		assert.Empty(t, system.Jobs[0].ID)
		assert.Len(t, w.Host.Ran("simjobs"), 1, "queues, nodes and jobs share one list of jobs")
	})
}

func TestChoicesComeFromTheHost(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		_, definition, err := w.Managers.Config(simtest.Manager)
		require.NoError(t, err)
		choices, err := w.Cluster.Choices(w.Ctx, simtest.Manager, definition)
		require.NoError(t, err)
		assert.Equal(t, map[string][]string{"attributes.project": {"batch", "debug"}}, choices)
	})
}

// watch starts a watch. The result lets time pass, and returns the updates since its last call.
func watch(t *testing.T, w *simtest.World, whole bool) (after func(time.Duration) []cluster.Update) {
	first, err := w.Cluster.Snapshot(w.Ctx, simtest.Manager)
	require.NoError(t, err)
	updates := make(chan cluster.Update, 100)
	go func() {
		assert.NoError(t, w.Cluster.Watch(w.Ctx, first, whole, func(update cluster.Update) error {
			updates <- update
			return nil
		}))
	}()
	w.Settle()
	return func(duration time.Duration) (all []cluster.Update) {
		w.Pass(duration)
		for len(updates) > 0 {
			all = append(all, <-updates)
		}
		return all
	}
}

func TestAWatchTellsOnlyWhatHasChanged(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		after := watch(t, w, false)
		assert.Empty(t, after(2*simtest.PollInterval))
		assert.Len(t, w.Host.Ran("simjobs"), 3)

		w.Scheduler.SubmitByHand("bob", "sweep", 7)
		assert.Empty(t, after(simtest.PollInterval/2), "others' jobs show with the next poll")
		updates := after(simtest.PollInterval / 2)
		require.Len(t, updates, 1)
		assert.Len(t, updates[0].Jobs, 1)
		assert.Len(t, updates[0].Queues, 1)
		assert.Empty(t, updates[0].Nodes)

		w.Scheduler.Job("1_7").Run(0)
		w.Submit("a")
		updates = after(2 * time.Second)
		require.Len(t, updates, 1, "the user's own job makes it look sooner")
		assert.Equal(t, "a", updates[0].Jobs[0].ID)
		assert.Equal(t, []string{"1[7]"}, updates[0].Removed.Jobs)
	})
}

func TestAWholeWatchTellsAllOnceSomethingHasChanged(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.SubmitByHand("bob", "first")
		after := watch(t, w, true)
		assert.Empty(t, after(2*simtest.PollInterval))

		w.Scheduler.SubmitByHand("bob", "second")
		updates := after(simtest.PollInterval)
		now, err := w.Cluster.Snapshot(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		assert.Len(t, now.Jobs, 2)
		assert.Equal(t, []cluster.Update{now}, updates)
	})
}

func TestAWatchKeepsItsViewWhileItIsStale(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		after := watch(t, w, false)
		restore := w.Scheduler.Replace("simnodes", simtest.Down)
		updates := after(3 * simtest.PollInterval)
		require.Len(t, updates, 1)
		assert.True(t, updates[0].Stale)
		assert.Contains(t, updates[0].Error, "cannot reach the server")
		assert.Empty(t, updates[0].Removed)

		summary := updates[0].Summary
		assert.Equal(t, "2 nodes · 16 cores", summary.Text)

		restore()
		assert.Equal(t, []cluster.Update{{Name: simtest.Manager, Summary: summary}}, after(simtest.PollInterval))

		_, err := w.Managers.Stop(simtest.Manager)
		require.NoError(t, err)
		stopped := cluster.Update{Name: simtest.Manager, Summary: summary, Stale: true, Error: "the manager is stopped"}
		assert.Equal(t, []cluster.Update{stopped}, after(simtest.PollInterval))
		assert.Zero(t, w.Network.OpenLinks())
	})
}
