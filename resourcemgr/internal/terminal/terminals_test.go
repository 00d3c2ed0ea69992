package terminal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/simtest"
	"slipway/resourcemgr/internal/terminal"
	"slipway/resourcemgr/lifecycle"
)

func typeInto(p *simtest.Process, id string, input terminal.Input) error {
	_, err := p.Terminals.Type(p.Ctx, id, input)
	return err
}

func TestWhatATerminalShowsIsTheJobsOutput(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a", simtest.Interactive)
		require.NoError(t, typeInto(w.Process, "a", terminal.Input{Rows: 24, Columns: 80}))
		require.NoError(t, typeInto(w.Process, "a", terminal.Input{Text: "hello\n", EOF: true}))
		assert.Equal(t, "completed", w.End("a"))
		text, _, err := w.Output.Tail(w.Ctx, "a", resourcemgr.Stdout)
		require.NoError(t, err)
		assert.Equal(t, "job 1\nhello\n", text)
		w.Fails(typeInto(w.Process, "a", terminal.Input{Text: "late"}), fault.Conflict, "takes no more input")
	})
}

func TestInputThatHasNowhereToGo(t *testing.T) {
	simtest.Test(t, func(_ *testing.T, w *simtest.World) {
		w.Submit("batch")
		w.Submit("a", simtest.Interactive)
		w.Fails(typeInto(w.Process, "a", terminal.Input{Rows: 24}), fault.Invalid, "both rows and columns")
		w.Fails(typeInto(w.Process, "batch", terminal.Input{Text: "x"}), fault.Conflict, "is not interactive")
		w.Fails(typeInto(w.NewProcess(), "a", terminal.Input{Text: "x"}), fault.Conflict, "process that submitted it")
	})
}

func TestARefusalOnTheTerminalFailsTheJob(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.Replace("simrun", hosttest.Fails(1, "not allowed: no terminals\n"))
		_, err := w.TrySubmit("a", simtest.Interactive)
		w.Fails(err, fault.Rejected, "no terminals")
		assert.Equal(t, lifecycle.Failed, w.Get("a").State)
	})
}

func TestACancelHangsUpATerminalThatHasNoJobYet(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Scheduler.Replace("simrun", simtest.Hangs)
		w.Send("a", simtest.Interactive)
		w.Settle()
		state, err := w.Cancel("a")
		require.NoError(t, err)
		assert.Equal(t, "cancelled", state)
	})
}

func TestCloseEndsOnlyInteractiveJobs(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		batch, interactive := w.Start("batch"), w.Submit("a", simtest.Interactive)
		w.Settle()
		w.Close()
		assert.Equal(t, lifecycle.Cancelled, interactive.State())
		assert.Equal(t, lifecycle.Running, batch.State())
	})
}

func TestAJobThatLosesItsTerminalWithTheLinkIsCancelled(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Submit("a", simtest.Interactive)
		w.Settle()
		mend := w.Network.Cut()
		w.Settle()
		w.Fails(typeInto(w.Process, "a", terminal.Input{Text: "x"}), fault.Conflict, "has lost its terminal")
		mend()
		assert.Equal(t, "cancelled TERM", w.End("a"))
		assert.Equal(t, lifecycle.Cancelled, job.State())
	})
}
