//go:build linux

package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/prunetest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestPruneWaitsForSlurmToLetGo(t *testing.T) {
	t.Parallel()
	_, chain := slurmtest.StartBehindGateways(t)
	l := remotetest.NewLaptop(t, chain, M{"definition": "slurm"})
	array := l.RunJob(remotetest.Shell("true", M{"array": "1-2"})).Job
	held := l.Submit(remotetest.Shell("true", M{"hold": true}))
	st.Until(t, "the array to be pruned", func() bool {
		outcome := prunetest.Prune(l.Client, M{"olderThan": "0s"})
		require.Equal(t, "it is held", outcome.Kept[held.ID])
		require.Contains(t, []string{"", "the scheduler is still clearing up after it"}, outcome.Kept[array.ID])
		return len(outcome.Removed) == 1
	})
	assert.NoDirExists(t, array.Directory)
	assert.DirExists(t, held.Directory)
}
