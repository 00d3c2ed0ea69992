//go:build linux

package profile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

// sampled has each function run until py-spy has stopped its thread often enough, however busy the machine is.
const sampled = `import multiprocessing, resource, threading
def stops(): return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
def spin():
    enough = stops() + 80
    while stops() < enough:
        sum(range(20000))
def in_thread(): spin()
def in_process(): spin()
def slow(): spin()
for worker in multiprocessing.Process(target=in_process), threading.Thread(target=in_thread):
    worker.start()
    worker.join()
from mpi4py import MPI
world = MPI.COMM_WORLD
world.Barrier()
enough = stops() + 40
while world.bcast(stops() < enough, root=1):
    if world.rank == 0: slow()
    world.Barrier()
if world.rank == 0: print("done")
`

func python(t *testing.T) string {
	folder := filepath.Join(os.Getenv("SLIPWAY_TEST_PYTHON"), "bin")
	st.Need(t, "mpiexec.mpich", filepath.Join(folder, "py-spy"))
	return filepath.Join(folder, "python")
}

func TestPySpySamplesEachRankWithItsThreadsAndSubprocesses(t *testing.T) {
	c := st.Serve(t)
	source := c.Write("it's (a)/sampled.py", sampled)
	ran := st.Completes(c, M{
		"program": python(t), "args": []string{source}, "profile": M{}, "launcher": "mpich", "resources": M{"ranks": 2},
	})
	assert.Equal(t, "done\n", ran.Stdout)

	for rank, own := range []string{"slow", "mpi4py.Barrier"} {
		got := st.Call[report](c, "profile/report", M{"id": ran.Job.ID, "rank": rank})
		for _, name := range []string{"in_thread", "in_process", own} {
			assert.Positive(t, got.region(name).Inclusive, "%s on rank %d", name, rank)
		}
	}
	type line struct {
		Line int
		MPI  float64
	}
	lines := st.Call[struct{ Lines []line }](c, "profile/lines", M{"id": ran.Job.ID, "file": source, "rank": 1}).Lines
	const lastBarrier = 19
	assert.True(t, slices.ContainsFunc(lines, func(l line) bool { return l.Line == lastBarrier && l.MPI > 0 }), lines)
}

func TestAShortPythonProgramKeepsItsInputOutputAndExitCode(t *testing.T) {
	t.Parallel()
	h := st.NewHome(t)
	ran := h.Run("profile", "--stdin", h.Write("in", "hello\n"), python(t), "-c", "print(input())\nexit(3)")
	assert.Equal(t, 3, ran.Code, ran.Stderr)
	assert.Regexp(t, "^hello\n", ran.Stdout)
	assert.NotContains(t, ran.Stdout, "py-spy>")
}

func TestAnAbsentPySpyIsExplained(t *testing.T) {
	t.Parallel()
	ran := st.NewHome(t).Run("profile", "-p", "py-spy", "-O", "path=/absent/py-spy", "python3", "solver.py")
	assert.Equal(t, 1, ran.Code)
	assert.Regexp(t, `(?s)/absent/py-spy is not found.*pip install py-spy`, ran.Stderr)
}
