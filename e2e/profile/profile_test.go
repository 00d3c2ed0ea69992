//go:build linux

package profile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

type region struct {
	Name, File                        string
	Line                              int
	Calls, Exclusive, Inclusive       float64
	Minimum, Mean, Maximum, Imbalance float64
}

type report struct {
	Metric, Unit string
	Regions      []region
	Edges        []struct{ Caller, Callee string }
	Threads      []struct{ Rank, Thread int }
	Warnings     []string
}

func (r report) region(name string) region {
	if i := slices.IndexFunc(r.Regions, func(r region) bool { return r.Name == name }); i >= 0 {
		return r.Regions[i]
	}
	return region{}
}

func (r report) ranks() (ranks []int) {
	for _, thread := range r.Threads {
		ranks = append(ranks, thread.Rank)
	}
	return slices.Compact(ranks)
}

func reportOf(c *st.Client, id string) report {
	return st.Call[report](c, "profile/report", M{"id": id})
}

// needProfiler also passes over a kernel that lets nobody use perf, which no package can mend.
func needProfiler(t *testing.T, tool string) {
	t.Helper()
	st.Need(t, "make", "mpicc", "mpiexec", "g++", "gfortran", map[string]string{
		"callgrind": "valgrind",
		"gprof":     "gprof",
		"perf":      "perf",
	}[tool])
	if tool == "perf" {
		probe := exec.Command("perf", "record", "-e", "cpu-clock", "-N", "-o", filepath.Join(t.TempDir(), "data"), "true")
		if output, err := probe.CombinedOutput(); err != nil {
			t.Skipf("perf cannot record here: %s", output)
		}
	}
}

// heat copies the example of that name to a folder, and returns a launch of it on two ranks.
func heat(h *st.Home, folder string, profile M, more ...M) M {
	require.NoError(h.T, os.CopyFS(h.Path(folder), os.DirFS(st.Repository("testdata/programs/heat"))))
	// The README's example leaves this.
	require.NoError(h.T, os.RemoveAll(h.Path(folder+"/Debug__gprof")))
	launch := M{
		"cwd": folder, "program": "./heat", "profile": profile, "resources": M{"ranks": 2},
		"attributes": M{"allowRoot": true},
	}
	return st.With(launch, more...)
}

func TestEachProfilerTakesThreeLanguagesOnTwoRanks(t *testing.T) {
	t.Parallel()
	for tool, sweeps := range map[string]string{"gprof": "3000", "callgrind": "20", "perf": "3000"} {
		t.Run(tool, func(t *testing.T) {
			needProfiler(t, tool)
			c := st.NewHome(t).Serve()
			const folder = "it's 100% $hot"
			ran := st.Completes(c, heat(c.Home, folder, M{"tool": tool}, M{
				"build":       M{},
				"args":        []string{sweeps},
				"labelOutput": true,
			}))
			assert.Equal(t, "[0] warm 1\n", ran.Stdout)
			assert.Empty(t, ran.Job.Warnings)
			assert.NoFileExists(t, c.Path(folder+"/heat"))

			all := reportOf(c, ran.Job.ID)
			relax := all.region("relax")
			assert.Equal(t, []int{0, 1}, all.ranks())
			assert.Equal(t, c.Path(folder+"/src/relax.cpp"), relax.File)
			assert.InDelta(t, 4, relax.Line, 1)
			assert.Contains(t, all.Edges, struct{ Caller, Callee string }{"step", "relax"})
			assert.Positive(t, relax.Exclusive)
			if tool == "perf" {
				// The program was built in a copy of the folder.
				type lines struct{ Lines []struct{ Inclusive float64 } }
				assert.NotEmpty(t, st.Call[lines](c, "profile/lines", M{"id": ran.Job.ID, "file": relax.File}).Lines)
				return
			}
			assert.Equal(t, 10.0, relax.Calls)
			assert.Equal(t, c.Path(folder+"/src/energy.f90"), all.region("energy").File)
			calls := st.Call[report](c, "profile/report", M{"id": ran.Job.ID, "rank": 1}).region("relax").Calls
			assert.InDelta(t, 5, calls, 0)
			if tool == "callgrind" {
				// The second rank sweeps twice as often.
				assert.InDelta(t, 1.0/3, relax.Imbalance, 0.01)
				misses := st.Call[report](c, "profile/report", M{"id": ran.Job.ID, "metric": "cache misses"})
				assert.Positive(t, misses.region("main").Inclusive)
			}
		})
	}
}

func TestProfileFromTheCommandLine(t *testing.T) {
	t.Parallel()
	needProfiler(t, "callgrind")
	h := st.NewHome(t)
	h.Write("spin.c", `#include <stdlib.h>
void spin(int n) {
	for (volatile int i = 0; i < n; i++);
}
int main(int c, char **v) { spin(atoi(v[1])); return c > 2; }
`)
	h.Write("slipway.toml", `[launch.spin]
program = './spin'
args = ['1000000']
build.command = 'make spin'
profile = { Tool = 'CallGrind', cache = false, Branches = false }
`)
	first := h.Run("profile", "--id", "slow", "--top", "1", "--html", "slow.html", "spin")
	require.Zero(t, first.Code, first.Stderr)
	assert.Regexp(t, `\nspin +9\d\.\d% +█{18,}.* spin\.c:2\n$`, first.Stdout)
	assert.Contains(t, h.Read("slow.html"), "spin.c")

	second := h.Run("profile", "--id", "fast", "--json", "-O", "branches=true", "-l", "spin", "500000", "fail")
	assert.Equal(t, 1, second.Code, "the job's own")
	assert.Contains(t, second.Stdout, "job fast is failed (exit code 1), so this may be only a part")
	assert.Regexp(t, `\nspin .* 2\.00× faster +spin\.c:2\n`, h.Run("compare", "slow", "fast").Stdout)
	assert.Regexp(t, `(?s)fast.*slow`, h.Run("jobs", "--profiled").Stdout)

	assert.NotContains(t, h.Run("profile", "--dry-run", "-p", "callgrind", "spin").Stdout, "--cache-sim")

	require.Zero(t, h.Run("export", "slow", "slow.pb.gz").Code)
	top, err := exec.Command("go", "tool", "pprof", "-top", "-nodecount=1", h.Path("slow.pb.gz")).Output()
	require.NoError(t, err)
	assert.Regexp(t, `9\d\.\d+% +spin\n`, string(top))
	require.Zero(t, h.Run("export", "slow", "paraprof").Code)
	assert.Regexp(t, `\nspin +9\d\.\d%`, h.Run("report", "paraprof").Stdout)
}

const quitter = "#include <stdlib.h>\n#include <unistd.h>\nvoid work(void) {}\nint main(void) {\n" +
	"\tchar *task = getenv(\"SLIPWAY_TASK\");\n\tfor (int i = task ? atoi(task) : 1; i--;) work();\n" +
	"\tif (atoi(getenv(\"SLIPWAY_RANK\")) == 1) _exit(0);\n}\n"

func TestAProfileIsNeverQuietlyPartial(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	st.Need(t, "mpiexec.mpich")
	c := st.NewHome(t).Serve()
	c.Write("quit.c", quitter)
	launch := M{"program": "./quit", "build": M{"command": "make quit"}, "profile": M{"tool": "gprof"}}
	partial := reportOf(c, st.Completes(c, st.With(launch, M{"resources": M{"ranks": 3}, "launcher": "mpich"})).Job.ID)
	assert.Equal(t, []int{0, 2}, partial.ranks())
	assert.Regexp(t, `rank 1\b`, strings.Join(partial.Warnings, "\n"))

	array := c.Wait(c.Submit(st.With(launch, M{"array": "2,7"})).ID).ID
	assert.Contains(t, c.Fail("invalid", "profile/report", M{"id": array}).Message, "each task has its own profile")
	for _, task := range []int{2, 7} {
		assert.InDelta(t, task, st.Call[report](c, "profile/report", M{"id": array, "task": task}).region("work").Calls, 0)
	}

	plain := st.Completes(c, M{"program": "true", "cwd": "/", "profile": M{"tool": "gprof"}})
	assert.Contains(t, fmt.Sprint(plain.Job.Warnings), "runs as it is and must have been built for gprof")
	assert.Contains(t, c.Fail("notFound", "profile/report", M{"id": plain.Job.ID}).Message, "-pg")

	held := c.Submit(st.With(launch, M{"hold": true})).ID
	assert.Contains(t, c.Fail("conflict", "profile/report", M{"id": held}).Message, "is held")
	c.Do("job/cancel", M{"id": held})
	c.Wait(held)
	assert.Contains(t, c.Fail("notFound", "profile/report", M{"id": held}).Message, "never started")
	unprofiled := st.Completes(c, st.Shell("true")).Job.ID
	assert.Contains(t, c.Fail("notFound", "profile/report", M{"id": unprofiled}).Message, "has no profile")
}

func TestPerfKeepsWhatRanUntilTheTimeLimit(t *testing.T) {
	t.Parallel()
	needProfiler(t, "perf")
	c := st.NewHome(t).Serve()
	c.Write("spin.c", `#include <stdio.h>
#include <time.h>
void spin(long n) { for (volatile long i = 0; i != n; i++); }
int main(void) { while (clock() < CLOCKS_PER_SEC / 2) spin(1e7); puts("warm"); fflush(0); spin(-1); }
`)
	id := c.Submit(M{"program": "./spin", "build": M{"command": "make spin"}, "profile": M{"tool": "perf"}}).ID
	c.Sees(id, "warm")
	c.Do("job/cancel", M{"id": id})
	c.Wait(id)
	stopped := reportOf(c, id)
	assert.Equal(t, "spin", stopped.Regions[0].Name)
	assert.Contains(t, fmt.Sprint(stopped.Warnings), "is cancelled")
}

func TestARemoteProfileComesHomeAndStays(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	_, chain := slurmtest.StartBehindGateways(t)
	l := remotetest.NewLaptop(t, chain, M{"definition": "slurm"})
	launch := heat(l.Home, "project", M{"tool": "gprof"}, M{
		"manager": "forge", "cwd": "heat", "sync": M{"from": "project"}, "args": []string{"100"},
		"resources": M{"ranks": 4, "nodes": 2}, "launcher": "srun", "attributes": M{"mpi": "pmix"},
	})
	id := st.Completes(l.Client, launch).Job.ID
	first := reportOf(l.Client, id)
	assert.Equal(t, []int{0, 1, 2, 3}, first.ranks())
	assert.Equal(t, 20.0, first.region("relax").Calls)
	assert.Equal(t, l.Path("project/src/relax.cpp"), first.region("relax").File)
	kept, _ := filepath.Glob(filepath.Join(l.State, "kept/*/*/profile/*"))
	require.Len(t, kept, 8, "each rank's text and elapsed time, and no raw data")

	l.Do("manager/stop", M{"name": "forge"})
	assert.Equal(t, first, reportOf(l.Client, id))
	assert.Equal(t, "stopped", st.Managers(l.Client)[1].State)
	l.Do("job/forget", M{"id": id})
	assert.NoFileExists(t, kept[0])
}

func TestGprofNamesTheProgramThatRan(t *testing.T) {
	t.Parallel()
	needProfiler(t, "gprof")
	c := st.NewHome(t).Serve()
	c.Write("a.c", `#include <stdlib.h>
int NAME(void) { return system("cc -pg -DNAME=second a.c"); }
int main(void) { return NAME(); }
`)
	id := st.Completes(c, M{
		"program": "./a.out",
		"build":   M{"command": "cc -pg -DNAME=first a.c"},
		"profile": M{"tool": "gprof", "instrument": false},
	}).Job.ID
	assert.InDelta(t, 1, reportOf(c, id).region("first").Calls, 0)
}

func TestCallgrindOnAScriptSaysSo(t *testing.T) {
	t.Parallel()
	needProfiler(t, "callgrind")
	c := st.NewHome(t).Serve()
	id := st.Completes(c, st.Shell("true", M{"profile": M{"tool": "callgrind"}})).Job.ID
	assert.Contains(t, fmt.Sprint(reportOf(c, id).Warnings), "measured a shell")
}
