package submit_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/definitions/shell"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

func TestARepeatedIDIsSentOnce(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		resume := w.Scheduler.PauseOnce("simsub")
		first := w.Send("a")
		second := w.NewProcess().Send("a", func(s *resourcemgr.Submission) { s.Origin = "/elsewhere" })
		resume()
		job, err := first()
		require.NoError(t, err)
		assert.Equal(t, "1", job.NativeID)
		job, err = second()
		require.NoError(t, err)
		assert.Equal(t, []string{"job a was already submitted, from /project, and is not run again here"}, job.Warnings)

		ticket, err := w.Submitter.Repeat("a", w.Get("a").Launch, "/project")
		require.NoError(t, err)
		job, err = ticket.Accepted(w.Ctx)
		require.NoError(t, err)
		assert.Empty(t, job.Warnings)

		_, err = w.Register("a", func(s *resourcemgr.Submission) { s.Launch = []byte(`{}`) })
		w.Fails(err, fault.Conflict, "exists with another launch")
		assert.Equal(t, 1, w.Scheduler.Count())
	})
}

func TestASubmissionOutlivesItsRequestAndHoldsUpClose(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		time.AfterFunc(5*time.Second, w.Scheduler.PauseOnce("simsub"))
		ticket, err := w.Register("")
		require.NoError(t, err)
		ctx, cancel := context.WithCancel(w.Ctx)
		cancel()
		_, err = ticket.Accepted(ctx)
		assert.Equal(t, ticket.ID(), fault.Of(err).Job)

		w.Restart()
		assert.Equal(t, "queued", w.State(ticket.ID()))
	})
}

func TestOnlyFourSubmitCommandsRunAtOnce(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.Replace("simsub", simtest.Hangs)
		for range 6 {
			w.Send("")
		}
		w.Settle()
		assert.Len(t, w.Host.Ran("simsub"), 4)
	})
}

func TestAJobWhoseAnswerIsLostIsFoundAndNotSentAgain(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]hosttest.Program{
		"timeout": simtest.Hangs,
		"reset":   simtest.Reset,
		"killed":  hosttest.Fails(hosttest.Killed, ""),
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Test(t, func(t *testing.T, w *simtest.World) {
				w.Scheduler.AfterOnce("simsub", answer)
				w.Submit("a", simtest.Held)
				assert.Equal(t, "held", w.State("a"))
				assert.Len(t, w.Host.Ran("simsub"), 1)
			})
		})
	}
}

func TestAJobIsSentOnceMoreOnlyIfTheSchedulerSaysThatItHasNone(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		arrange func(*simtest.World)
		runs    int
	}{
		"it has none":        {func(*simtest.World) {}, 2},
		"it does not say":    {func(w *simtest.World) { w.Scheduler.Replace("simfind", simtest.Down) }, 1},
		"it cannot be asked": {func(w *simtest.World) { w.Define("remove = ['commands.find']") }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Test(t, func(t *testing.T, w *simtest.World) {
				row.arrange(w)
				w.Scheduler.Replace("simsub", simtest.Reset)
				_, err := w.TrySubmit("a")
				w.Fails(err, fault.Unreachable, "kept as interrupted")
				assert.Equal(t, "submitting interrupted", w.End("a"))
				assert.Len(t, w.Host.Ran("simsub"), row.runs)
			})
		})
	}
}

func TestTheCopyThatStartsFirstIsTheJob(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.Replace("simfind", hosttest.Prints(""))
		w.Scheduler.AfterOnce("simsub", simtest.Reset)
		second := w.Submit("a")
		require.Equal(t, "2", w.Get("a").NativeID)

		first := w.Scheduler.Job("1")
		require.True(t, first.Start())
		require.False(t, second.Start())
		w.Pass(simtest.PollInterval)
		assert.Equal(t, "running", w.State("a"))
		first.Exit(3)
		assert.Equal(t, "failed 3", w.End("a"))
		assert.Equal(t, "1", w.Get("a").NativeID)
	})
}

func TestARefusedJobIsFinalAndNeverRuns(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.AfterOnce("simsub", hosttest.Fails(1, "words that no definition knows"))
		_, err := w.TrySubmit("a")
		w.Fails(err, fault.Rejected, "words that no definition knows")
		assert.Equal(t, lifecycle.Failed, w.Get("a").State)
		assert.False(t, w.Scheduler.Job("1").Start())
	})
}

func TestAJobThatIsRefusedTheSecondTimeNeverRuns(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		w.Scheduler.InsteadOnce("simsub", simtest.Refuses)
		_, err := w.TrySubmit("a")
		w.Fails(err, fault.Rejected, "too many jobs")
		assert.Equal(t, lifecycle.Failed, w.Get("a").State)
		assert.False(t, hidden.Start())
	})
}

func TestAJobThatCannotBeRenderedTheSecondTimeNeverRuns(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		_, err := w.TrySubmit("a", func(s *resourcemgr.Submission) {
			s.Draft.Command.Argv = []shell.Word{"simsub", shell.Variable("UNSET")}
		})
		w.Fails(err, fault.Invalid, "UNSET")
		assert.Equal(t, lifecycle.Failed, w.Get("a").State)
		assert.False(t, hidden.Start())
	})
}

func TestAJobThatIsRefusedForItsOwnCopyIsFound(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		w.Scheduler.InsteadOnce("simsub", func(ctx context.Context, p *hosttest.Process) int {
			hidden.Start()
			return simtest.Refuses(ctx, p)
		})
		w.Submit("a").Exit(3)
		assert.Equal(t, "failed 3", w.End("a"))
	})
}

func TestSendingAgainMendsTheJobsOwnFolder(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		w.Host.Disk.Put(hidden.Path(jobscript.Name), simtest.Script[:4])
		w.Host.Disk.Put(hidden.Path(jobscript.Cancelled), "")
		w.Configure("directory = '/scratch'")

		job := w.Submit("a")
		assert.Equal(t, hidden.Path(jobscript.Name), job.Path(jobscript.Name))
		assert.Equal(t, simtest.Script, w.Host.Disk.Text(job.Path(jobscript.Name)))
		assert.True(t, job.Start(), "the bar of a withdrawal that was cut short is gone")
	})
}

func TestAnInterruptedJobIsNotEndedFromAnotherHost(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		hidden := w.Interrupt("a")
		w.WriteFile("managers/hpc.toml", "definition = 'site'\nhost = 'anvil'")
		_, err := w.TrySubmit("a")
		w.Fails(err, fault.NotFound, "kept as interrupted")
		_, err = w.Cancel("a")
		w.Fails(err, fault.NotFound, "job a is on forge")
		assert.Equal(t, "submitting interrupted", w.State("a"))
		assert.True(t, hidden.Start())
	})
}

func TestAnotherProcessTakesOverFromADeadSender(t *testing.T) {
	t.Parallel()
	for name, hang := range map[string]func(*simtest.Scheduler){
		"before the job is queued": func(s *simtest.Scheduler) { s.InsteadOnce("simsub", simtest.Hangs) },
		"after the job is queued":  func(s *simtest.Scheduler) { s.AfterOnce("simsub", simtest.Hangs) },
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Test(t, func(t *testing.T, w *simtest.World) {
				hang(w.Scheduler)
				w.Send("a")
				w.Settle()
				w.Crash()
				w.Finish("a", 0)
				assert.Equal(t, "completed", w.State("a"))
				assert.Equal(t, 1, w.Scheduler.Count())
			})
		})
	}
}

func TestAJobThatHangsAtCloseIsFoundByTheNextProcess(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.AfterOnce("simsub", simtest.Hangs)
		w.Send("a")
		w.Settle()
		w.Restart()
		assert.Equal(t, "queued", w.State("a"))
		assert.Equal(t, 1, w.Scheduler.Count())
	})
}

func TestASubmissionGoesOnOverTheNextLink(t *testing.T) {
	t.Parallel()
	for name, hang := range map[string]func(*simtest.Scheduler){
		"before the job is queued": func(s *simtest.Scheduler) { s.InsteadOnce("simsub", simtest.Hangs) },
		"after the job is queued":  func(s *simtest.Scheduler) { s.AfterOnce("simsub", simtest.Hangs) },
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Test(t, func(t *testing.T, w *simtest.World) {
				hang(w.Scheduler)
				await := w.Send("a")
				w.Settle()
				time.AfterFunc(10*time.Second, w.Network.Cut())
				job, err := await()
				require.NoError(t, err)
				assert.Equal(t, lifecycle.Queued, job.State)
				assert.Equal(t, 1, w.Scheduler.Count())
			})
		})
	}
}

func TestASubmissionGivesUpOnALinkThatStaysDown(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.AfterOnce("simsub", simtest.Hangs)
		await := w.Send("a")
		w.Settle()
		mend := w.Network.Cut()
		_, err := await()
		w.Fails(err, fault.Unreachable, "kept as interrupted")

		mend()
		w.Submit("a")
		assert.Equal(t, 1, w.Scheduler.Count())
	})
}

func TestAJobThatNeverReachedItsHostIsCancelledWithoutIt(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Network.Cut()
		_, err := w.TrySubmit("a")
		w.Fails(err, fault.Unreachable, "no route")
		state, err := w.Cancel("a")
		require.NoError(t, err)
		assert.Equal(t, "cancelled", state)
		assert.Len(t, w.Network.Logins(), 1)
	})
}

func TestAFullDiskOnTheHostLeavesTheJobToBeSentAgain(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		heal := w.Host.Fail(hosttest.ErrFullDisk, hosttest.Write)
		_, err := w.TrySubmit("a")
		w.Fails(err, fault.Limit, "the job's folder cannot be made")
		heal()
		w.Submit("a")
		assert.Equal(t, 1, w.Scheduler.Count())
	})
}

func TestTheSenderOfAForgottenJobLeavesItsSuccessorAlone(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		resume := w.Scheduler.PauseOnce("simsub")
		first := w.Send("a")
		w.Pass(time.Second)
		_, err := w.Pruner.Forget(w.Ctx, "a", true)
		require.NoError(t, err)
		w.Submit("a")

		resume()
		_, err = first()
		w.Fails(err, fault.NotFound, "there is no job")
		assert.Equal(t, "1", w.Get("a").NativeID)
		assert.True(t, w.Scheduler.Job("2").Start(), "the forgotten job goes on")
	})
}

func TestAPanicLeavesTheJobInterrupted(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		_, err := w.TrySubmit("a", func(s *resourcemgr.Submission) { s.Render = nil })
		w.Fails(err, fault.Internal, "Slipway failed while it sent the job")
		assert.Equal(t, "submitting interrupted", w.State("a"))
	})
}

func TestNamedOutputFilesAreKnownBeforeTheJobStarts(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job, err := w.TrySubmit("a", func(s *resourcemgr.Submission) {
			s.Draft.Redirects = true
			s.Draft.Stdout, s.Draft.Stderr = "run.log", shell.Variable("SIM_JOB")+".err"
		})
		require.NoError(t, err)
		assert.Equal(t, hosttest.Home+"/run.log", job.Stdout)
		assert.Empty(t, job.Stderr, "only the job knows that variable")
	})
}
