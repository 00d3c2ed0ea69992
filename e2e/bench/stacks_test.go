//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// sleeper has MPI's libraries, but does not wait in them: hundreds of ranks that spin would leave gdb no processor.
const sleeper = `#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
	int initialized;
	MPI_Initialized(&initialized);
	puts("ready");
	fflush(stdout);
	for (;;) pause();
}
`

type groupedStacks struct {
	Groups   []struct{ Ranks string }
	Warnings []string
}

func BenchmarkDebugStacksOfManyRanks(b *testing.B) {
	st.Need(b, "gdb", "mpicc.mpich")
	site := slurmtest.LogIn(b, slurmtest.Start(b, slurmtest.Options{Cores: 128}), M{"pollInterval": "30s"})
	program := st.Build(b, "sleeper", "mpicc.mpich", "-g", "-o", "OUT", site.Write("sleeper.c", sleeper))
	times := map[int][]float64{}
	for b.Loop() {
		for _, ranks := range []int{64, 256} {
			job := site.Submit(M{
				"manager":   "slurm",
				"program":   program,
				"launcher":  "srun",
				"resources": M{"nodes": 2, "ranksPerNode": ranks / 2},
			})
			site.Sees(job.ID, strings.Repeat("ready\n", ranks))
			var stacks groupedStacks
			times[ranks] = append(times[ranks], figure.Milliseconds(func() {
				stacks = st.Call[groupedStacks](site.Client, "debug/stacks", M{"id": job.ID})
			})/1000)
			require.Empty(b, stacks.Warnings)
			require.Equal(b, fmt.Sprint("0-", ranks-1), stacks.Groups[0].Ranks)
			site.Do("job/cancel", M{"id": job.ID})
			site.Wait(job.ID)
			site.UntilNodesAreEmpty()
		}
	}
	figure.Ratio(b, "`stacks` of 256 ranks on two nodes", figure.Median(times[256]), "s",
		"64 ranks", figure.Median(times[64]), 5)
}
