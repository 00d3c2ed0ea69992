package ranks_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/ranks"
	"slipway/resourcemgr/internal/simtest"
)

// find describes the processes of the job "a", each as RANK@HOST:PID.
func find(t *testing.T, w *simtest.World) (described []string, _ ranks.Found) {
	t.Helper()
	found, err := w.Ranks.Find(w.Ctx, "a", resourcemgr.NoTask)
	require.NoError(t, err)
	for _, process := range found.Processes {
		described = append(described, fmt.Sprintf("%d@%s:%d", process.Rank, process.Host, process.PID))
	}
	return described, found
}

// oneRankOn is a simps that finds one of two ranks on each of the given nodes, and cannot enter others.
func oneRankOn(nodes ...string) hosttest.Program {
	return func(ctx context.Context, p *hosttest.Process) int {
		rank := slices.Index(nodes, p.Argv[2])
		if rank < 0 {
			return simtest.Down(ctx, p)
		}
		return hosttest.Prints(fmt.Sprintln(rank, 2, 500+rank))(ctx, p)
	}
}

func TestAPlainJobsProcessIsInItsJournal(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		processes, _ := find(t, w)
		assert.Empty(t, processes)
		job.Start("n2")
		processes, _ = find(t, w)
		assert.Equal(t, []string{"0@n2:4242"}, processes)

		w.Submit("array", simtest.Array(1, 2))
		_, err := w.Ranks.Find(w.Ctx, "array", resourcemgr.NoTask)
		w.Fails(err, fault.Invalid, "name one of its tasks")
	})
}

func TestRanksThatAreStartingGetAMomentToAppear(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		table := w.Start("a", simtest.Ranks("mpiexec", 3)).Path("ranks") + "/table"
		first := "@500 0 n1\nKilled\n\x00\x00"
		w.Host.Disk.Put(table, first+"@502 2 n")
		time.AfterFunc(time.Second, func() { w.Host.Disk.Put(table, first+"@502 2 n2\n") })
		processes, found := find(t, w)
		assert.Equal(t, []string{"0@n1:500", "2@n2:502"}, processes)
		assert.Equal(t, []int{1}, found.Missing)
	})
}

// The script of an earlier version has a file for each rank.
func TestRanksThatAllNameTheFirstNodeAreLookedFor(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a", simtest.Ranks("mpiexec", 2))
		job.Start("n1", "n2")
		w.Host.Disk.Put(job.Path("ranks")+"/0", "n1 500")
		w.Host.Disk.Put(job.Path("ranks")+"/1", "n1 501")
		w.Host.Install("simps", oneRankOn("n1", "n2"))
		processes, _ := find(t, w)
		assert.Equal(t, []string{"0@n1:500", "1@n2:501"}, processes)
	})
}

func TestAScriptsRanksAreSearchedForOnTheNodesThatAnswer(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", func(s *resourcemgr.Submission) { s.Draft.Opaque = true }).Start("n1", "n2")
		w.Host.Install("simps", oneRankOn("n1"))
		processes, found := find(t, w)
		assert.Equal(t, []string{"0@n1:500"}, processes)
		require.Len(t, found.Unsearched, 1)
		assert.Equal(t, "n2", found.Unsearched[0].Host)

		w.Host.Install("simps", oneRankOn())
		_, err := w.Ranks.Processes(w.Ctx, "a", resourcemgr.NoTask)
		w.Fails(err, fault.Unreachable, "cannot reach the server")
	})
}

func TestThereIsNoWayIntoAStrangersJob(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Start("a")
		scripts := map[string]shell.Word{"n1": "/tmp/attach"}
		ways, err := w.Ranks.WaysIn(w.Ctx, "a", resourcemgr.NoTask, scripts)
		require.NoError(t, err)
		assert.Equal(t, []string{"simenter", "1", "n1"}, ways["n1"].Argv)

		w.Pass(2 * time.Second)
		w.Scheduler.LoseState()
		w.Scheduler.SubmitByHand("bob", "stranger")
		_, err = w.Ranks.WaysIn(w.Ctx, "a", resourcemgr.NoTask, scripts)
		w.Fails(err, fault.Conflict, "is now another job's")
	})
}
