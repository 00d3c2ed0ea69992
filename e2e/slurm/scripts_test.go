package slurm

import (
	"testing"

	"slipway/e2e/internal/difftest"
	"slipway/e2e/internal/slurmtest"
)

func TestScriptsRunAsUnderSbatch(t *testing.T) {
	t.Parallel()
	// No count in a record is taken for an id as high as these.
	cluster := slurmtest.Start(t, slurmtest.Options{Settings: []string{"FirstJobId=700001"}})
	difftest.Compare(t, cluster.HomeOf(t, "nobody"), "slurm")
}
