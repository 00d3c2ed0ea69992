package keylock

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyTheSameKeyWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks
		unlock, err := locks.Lock(t.Context(), "a")
		require.NoError(t, err)
		_, err = locks.Lock(t.Context(), "b")
		require.NoError(t, err)

		second := make(chan error, 1)
		go func() {
			_, err := locks.Lock(t.Context(), "a")
			second <- err
		}()
		synctest.Wait()
		require.Empty(t, second)
		unlock()
		require.NoError(t, <-second)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err = locks.Lock(ctx, "a")
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
