//go:build linux

package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// allocate returns an allocation of four ranks that has run a job.
func allocate(s *slurmtest.Site) string {
	id := s.Submit(M{"manager": "slurm", "allocation": M{}, "resources": M{"nodes": 2, "ranksPerNode": 2}}).ID
	st.Completes(s.Client, M{"within": id, "program": "true", "resources": M{"ranks": 1}})
	return id
}

// From job/submit until job/wait has the final state.
func BenchmarkAllocationTrivialJob(b *testing.B) {
	s := slurmtest.NewSite(b, M{"pollInterval": "30s"})
	id := allocate(s)
	seconds := func(launch M) float64 {
		start := time.Now()
		job := s.Wait(s.Submit(st.With(launch, M{"within": id, "program": "true"})).ID)
		took := time.Since(start).Seconds()
		require.Equal(b, "completed", job.State)
		return took
	}
	var single, whole []float64
	for b.Loop() {
		single = append(single, seconds(M{"resources": M{"ranks": 1}}))
		whole = append(whole, seconds(M{"launcher": "srun"}))
	}
	figure.Value(b, "a trivial job within an allocation on Slurm", figure.Median(single), "s", 0.3)
	figure.Value(b, "the same with 4 ranks on 2 nodes", figure.Median(whole), "s", figure.NoTarget)
}

// From the start of slipway dap until every rank has stopped after MPI_Init. The first launch puts the relay in place.
func BenchmarkAllocationDebugLaunch(b *testing.B) {
	s := slurmtest.NewSite(b, M{"pollInterval": "30s"})
	within := M{"within": allocate(s)}
	seconds := func(place M) float64 {
		launch, start := debugtest.Launch(b, "mpich", "ranks.c", 4, place), time.Now()
		session := debugtest.Begin(s.Adapter(), "launch", debugtest.Source("ranks.c"), launch)
		session.RunTo("first")
		allStopped(session.Adapter)
		took := time.Since(start).Seconds()
		session.Close()
		s.Wait(st.Call[struct{ Jobs []st.Job }](s.Client, "job/list", M{"limit": 1}).Jobs[0].ID)
		return took
	}
	seconds(M{})
	seconds(within)
	var local, held []float64
	for b.Loop() {
		local = append(local, seconds(M{}))
		held = append(held, seconds(within))
	}
	figure.Ratio(b, "a second debug launch of 4 ranks within an allocation", figure.Median(held), "s",
		"the same on local", figure.Median(local), 1.5)
}
