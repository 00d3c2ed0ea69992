//go:build linux

package profile

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

type scaling struct {
	Measure string
	Runs    []struct {
		ID                        string
		Ranks                     int
		Time, Speedup, Efficiency float64
	}
	Warnings []string
}

// sized fails on three ranks, and if another of its runs is under way. With an argument, it never ends.
const sized = `#include <mpi.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void work(void) { usleep(50000); }

int main(int argc, char **argv)
{
	int rank, ranks;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (rank == 0) {
		if (mkdir("running", 0700) != 0)
			MPI_Abort(MPI_COMM_WORLD, 9);
		printf("size %d\n", ranks);
		fflush(stdout);
	}
	do
		work();
	while (argc > 1);
	if (rank == 0)
		rmdir("running");
	MPI_Finalize();
	return ranks == 3 && rank == 0 ? 7 : 0;
}
`

func writeSized(h *st.Home) {
	h.Write("sized.c", sized)
	h.Write("slipway.toml", `[launch.sized]
program = "./sized"
build.command = "echo building; mpicc.mpich -o sized sized.c"
launcher = "mpich"
resources.ranks = 64
profile.tool = "gprof"
`)
}

func TestAStudyFromTheCommandLine(t *testing.T) {
	st.Need(t, "gprof", "mpicc.mpich")
	h := st.ParallelHome(t)
	writeSized(h)
	for _, mistake := range [][]string{{"--scale", "1,two"}, {"--scale", "1,2", "-n", "2"}} {
		assert.Equal(t, 2, h.Run(append([]string{"profile", "-l", "sized"}, mistake...)...).Code, mistake)
	}
	dry := h.Run("profile", "--scale", "1,2", "--id", "s", "--dry-run", "sized")
	assert.Regexp(t, `(?s)^# job s-2: size 2\n.*# job s-1: size 1\n`, dry.Stdout, dry.Stderr)
	broken := h.Run("profile", "--scale", "1,2", "--id", "broken", "--build", "exit 4", "sized")
	assert.Equal(t, 4, broken.Code, broken.Stderr)
	assert.Len(t, st.Decode[struct{ Jobs []st.Job }](t, []byte(h.Run("jobs", "--json").Stdout)).Jobs, 1)

	ran := h.Run("profile", "--scale", "1,2,3", "--id", "s", "--html", "study.html", "sized")
	require.Equal(t, 7, ran.Code, ran.Stderr)
	assert.Equal(t, 1, strings.Count(ran.Stderr, "building\n"), ran.Stderr)
	assert.Contains(t, ran.Stderr, "so it is left out")
	assert.Contains(t, ran.Stderr, "see slipway scaling s-1 s-2 s-3\n")
	assert.Regexp(t, `(?s)^size 3\n.*size 2\nsize 1\nelapsed time under gprof\n`, ran.Stdout)
	assert.Regexp(t, `\nRANKS .*\n1 .* 100% .* s-1\n2 .* s-2\n`, ran.Stdout)
	assert.Contains(t, h.Read("study.html"), "<polyline")

	later := st.Decode[scaling](t, []byte(h.Run("scaling", "--json", "s-2", "s-1").Stdout))
	require.Len(t, later.Runs, 2)
	assert.InEpsilon(t, later.Runs[0].Time/later.Runs[1].Time, later.Runs[1].Speedup, 1e-9)
}

func TestCtrlCCancelsEverySizeOfAStudy(t *testing.T) {
	st.Need(t, "gprof", "mpicc.mpich")
	h := st.ParallelHome(t)
	writeSized(h)
	cmd := h.Command("profile", "--scale", "1,2", "--id", "s", "-l", "sized", "for ever")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	first, _ := bufio.NewReader(stdout).ReadString('\n')
	require.Equal(t, "size 2\n", first)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, stdout)
	require.EqualError(t, cmd.Wait(), "exit status 130")

	c := h.Serve()
	assert.Equal(t, []string{"cancelled", "cancelled"}, []string{c.Wait("s-2").State, c.Wait("s-1").State})
	assert.Empty(t, h.Run("logs", "s-1").Stdout)
}

func TestAnEditorRunsAStudyWithinASlurmAllocation(t *testing.T) {
	st.Need(t, "gprof", "mpicc.mpich")
	s := slurmtest.Serve(t)
	writeSized(s.Home)
	held := s.Submit(M{"manager": "slurm", "allocation": M{}, "resources": M{"nodes": 2, "ranksPerNode": 2}}).ID
	launch := M{
		"within":    held,
		"program":   "./sized",
		"build":     M{"command": "mpicc.mpich -o sized sized.c"},
		"launcher":  "mpich",
		"resources": M{"ranksPerNode": 1},
		"profile":   M{"tool": "gprof"},
	}
	refused := s.Fail("invalid", "launch/scale", M{"launch": launch, "sizes": []int{1, 8}})
	assert.Equal(t, "sizes[1]", refused.Data.Problems[0].Key)

	var ids []string
	plan := st.Call[struct{ Jobs []M }](s.Client, "launch/scale", M{"launch": launch, "sizes": []int{1, 2}})
	for _, job := range plan.Jobs {
		ids = append(ids, s.Do("job/submit", job).ID)
	}
	for i, id := range ids {
		job := s.Wait(id)
		require.Equal(t, "completed 0", job.End(), st.ReadFile(job.Stderr))
		assert.Len(t, job.Nodes, 2-i)
	}
	result := st.Call[scaling](s.Client, "profile/scaling", M{"ids": ids})
	require.Len(t, result.Runs, 2)
	assert.Equal(t, []any{"elapsed time", 1, 2}, []any{result.Measure, result.Runs[0].Ranks, result.Runs[1].Ranks})
	assert.Len(t, s.Known("all"), 1, "only the allocation has queued")
}
