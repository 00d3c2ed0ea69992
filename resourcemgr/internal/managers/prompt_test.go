package managers_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/simtest"
)

// wantUntil has a request wait for the manager until cancel is called.
func wantUntil(t *testing.T, w *simtest.World, why managers.Occasion) (cancel func()) {
	ctx, end := context.WithCancel(w.Ctx)
	result := make(chan error, 1)
	go func() {
		_, err := w.Managers.Connect(ctx, simtest.Manager, why)
		result <- err
	}()
	w.Settle()
	return func() {
		end()
		require.ErrorIs(t, <-result, context.Canceled)
		w.Settle()
	}
}

func assertPrompts(t *testing.T, w *simtest.World, wantAsked, wantOpen int) {
	t.Helper()
	asked, open := w.User.Prompts()
	assert.Equal(t, wantAsked, asked, "prompts in all")
	assert.Equal(t, wantOpen, open, "open prompts")
}

func TestThePromptGoesWithTheLastRequestThatWaits(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Network.RequirePassword(simtest.Password)
		w.User.Away.Store(true)
		cancelStart, cancelOther := wantUntil(t, w, managers.ByName), wantUntil(t, w, managers.OnRequest)
		cancelStart()
		assertPrompts(t, w, 1, 1)
		cancelOther()
		w.Pass(time.Minute)
		assertPrompts(t, w, 1, 0)
		assert.Equal(t, []string{"starting", "stopped"}, w.ToldOfManagers())

		w.User.Away.Store(false)
		mustConnect(t, w)
	})
}

func TestAStartThatNobodyWaitsForGoesOnUnlessItPrompts(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Network.RequirePassword(simtest.Password)
		resume := w.Network.Pause()
		wantUntil(t, w, managers.ByName)()
		resume()
		w.Settle()
		assertPrompts(t, w, 0, 0)
		assert.Equal(t, managers.Stopped, w.Manager().State)

		w.Network.RequirePassword("")
		resume = w.Network.Pause()
		wantUntil(t, w, managers.OnRequest)()
		resume()
		w.Settle()
		assert.Equal(t, managers.Running, w.Manager().State)
	})
}

func TestOnlyACancelledStartWithdrawsThePromptThatLiveJobsHaveCaused(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		w.Submit("a")
		w.Network.RequirePassword(simtest.Password)
		w.User.Away.Store(true)
		w.Network.Drop()
		w.Pass(time.Second)
		wantUntil(t, w, managers.OnRequest)()
		assertPrompts(t, w, 1, 1)

		wantUntil(t, w, managers.ByName)()
		w.Pass(5 * time.Minute)
		assert.Equal(t, "queued stale", w.State("a"))
		assert.Equal(t, fault.Auth, w.Manager().ErrorKind)
		assertPrompts(t, w, 1, 0)

		w.User.Away.Store(false)
		mustConnect(t, w)
	})
}
