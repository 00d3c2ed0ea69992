//go:build linux

package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/remotetest"
	"slipway/e2e/internal/slurmtest"
)

// The login is kept, and no other process uses it. Each command finds it at rest, with a job in Slurm's queue.
func BenchmarkSSHSecondCommand(b *testing.B) {
	_, chain := slurmtest.StartBehindGateways(b)
	l := remotetest.NewLaptop(b, chain, M{"definition": "slurm", "setup": "export SITE=1", "keepLogin": "1h"})
	l.Submit(remotetest.Shell("true", M{"hold": true}))
	l.Close()
	logins := chain.Logins()
	times := map[time.Duration][]float64{}
	for b.Loop() {
		for _, roundTrip := range []time.Duration{0, slowLink} {
			chain.Delay(roundTrip)
			time.Sleep(5 * slowLink)
			times[roundTrip] = append(times[roundTrip], figure.Milliseconds(func() {
				listed := l.Run("jobs").Stdout
				require.Contains(b, listed, "held")
				require.NotContains(b, listed, "stale")
			}))
		}
	}
	require.Equal(b, logins, chain.Logins())
	figure.Value(b, "a second command, `slipway jobs`, on a shared login over that link",
		roundTrips(times), "round trips", 3)
}
