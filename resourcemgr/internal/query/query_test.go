package query_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/query"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/lifecycle"
)

func list(t *testing.T, w *simtest.World, filter query.Filter) (ids []string, next string) {
	t.Helper()
	listing, err := w.Jobs.List(w.Ctx, filter)
	require.NoError(t, err)
	for _, job := range listing.Jobs {
		ids = append(ids, job.ID)
	}
	return ids, listing.Next
}

func TestJobsAreListedNewestFirstByFilterAndPage(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("old", 0)
		w.Pass(time.Second)
		w.Start("profiled", func(s *resourcemgr.Submission) { s.Draft.Profiler = "perf" })
		w.Pass(time.Second)
		w.Submit("new")
		for want, filter := range map[string]query.Filter{
			"new profiled old": {Manager: "HPC"},
			"":                 {Manager: "local"},
			"new profiled":     {Live: true},
			"old":              {State: lifecycle.Completed},
			"profiled":         {Profiled: true},
			"new":              {Name: "ew"},
		} {
			ids, _ := list(t, w, filter)
			assert.Equal(t, want, strings.Join(ids, " "))
		}

		ids, next := list(t, w, query.Filter{Page: query.Page{Limit: 2}})
		assert.Equal(t, []string{"new", "profiled"}, ids)
		w.Submit("between")
		ids, next = list(t, w, query.Filter{Page: query.Page{Cursor: next}})
		assert.Equal(t, []string{"old"}, ids)
		assert.Empty(t, next)

		for key, page := range map[string]query.Page{"limit": {Limit: -1}, "cursor": {Cursor: "x"}} {
			_, err := w.Jobs.List(w.Ctx, query.Filter{Page: page})
			w.Fails(err, fault.Invalid, key)
			_, err = w.Jobs.Tasks(w.Ctx, "new", "", page)
			w.Fails(err, fault.Invalid, key)
		}
	})
}

func TestAnOfflineListLogsInNowhere(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Restart()
		listing, err := w.Jobs.List(w.Ctx, query.Filter{Offline: true})
		require.NoError(t, err)
		assert.Equal(t, "queued stale", simtest.Summary(listing.Jobs[0]))
		assert.Zero(t, w.Network.OpenLinks())

		listing, err = w.Jobs.List(w.Ctx, query.Filter{})
		require.NoError(t, err)
		assert.Equal(t, "queued", simtest.Summary(listing.Jobs[0]))
	})
}

func TestTasksAreListedByStateAndPage(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", simtest.Array(0, 5, 10))
		w.Scheduler.Job("1_5").Start()
		w.Settle()
		first, err := w.Jobs.Tasks(w.Ctx, "a", lifecycle.Queued, query.Page{Limit: 1})
		require.NoError(t, err)
		rest, err := w.Jobs.Tasks(w.Ctx, "a", lifecycle.Queued, query.Page{Cursor: first.Next})
		require.NoError(t, err)
		tasks := slices.Concat(first.Tasks, rest.Tasks)
		require.Len(t, tasks, 2)
		assert.Equal(t, []int{0, 10}, []int{tasks[0].Task, tasks[1].Task})

		details, err := w.Jobs.Details(w.Ctx, "a", 5)
		require.NoError(t, err)
		assert.Equal(t, lifecycle.Running, details.State)
		assert.Equal(t, "/project", details.Origin)
		_, err = w.Jobs.Get(w.Ctx, "a", 6)
		w.Fails(err, fault.NotFound, "has no task 6")
	})
}

func TestOnlyAWaitStartsAManagerThatTheUserHasStopped(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		_, err := w.Managers.Stop(simtest.Manager)
		require.NoError(t, err)
		job.Exit(0)
		assert.Equal(t, "running stale", w.State("a"))
		assert.Equal(t, "completed", w.End("a"))
	})
}

func TestAWaitThatRunsOutHasTheJobAsItIs(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		ctx, cancel := context.WithTimeout(w.Ctx, time.Minute)
		defer cancel()
		job, err := w.Jobs.Wait(ctx, "a", resourcemgr.NoTask, lifecycle.Running)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, lifecycle.Queued, job.State)
	})
}

func TestAWaitTriesAgainAManagerThatCouldNotStart(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		w.Restart()
		job.Exit(0)
		time.AfterFunc(time.Minute, w.Scheduler.Replace("simsub", nil))
		assert.Equal(t, "completed", w.End("a"))
		assert.Equal(t, []string{"running stale", "completed"}, w.Told("a"))
	})
}

func TestALookAtALostJobReadsItsFilesAgain(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		job.Vanish()
		require.Equal(t, "lost", w.End("a"))
		w.Host.Disk.Append(job.Path("journal"), "@end 0\n")
		assert.Equal(t, "completed", w.State("a"))
	})
}

func TestConfirmAndNoticeStartDoNotWaitForAPoll(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Host.Hang(hosttest.Watch)
		job := w.Submit("a")
		job.SetState(lifecycle.Held)
		require.NoError(t, w.Jobs.Confirm(w.Ctx, "a"))
		assert.Equal(t, "held", w.State("a"))

		job.Start()
		require.NoError(t, w.Jobs.NoticeStart(w.Ctx, "a"))
		assert.Equal(t, "running", w.State("a"))

		w.Scheduler.Replace("simstat", simtest.Down)
		require.NoError(t, w.Jobs.Confirm(w.Ctx, "a"))
		assert.Equal(t, "running stale", w.State("a"))
	})
}
