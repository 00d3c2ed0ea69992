package managers_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/simtest"
)

// connectLater wants the manager in the background, and returns once that request waits or has ended.
func connectLater(ctx context.Context, w *simtest.World) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := w.Managers.Connect(ctx, simtest.Manager, managers.OnRequest)
		result <- err
	}()
	w.Settle()
	return result
}

func connect(w *simtest.World, why managers.Occasion) (*managers.Connection, error) {
	return w.Managers.Connect(w.Ctx, simtest.Manager, why)
}

func mustConnect(t *testing.T, w *simtest.World) *managers.Connection {
	t.Helper()
	connection, err := connect(w, managers.OnRequest)
	require.NoError(t, err)
	return connection
}

func TestRequestsShareOneStartWhichOutlivesTheFirst(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		resume := w.Network.Pause()
		ctx, cancel := context.WithCancel(w.Ctx)
		first, second, third := connectLater(ctx, w), connectLater(w.Ctx, w), connectLater(w.Ctx, w)
		assert.Equal(t, managers.Starting, w.Manager().State)

		cancel()
		require.ErrorIs(t, <-first, context.Canceled)
		resume()
		require.NoError(t, <-second)
		require.NoError(t, <-third)
		assert.Len(t, w.Network.Logins(), 1)
		assert.Equal(t, []string{"starting", "running"}, w.ToldOfManagers())
	})
}

func TestAStopEndsAStart(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		resume := w.Network.Pause()
		waiting := connectLater(w.Ctx, w)
		_, err := w.Managers.Stop(simtest.Manager)
		require.NoError(t, err)
		w.Fails(<-waiting, fault.Unreachable, "was stopped or changed while it started")

		resume()
		w.Pass(time.Minute)
		assert.Equal(t, []string{"starting", "stopped"}, w.ToldOfManagers())
		assert.Zero(t, w.Network.OpenLinks())
		assert.True(t, w.Managers.Paused(simtest.Manager))

		mustConnect(t, w)
		assert.False(t, w.Managers.Paused(simtest.Manager))
	})
}

func TestCloseEndsAStartAndAllLinks(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Host.Hang(hosttest.Lacks)
		waiting := connectLater(w.Ctx, w)
		require.Equal(t, 1, w.Network.OpenLinks())
		w.Close()
		require.ErrorIs(t, <-waiting, managers.ErrClosed)
		assert.Zero(t, w.Network.OpenLinks())
		assert.Equal(t, []string{"starting"}, w.ToldOfManagers())

		_, err := w.Managers.Connect(w.Ctx, managers.Local, managers.ByName)
		require.ErrorIs(t, err, managers.ErrClosed)
	})
}

func TestARefusedLoginIsRepeatedOnlyForTheUser(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Network.RequirePassword("changed")
		w.Network.Drop()
		w.Pass(5 * time.Minute)
		assert.Equal(t, "queued stale", w.State("a"))
		assert.Equal(t, fault.Auth, w.Manager().ErrorKind)
		require.Len(t, w.Network.Logins(), 2, "neither monitoring nor a look at the job tries again")

		for range 3 {
			_, err := connect(w, managers.OnRequest)
			w.Fails(err, fault.Auth, "refused the password")
		}
		require.Len(t, w.Network.Logins(), 3, "a burst of requests shares one refusal")

		w.Network.RequirePassword(simtest.Password)
		manager, err := w.StartManager(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		assert.Equal(t, managers.Running, manager.State)
		assert.Equal(t, "queued", w.State("a"))
	})
}

func TestALostLinkIsTriedAgainAfterGrowingPauses(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		w.Pass(time.Second)
		mend, cut := w.Network.Cut(), time.Now()
		w.Pass(10 * time.Second)
		var seconds []float64
		for _, login := range w.Network.Logins()[1:] {
			seconds = append(seconds, login.Sub(cut).Seconds())
		}
		assert.Equal(t, []float64{0.25, 0.75, 1.75, 3.75, 7.75}, seconds)
		assert.Equal(t, "running stale", w.State("a"))
		assert.NotContains(t, w.ToldOfManagers()[1:], "starting", "the error does not flicker")

		job.Exit(3)
		mend()
		w.Pass(6 * time.Second)
		assert.Equal(t, managers.Running, w.Manager().State)
		assert.Equal(t, []string{"submitting", "queued", "running", "running stale", "failed 3"}, w.Told("a"))
	})
}

func TestWithoutJobsTheUserIsNotAskedToLogInAgain(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		mustConnect(t, w)
		w.Network.RequirePassword(simtest.Password)
		w.Network.Drop()
		w.Pass(time.Second)
		require.Equal(t, managers.Running, w.Manager().State, "a login that needed nobody is repeated")

		w.Network.Drop()
		w.Pass(time.Minute)
		assert.Equal(t, managers.InError, w.Manager().State)
		assert.Len(t, w.Network.Logins(), 2)
	})
}

func TestAStopEndsTheAttemptsToLogInAgain(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Network.Cut()
		w.Pass(time.Second)
		_, err := w.Managers.Stop(simtest.Manager)
		require.NoError(t, err)
		logins := w.Network.Logins()
		w.Pass(time.Minute)
		assert.Equal(t, "queued stale", w.State("a"))
		assert.Equal(t, logins, w.Network.Logins())
	})
}

func TestALoginWaitsForABrokenFileToBeMended(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		running := mustConnect(t, w)
		w.Configure("setup = ")
		assert.Same(t, running, mustConnect(t, w), "a slip in an editor does not cut a manager off")
		assert.Equal(t, managers.InError, w.Manager().State)

		w.Network.Drop()
		w.Pass(5 * time.Second)
		require.Len(t, w.Network.Logins(), 1)
		w.Configure("")
		w.Pass(time.Second)
		assert.Equal(t, managers.Running, w.Manager().State)
		assert.Equal(t, 1, w.Network.OpenLinks())
	})
}

func TestNewSettingsCostALoginOnlyForANewHost(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		first := mustConnect(t, w)
		w.Define("grace = '5s'")
		assert.Same(t, first, mustConnect(t, w))
		assert.Equal(t, 5*time.Second, first.Grace())

		w.Configure("directory = '~/scratch'")
		assert.Equal(t, hosttest.Home+"/scratch", mustConnect(t, w).Directory)
		require.Error(t, first.Context().Err())
		assert.Len(t, w.Network.Logins(), 1)

		w.WriteFile("managers/hpc.toml", "definition = 'site'\nhost = 'anvil'")
		mustConnect(t, w)
		assert.Len(t, w.Network.Logins(), 2)
		assert.Equal(t, 1, w.Network.OpenLinks())
	})
}

func TestAStartSaysWhatTheHostLacks(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		restore := w.Scheduler.Replace("simsub", nil)
		_, err := w.StartManager(w.Ctx, simtest.Manager)
		require.ErrorContains(t, err, "simsub")
		restore()

		w.Configure("directory = '${SCRATCH}/slipway'")
		_, err = w.StartManager(w.Ctx, simtest.Manager)
		w.Fails(err, fault.Invalid, "SCRATCH")

		w.Host.Setenv("SCRATCH", "/scratch")
		w.Scheduler.InsteadOnce("simqueues", simtest.Down)
		manager, err := w.StartManager(w.Ctx, simtest.Manager)
		w.Fails(err, fault.Unreachable, "cannot reach the server")
		assert.Equal(t, managers.InError, manager.State)

		manager, err = w.StartManager(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		assert.Equal(t, managers.Running, manager.State)
		assert.Len(t, w.Network.Logins(), 1)
	})
}

func TestAManagerComesToRestAfterEventsFromAllSides(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		job := w.Start("a")
		var events sync.WaitGroup
		for _, event := range []func(){
			func() { _, _ = connect(w, managers.InPassing) },
			func() { _, _ = w.StartManager(w.Ctx, simtest.Manager) },
			func() { _, _ = w.Managers.Stop(simtest.Manager) },
			func() { _ = w.Jobs.Confirm(w.Ctx, "a") },
			w.Network.Drop,
		} {
			events.Go(func() {
				for range 20 {
					event()
					// All five wake at the same simulated moment.
					time.Sleep(250 * time.Millisecond)
				}
			})
		}
		events.Wait()
		w.Settle()

		_, err := w.StartManager(w.Ctx, simtest.Manager)
		require.NoError(t, err)
		w.Settle()
		assert.Equal(t, "running", w.State("a"))
		assert.Equal(t, 1, w.Network.OpenLinks())
		job.Exit(0)
		w.Settle()
		assert.Equal(t, "completed", w.State("a"), "the last connection has a monitor")
	})
}
