package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"slipway/definitions"
)

func TestAJobIsNotFinalWhileItsRemoteRanksRun(t *testing.T) {
	start := time.Now()
	for name, report := range map[string]*definitions.Record{"ended": {State: "cancelled"}, "forgotten": nil} {
		after := func(unit Unit, pause time.Duration, remoteRanks bool) Unit {
			now := start.Add(pause)
			return Advance(unit, Evidence{Now: now, Asked: now, Report: report, RemoteRanks: remoteRanks})
		}
		waiting := after(Unit{Status: Status{State: Running}, Attempts: 1, Cancelling: true}, 0, true)
		assert.Equal(t, Running, waiting.State, name)
		assert.Equal(t, waiting, after(waiting, remoteRanksWait-time.Second, true), name)
		assert.Equal(t, Cancelled, after(waiting, time.Second, false).State, "%s: the ranks have ended", name)
		assert.Equal(t, Cancelled, after(waiting, remoteRanksWait, true).State, "%s: their node has failed", name)
	}
}
