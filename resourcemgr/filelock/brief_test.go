package filelock

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoBriefLockIsHeldBetweenThem(t *testing.T) {
	f := In(t.TempDir())
	var holders, turns atomic.Int64
	var over atomic.Bool
	var workers sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		workers.Go(func() {
			for !over.Load() {
				_, unlock, err := f.LockBriefly(name)
				if !assert.NoError(t, err) {
					return
				}
				holders.Add(1)
				time.Sleep(time.Millisecond)
				holders.Add(-1)
				turns.Add(1)
				unlock()
			}
		})
	}
	for turns.Load() < 100 && !t.Failed() {
		BetweenBriefLocks(time.Hour, func() { assert.Zero(t, holders.Load()) })
	}
	over.Store(true)
	workers.Wait()
}

func TestALockThatStaysHeldIsNotAwaitedForEver(t *testing.T) {
	f := In(t.TempDir())
	_, unlock, err := f.LockBriefly("a")
	require.NoError(t, err)
	called := false
	BetweenBriefLocks(time.Millisecond, func() { called = true })
	assert.True(t, called)

	// Nor does it keep the process from other locks afterwards.
	_, unlockOther, err := f.LockBriefly("b")
	require.NoError(t, err)
	unlockOther()
	unlock()
}
