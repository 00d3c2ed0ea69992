package monitor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

func TestAJobsOwnNotesNeedNoStatusQuery(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Finish("a", 0)
		assert.Equal(t, []string{"submitting", "queued", "running", "completed"}, w.Told("a"))
		w.Pass(3 * simtest.PollInterval)
		assert.Empty(t, w.Host.Ran("simstat"))
	})
}

func TestOneQueryServesAllJobsInEachInterval(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		for range 3 {
			w.Submit("")
		}
		w.Pass(2*simtest.PollInterval + 2*time.Second)
		queries := w.Host.Ran("simstat")
		require.Len(t, queries, 3)
		for _, argv := range queries {
			assert.ElementsMatch(t, []string{"1", "2", "3"}, argv[1:])
		}
	})
}

func TestPollsFindWhatTheInboxCannotTell(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Host.Fail(hosttest.ErrFullDisk, hosttest.Watch)
		w.Submit("a").Run(3)
		assert.Equal(t, "failed 3", w.End("a"))
		assert.Contains(t, w.Told("a"), "running", "clients see the start of a quick job too")
	})
}

func TestOnlyAClearAnswerMakesAJobLost(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		for name, answer := range map[string]hosttest.Program{
			"down":           simtest.Down,
			"silent failure": hosttest.Fails(1, ""),
			"unknown words":  hosttest.Fails(0, "a new kind of error"),
			"maintenance":    hosttest.Prints("maintenance\n"),
			"killed":         hosttest.Fails(hosttest.Killed, ""),
			"timeout":        simtest.Hangs,
		} {
			w.Scheduler.Replace("simstat", answer)
			w.Pass(3 * simtest.Grace)
			assert.Equal(t, "queued stale", w.State("a"), name)
			assert.Equal(t, managers.InError, w.Manager().State, name)
		}
		w.Scheduler.Replace("simstat", nil)()
		w.Pass(time.Minute + simtest.PollInterval)
		assert.Equal(t, "queued", w.State("a"))
		assert.Equal(t, managers.Running, w.Manager().State)

		job.Vanish()
		w.Pass(simtest.Grace - time.Second)
		assert.Equal(t, "queued stale", w.State("a"))
		assert.Equal(t, "lost", w.End("a"))

		job.Run(3)
		w.Settle()
		assert.Equal(t, "failed 3", w.State("a"), "a lost job can still report its end")
	})
}

func TestAJobIsNotLostWhileTheHistoryCannotBeAsked(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		job.SetState(lifecycle.Cancelled)
		job.Archive()
		restore := w.Scheduler.Replace("simacct", simtest.Down)
		w.Pass(3 * simtest.Grace)
		assert.Equal(t, "queued stale", w.State("a"))
		restore()
		assert.Equal(t, "cancelled", w.End("a"))
	})
}

func TestAStrangerWithAJobsIDSaysNothingOfIt(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Pass(2 * time.Second)
		w.Scheduler.LoseState()
		w.Scheduler.Job(w.Scheduler.SubmitByHand("bob", "stranger")).Run(0)
		assert.Equal(t, "lost", w.End("a"))
	})
}

func TestWithoutTagsAnIDThatIsGivenOutAgainIsTheNewJobs(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Define("parsers.jobs.columns = ['nativeId', 'task', 'state', 'rest']")
		w.Submit("earlier")
		w.Scheduler.LoseState()
		later := w.Submit("later")
		state, err := w.Cancel("earlier")
		require.NoError(t, err)
		assert.Equal(t, "cancelled", state)
		assert.Equal(t, lifecycle.Queued, later.State())
		assert.Equal(t, "queued", w.State("later"))
	})
}

func TestARequeueIsNotTheJobsEnd(t *testing.T) {
	t.Parallel()
	requeuesItself := func(s *resourcemgr.Submission) { s.Draft.Files[jobscript.Name] = "simrequeue; exit 0" }
	for name, row := range map[string]struct {
		options []simtest.Option
		end     func(*simtest.Job)
	}{
		"after a signal":        {end: func(job *simtest.Job) { job.Stop(lifecycle.Queued) }},
		"for its exit code":     {end: func(job *simtest.Job) { job.Exit(99) }},
		"by the job's own wish": {[]simtest.Option{requeuesItself}, func(job *simtest.Job) { job.Exit(0) }},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Test(t, func(t *testing.T, w *simtest.World) {
				job := w.Start("a", row.options...)
				row.end(job)
				job.SetState(lifecycle.Queued)
				w.Pass(time.Second)
				assert.Equal(t, "queued", w.State("a"))
				job.Run(3)
				assert.Equal(t, "failed 3", w.End("a"))
			})
		})
	}
}

func TestTheSitesRequeueCodesAreAskedForSeldom(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.InsteadOnce("simconfig", simtest.Down)
		w.Finish("a", 1)
		assert.NotEmpty(t, w.Host.Ran("simstat"), "while the codes are not known, the scheduler has the last word")
		w.Pass(simtest.PollInterval)
		w.Finish("b", 1)
		w.Finish("c", 2)
		assert.Len(t, w.Host.Ran("simconfig"), 2)
	})
}

func TestAnEndBySignalAwaitsTheSchedulersAccount(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		job.Stop(lifecycle.Running)
		w.Pass(5 * time.Second)
		assert.Equal(t, "running", w.State("a"))
		assert.Less(t, len(w.Host.Ran("simstat")), 10, "the pauses between queries grow")
		job.SetState(lifecycle.Cancelled)
		w.Pass(5 * time.Second)
		assert.Equal(t, "cancelled TERM", w.State("a"))
	})
}

func TestTheSchedulersLogExplainsAJobThatItHasForgotten(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		w.Host.Disk.Put(job.Path("scheduler"), "ended as failed for timeout\n")
		job.Vanish()
		assert.Equal(t, "failed timeout", w.End("a"))
		assert.Equal(t, 124, *w.Get("a").ExitStatus)
	})
}

func TestAJobIsNotFinalWhileItsRemoteRanksRun(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a", simtest.Ranks("mpiexec", 2))
		watcher := job.Path("ranks") + "/" + jobscript.RemoteWatcher + "n2"
		w.Host.Disk.Put(watcher, "")
		job.SetState(lifecycle.Cancelled)
		w.Pass(3 * time.Second)
		assert.Equal(t, "running stale", w.State("a"))
		require.NoError(t, w.Host.Disk.Remove(w.Ctx, watcher))
		w.Pass(3 * time.Second)
		assert.Equal(t, "cancelled", w.State("a"))
	})
}

func TestRemoteWatchersMayShareAFile(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a", simtest.Ranks("mpiexec", 2))
		watchers := job.Path("ranks") + "/" + jobscript.Watchers
		w.Host.Disk.Put(watchers, "@0 local \n\x00@2 remote\n")
		job.SetState(lifecycle.Cancelled)
		w.Pass(3 * time.Second)
		assert.Equal(t, "running stale", w.State("a"))
		w.Host.Disk.Put(watchers, "@0 local \n\x00@2 ended \n")
		w.Pass(3 * time.Second)
		assert.Equal(t, "cancelled", w.State("a"))
	})
}

func TestOneJobsUnreadableFilesHarmNoOther(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		bad, good := w.Submit("bad"), w.Submit("good")
		w.Host.Disk.Put(bad.Path("paths")+"/", "")
		good.SetState(lifecycle.Held)
		w.Pass(2 * time.Second)
		assert.Equal(t, "queued stale", w.State("bad"))
		assert.Equal(t, "held", w.State("good"))
		assert.Equal(t, managers.Running, w.Manager().State)
	})
}

func TestAJobOnAnotherClusterIsFoundAndCancelledThere(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Define("remove = ['commands.history']")
		job := w.Submit("a")
		job.MoveTo("north")
		state, err := w.Cancel("a")
		require.NoError(t, err)
		assert.Equal(t, "cancelled", state)
		assert.Equal(t, lifecycle.Cancelled, job.State())
	})
}

func TestTheTasksOfAnArrayEndOneByOne(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", simtest.Array(1, 2, 3))
		w.Scheduler.Job("1_1").Run(0)
		w.Scheduler.Job("1_2").Run(4)
		w.Settle()
		counts := map[lifecycle.State]int{lifecycle.Completed: 1, lifecycle.Failed: 1, lifecycle.Queued: 1}
		assert.Equal(t, counts, w.Get("a").Tasks)
		assert.Equal(t, "running", w.State("a"))
		w.Scheduler.Job("1_3").Run(0)
		assert.Equal(t, "failed 4", w.End("a"))
	})
}

func arrayOf(count int) simtest.Option {
	tasks := make([]int, count)
	for i := range tasks {
		tasks[i] = i
	}
	return simtest.Array(tasks...)
}

func TestALargeArrayIsBroughtUpToDateInParts(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", arrayOf(2100))
		w.Close()
		for _, task := range []string{"1_0", "1_999", "1_1000", "1_2099"} {
			w.Scheduler.Job(task).Run(0)
		}
		require.NoError(t, w.Host.Disk.Remove(w.Ctx, simtest.Directory+"/"+jobscript.Inbox))
		w.Restart()
		w.Resume()
		w.Settle()
		assert.Equal(t, map[lifecycle.State]int{lifecycle.Completed: 4, lifecycle.Queued: 2096}, w.Get("a").Tasks)
	})
}

func TestOnlyTheStartedTasksOfALargeArrayHaveTheirFilesRead(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", arrayOf(2100))
		w.Scheduler.Job("1_5").Start()
		w.Pass(simtest.PollInterval)
		w.Restart()
		before := w.Host.FilesRead()
		w.Resume()
		w.Pass(simtest.PollInterval)
		assert.Equal(t, map[lifecycle.State]int{lifecycle.Running: 1, lifecycle.Queued: 2099}, w.Get("a").Tasks)
		assert.Less(t, w.Host.FilesRead()-before, 20)
	})
}

func TestANewProcessLearnsWhatHappenedMeanwhile(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		w.Close()
		job.Exit(3)
		job.Vanish()
		require.NoError(t, w.Host.Disk.Remove(w.Ctx, simtest.Directory+"/"+jobscript.Inbox))
		w.Restart()
		w.Resume()
		w.Settle()
		assert.Equal(t, []string{"failed 3"}, w.Told("a"))
	})
}

func TestAJobThatWasShownAsStaleIsToldOfOnceItIsConfirmed(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Pass(2 * time.Second)
		w.Restart()
		resume := w.Scheduler.PauseOnce("simstat")
		assert.Equal(t, "queued stale", w.State("a"), "a request does not wait long for a slow scheduler")
		resume()
		w.Settle()
		assert.Equal(t, []string{"queued"}, w.Told("a"))
	})
}

func TestAnExitDuringTheHistoryQueryKeepsTheGracePeriodRunning(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a").Vanish()
		w.Pass(2 * time.Second)
		w.Scheduler.InsteadOnce("simacct", simtest.Hangs)
		w.Pass(simtest.Grace / 2)
		w.Close()
		w.Pass(simtest.Grace)
		w.Restart()
		assert.Equal(t, "lost", w.State("a"))
	})
}
