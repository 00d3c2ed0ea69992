package control_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// apply and signal act on the job "a".
func apply(w *simtest.World, verb string) (state string, err error) {
	job, err := w.Control.Apply(w.Ctx, verb, "a", resourcemgr.NoTask, "")
	return simtest.Summary(job), err
}

func signal(w *simtest.World, name string) error {
	_, err := w.Control.Apply(w.Ctx, definitions.Signal, "a", resourcemgr.NoTask, name)
	return err
}

func TestHoldReleaseSuspendAndResume(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		leadsTo := func(verb string, want lifecycle.State) {
			// The second time changes nothing, and is no error.
			for range 2 {
				state, err := apply(w, verb)
				require.NoError(t, err, verb)
				assert.EqualValues(t, want, state, verb)
				assert.Equal(t, want, job.State(), verb)
			}
		}
		leadsTo(definitions.Hold, lifecycle.Held)
		leadsTo(definitions.Release, lifecycle.Queued)
		_, err := apply(w, definitions.Suspend)
		w.Fails(err, fault.Conflict, "job a is queued; only a running job can be suspended")

		job.Start()
		leadsTo(definitions.Suspend, lifecycle.Suspended)
		leadsTo(definitions.Resume, lifecycle.Running)
		_, err = apply(w, definitions.Hold)
		w.Fails(err, fault.Conflict, "job a is running; only a queued job can be held")
		assert.Len(t, w.Host.Ran("simctl"), 4)
	})
}

func TestAJobThatWasHeldFromOutsideCanBeReleased(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a")
		job.SetState(lifecycle.Held)
		_, err := apply(w, definitions.Release)
		require.NoError(t, err)
		assert.Equal(t, lifecycle.Queued, job.State())
	})
}

func TestACommandThatFailsChangesNothing(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		w.Scheduler.InsteadOnce("simctl", simtest.Refuses)
		_, err := apply(w, definitions.Suspend)
		w.Fails(err, fault.Rejected, "not allowed")
		assert.Equal(t, "running", w.State("a"))

		w.Define("remove = ['commands.suspend']")
		_, err = apply(w, definitions.Suspend)
		w.Fails(err, fault.Unsupported, "cannot suspend a job")

		job.Vanish()
		w.Fails(signal(w, "USR1"), fault.Conflict, "has just ended")
	})
}

func TestATermThatTheUserSentIsNotTakenForACancel(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		require.NoError(t, signal(w, "TERM"))
		assert.Equal(t, []string{"TERM"}, job.Signals())
		w.Host.Disk.Put(job.Path("scheduler"), "ended as cancelled for TERM\n")
		job.Stop(lifecycle.Failed)
		job.Vanish()
		assert.Equal(t, "failed TERM", w.End("a"))
	})
}

// startRanks starts a job whose launcher has three ranks, of which those on the given nodes run.
func startRanks(w *simtest.World, nodes ...string) *simtest.Job {
	job := w.Start("a", simtest.Ranks("srun", 3))
	for rank, node := range nodes {
		w.Host.Disk.Put(fmt.Sprint(job.Path("ranks"), "/", rank), fmt.Sprint(node, " ", 500+rank))
	}
	return job
}

// letsInto is a simenter that runs a script that signals ranks, but only on the given nodes.
func letsInto(nodes ...string) hosttest.Program {
	return func(ctx context.Context, p *hosttest.Process) int {
		if !slices.Contains(nodes, p.Argv[2]) {
			return hosttest.Fails(1, "access denied")(ctx, p)
		}
		return hosttest.Prints(jobscript.SignalSent+"\n")(ctx, p)
	}
}

func TestALaunchersRanksAreSignalledOnTheirNodes(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := startRanks(w, "n1", "n1", "n2")
		w.Host.Install("simenter", letsInto("n1", "n2"))
		require.NoError(t, signal(w, "USR1"))
		assert.ElementsMatch(t, [][]string{{"simenter", "1", "n1"}, {"simenter", "1", "n2"}}, w.Host.Ran("simenter"))
		assert.Empty(t, job.Signals())

		require.NoError(t, signal(w, "STOP"))
		require.NoError(t, signal(w, "CONT"))
		assert.Equal(t, []string{"STOP", "CONT"}, job.Signals(), "the scheduler hears of these two as well")

		w.Host.Install("simenter", letsInto("n1"))
		w.Fails(signal(w, "USR1"), fault.Unreachable, "except for those on n2 (exit code 1: access denied)")

		w.Host.Install("simenter", letsInto())
		require.NoError(t, signal(w, "USR2"))
		assert.Equal(t, []string{"STOP", "CONT", "USR2"}, job.Signals(), "with no way in, the scheduler sends it")
	})
}

func TestNoSignalIsSentWhileRanksAreStarting(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := startRanks(w, "n1")
		w.Fails(signal(w, "USR1"), fault.Conflict, "runs 1 of its 3 ranks")
		assert.Empty(t, job.Signals())
	})
}
