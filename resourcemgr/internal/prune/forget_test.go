package prune_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

func forget(t *testing.T, w *simtest.World, id string, force bool) (warnings string) {
	t.Helper()
	job, err := w.Pruner.Forget(w.Ctx, id, force)
	require.NoError(t, err)
	_, err = w.Jobs.Get(w.Ctx, id, resourcemgr.NoTask)
	w.Fails(err, fault.NotFound, "there is no job")
	return strings.Join(job.Warnings, "\n")
}

func hasFolder(w *simtest.World, job *simtest.Job) bool {
	return w.Host.Disk.Exists(job.Path(jobscript.Name))
}

// runsIn makes a job run in the folder of another.
func runsIn(other *simtest.Job) simtest.Option {
	return func(s *resourcemgr.Submission) { s.Draft.Cwd = shell.Word(other.Path("")) }
}

func TestForgetDeletesOnlyWhatIsTheJobsOwn(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		plain, used := w.Finish("plain", 0), w.Finish("used", 0)
		assert.Empty(t, forget(t, w, "plain", false))
		assert.False(t, hasFolder(w, plain))
		assert.Contains(t, w.Told("plain"), "forgotten")

		w.Host.Disk.Put(used.Path("thesis.tex"), "years of work")
		assert.Contains(t, forget(t, w, "used", true), `its folder holds "thesis.tex"`)
		assert.True(t, hasFolder(w, used))
	})
}

func TestALiveOrAwaitedJobIsForgottenOnlyWithForce(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		parent := w.Start("parent")
		child := w.Submit("child", simtest.After("parent", ""))
		parent.Exit(0)
		w.End("parent")
		_, err := w.Pruner.Forget(w.Ctx, "parent", false)
		w.Fails(err, fault.Conflict, "job child has yet to start")
		_, err = w.Pruner.Forget(w.Ctx, "child", false)
		w.Fails(err, fault.Conflict, "job child is queued")

		assert.Contains(t, forget(t, w, "child", true), "the job goes on")
		assert.True(t, child.Start())
	})
}

func TestAFolderStaysUntilTheSchedulerIsDoneWithIt(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		job := w.Finish("a", 0)
		job.SetState(lifecycle.Running)
		_, err := w.Pruner.Forget(w.Ctx, "a", false)
		w.Fails(err, fault.Conflict, "still clearing up")

		time.AfterFunc(5*time.Second, func() {
			assert.True(t, hasFolder(w, job))
			job.Vanish()
		})
		forget(t, w, "a", false)
		assert.False(t, hasFolder(w, job))
	})
}

func TestAFolderThatAnotherJobRanInOutlivesBothRecords(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"owner", "guest"}, {"guest", "owner"}} {
		t.Run(order[0]+" first", func(t *testing.T) {
			test(t, func(t *testing.T, w *simtest.World) {
				owner := w.Finish("owner", 0)
				w.Finish("guest", 0, runsIn(owner))
				for _, id := range order {
					forget(t, w, id, false)
				}
				assert.True(t, w.Host.Disk.Exists(owner.Path(jobscript.Shared)))
				assert.True(t, hasFolder(w, owner))
			})
		})
	}
}

func TestWithoutItsHostAJobIsForgottenOnlyWithForce(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("a", 0)
		w.Network.Cut()
		_, err := w.Pruner.Forget(w.Ctx, "a", false)
		w.Fails(err, fault.Unreachable, "no route")
		assert.Contains(t, forget(t, w, "a", true), "on forge is kept: no route")
	})
}

func TestADamagedRecordIsSetAside(t *testing.T) {
	test(t, func(t *testing.T, w *simtest.World) {
		w.WriteFile("state/records/a.json", "{")
		forget(t, w, "a", false)
		aside, err := filepath.Glob(w.Path("state/records/a.json.damaged-*"))
		require.NoError(t, err)
		assert.Len(t, aside, 1)
	})
}
