//go:build linux

package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/mpitest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

type checkedJob struct {
	ID, State  string
	ExitStatus int
	Check      struct {
		State string
		Notes []string
	}
	Messages []struct {
		File, Ranks string
		Line        int
	}
}

// memoryProgram puts testdata/programs/memory.c into a folder, and returns its lines.
func memoryProgram(h *st.Home, folder string) []string {
	text, err := os.ReadFile(filepath.Join(st.Repository(), "testdata/programs/memory.c"))
	require.NoError(h.T, err)
	h.Write(filepath.Join(folder, "src/memory.c"), string(text))
	return strings.Split(string(text), "\n")
}

// faults names each finding in memory.c by the comment on its line, and adds its ranks.
func (j checkedJob) faults(source []string) (names []string) {
	for _, m := range j.Messages {
		if m.Ranks == "" {
			continue
		}
		_, comment, _ := strings.Cut(source[max(m.Line, 1)-1], "/* ")
		names = append(names, strings.TrimSuffix(comment, "*/")+m.Ranks)
	}
	return names
}

func checkOf(c *st.Client, launch M) checkedJob {
	return st.Call[checkedJob](c, "job/wait", M{"id": c.Submit(launch).ID})
}

func TestAsanFindsTheProgramsFaultsAndNoneOfMPIs(t *testing.T) {
	for _, mpi := range []string{"mpich", "openmpi", "mvapich"} {
		t.Run(mpi, func(t *testing.T) {
			c := st.Serve(t)
			_, manager := mpitest.Pi(t, mpi)
			c.Do("manager/add", st.With(manager, M{"name": "here", "definition": "local"}))
			source := memoryProgram(c.Home, ".")
			compiler := strings.Replace("mpicc."+mpi, "mpicc.mvapich", "MPICH_CC=gcc mpicc", 1)
			launch := M{
				"manager": "here", "program": "./memory", "resources": M{"ranks": 2}, "profile": M{"tool": "asan"},
				"build": M{"command": compiler + " -o memory src/memory.c"},
				"env": M{
					"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
					"OMPI_MCA_rmaps_base_oversubscribe": "1",
				},
			}
			job := checkOf(c, launch)
			assert.Equal(t, "completed clean 0", fmt.Sprint(job.State, " ", job.Check.State, " ", job.ExitStatus), job)

			job = checkOf(c, st.With(launch, M{"args": []string{"leak,send,stale"}}))
			assert.Equal(t, "completed errors 1", fmt.Sprint(job.State, " ", job.Check.State, " ", job.ExitStatus), job)
			assert.Equal(t, []string{"send 0", "stale 0-1", "leak 0-1"}, job.faults(source))
		})
	}
}

func TestMemcheckKeepsWhatWasFoundBeforeARankCrashed(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "valgrind", "mpicc.mpich")
	source := memoryProgram(c.Home, ".")
	job := checkOf(c, M{
		"program": "./memory", "args": []string{"unset,crash"}, "resources": M{"ranks": 2}, "launcher": "mpich",
		"build": M{"command": "mpicc.mpich -o memory src/memory.c"}, "profile": M{"tool": "memcheck", "leaks": false},
	})
	assert.Equal(t, "failed errors", job.State+" "+job.Check.State)
	assert.Subset(t, job.faults(source), []string{"unset 0-1", "crash 1"})
	assert.Contains(t, job.Check.Notes[0], "the job is failed")
}

func TestTheCommandLinePrintsFindingsAndNeverAFalseClean(t *testing.T) {
	h := st.ParallelHome(t)
	st.Need(t, "g++", "gfortran")
	h.Write("a.cpp", "#include <vector>\nint main(int n, char **) {\n  std::vector<int> v(2, 1 << 30);\n"+
		"  for (int i = 0; n == 2 && i < 9; i++) new int[3];\n  return n == 3 && v[0] * n == 7;\n}\n")
	h.Write("a.f90", "real, allocatable :: a(:)\nallocate(a(3))\na(3 + command_argument_count()) = 1\nend\n")
	h.Write("leaks.supp", "leak:a.cpp\n")
	const cxx, fortran = "g++ -o a a.cpp", "gfortran -o a a.f90"
	profile := func(tool, build string, more ...string) st.Outcome {
		return h.Run(slices.Concat([]string{"profile", "-p", tool, "--build", build}, more)...)
	}

	ran := profile("ubsan", cxx, "--id", "signed", "./a", "x", "y")
	assert.Equal(t, 1, ran.Code)
	assert.Regexp(t, `^a.cpp:5:\d+: error: signed integer overflow: .* \(rank 0\)\n    main  a.cpp:5\n`, ran.Stdout)
	for _, verb := range []string{"report", "wait"} {
		again := h.Run(verb, "signed")
		assert.Equal(t, st.Outcome{Stdout: ran.Stdout, Stderr: "slipway: job signed: ubsan found 1 error\n", Code: 1}, again)
	}
	assert.Contains(t, h.Run("jobs", "signed").Stdout, ran.Stdout)
	assert.Contains(t, h.Run("jobs").Stdout, "ubsan found 1 error")
	ran = profile("ubsan", cxx, "--json", "./a", "x", "y")
	for _, asJSON := range []st.Outcome{ran, h.Run("report", "--json", "signed")} {
		assert.Equal(t, 1, asJSON.Code)
		assert.Equal(t, "errors", st.Decode[checkedJob](t, []byte(asJSON.Stdout)).Check.State)
	}

	assert.Contains(t, profile("asan", cxx, "./a", "x").Stdout, "a.cpp:4: warning: leak of ")
	ran = profile("asan", cxx, "--env", "LSAN_OPTIONS=suppressions=leaks.supp", "./a", "x")
	assert.Zero(t, ran.Code, ran)
	ran = profile("asan", cxx, "--env", "ASAN_OPTIONS=detect_leaks=0:log_path=elsewhere", "./a", "x")
	assert.Zero(t, ran.Code, ran)

	assert.Zero(t, profile("asan", fortran, "./a").Code)
	assert.Contains(t, profile("asan", fortran, "./a", "x").Stdout, "a.f90:3: error: heap-buffer-overflow: WRITE")

	for tool, flag := range map[string]string{"asan": "address", "ubsan": "undefined"} {
		ran = profile(tool, cxx, "-O", "instrument=false", "./a")
		assert.Equal(t, 125, ran.Code)
		assert.Contains(t, ran.Stderr, "rank 0: ./a was not built with -fsanitize="+flag)
	}
	assert.Contains(t, profile("asan", cxx, "--array", "1-2", "./a").Stderr, "asan checks one job, not an array")
}

func TestFindingsOnAClusterHaveLocalPathsAndAwaitTheClient(t *testing.T) {
	t.Parallel()
	st.Need(t, "mpicc.openmpi")
	_, chain := slurmtest.StartBehindGateways(t)
	l := remotetest.NewLaptop(t, chain, M{"definition": "slurm"})
	source := memoryProgram(l.Home, "project")
	id := l.Submit(M{
		"manager": "forge", "cwd": "solver", "sync": M{"from": "project"}, "profile": M{"tool": "asan"},
		"build": M{"command": "mpicc.openmpi -o memory src/memory.c"}, "program": "./memory", "args": []string{"stale"},
		"resources": M{"ranks": 2, "nodes": 2}, "launcher": "srun", "attributes": M{"mpi": "pmix"},
	}).ID
	l.Close()

	c := l.Serve()
	job := st.Call[checkedJob](c, "job/wait", M{"id": id})
	require.Equal(t, []string{"stale 0-1"}, job.faults(source), job)
	assert.Equal(t, l.Path("project/src/memory.c"), job.Messages[len(job.Messages)-1].File)
	c.Do("manager/stop", M{"name": "forge"})
	assert.Equal(t, job, st.Call[checkedJob](c, "job/get", M{"id": id}))
	assert.Equal(t, "stopped", st.Managers(c)[1].State)
}

func TestMemcheckFollowsAForkButVouchesForNoOtherProgram(t *testing.T) {
	h := st.ParallelHome(t)
	st.Need(t, "valgrind", "gcc", "timeout")
	h.Write("a.c", "#include <stdlib.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"+
		"int main(void) { char *p = malloc(1); if (fork()) wait(0); else p[1] = 0; free(p); }\n")
	ran := h.Run("profile", "-p", "memcheck", "--build", "gcc -o a a.c", "./a")
	assert.Contains(t, ran.Stdout, "a.c:4: error: Invalid write of size 1", ran)

	ran = h.Run("profile", "-p", "memcheck", "--", "timeout", "1000", "./Debug__memcheck/a")
	assert.NotZero(t, ran.Code)
	assert.Contains(t, ran.Stderr, "timeout started another program")
}
