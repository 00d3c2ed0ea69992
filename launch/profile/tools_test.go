//go:build linux

package profile

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// need skips a test of real tools under -short, and where one of them is not installed.
func need(t testing.TB, programs ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs", programs)
	}
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
			t.Skip(program, "is not installed")
		}
		require.NoError(t, err)
	}
}

// needPerf skips, even in CI, where the kernel forbids perf events: no package can change that.
func needPerf(t testing.TB) {
	t.Helper()
	need(t, "perf", "addr2line")
	output, err := command(t, t.TempDir(), "perf", "record", "-N", "-e", "cpu-clock:u", "true").CombinedOutput()
	if err != nil {
		t.Skipf("the kernel forbids perf events: %v: %.300s", err, output)
	}
}

func command(t testing.TB, folder string, argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = folder, 5*time.Second
	cmd.Env = append(os.Environ(),
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1")
	return cmd
}

func succeed(t testing.TB, folder string, argv ...string) string {
	t.Helper()
	output, err := command(t, folder, argv...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func wrapper(t testing.TB, tool string) string {
	path, err := filepath.Abs("../../definitions/builtin/" + tool + ".sh")
	require.NoError(t, err)
	return path
}

// program is a source in testdata. Its time is in hot, which caller calls.
type program struct {
	source, compiler, mpi string
	hot, caller           string
	line                  int
	// calls is those of hot on each rank.
	calls float64
}

var programs = []program{
	{"work.c", "mpicc", "mpich", "spin", "ping", 9, 5},
	{"work.c", "mpicc", "openmpi", "spin", "ping", 9, 5},
	{"work.cpp", "mpicxx", "mpich", "grid::Cell<long>::operator()", "grid::relax", 11, 2},
	{"work.f90", "mpif90", "mpich", "grid::relax", "sweep", 5, 2},
}

var wrappedCompilers = map[string]string{"mpicc": "gcc", "mpicxx": "g++", "mpif90": "gfortran"}

// eachProgram builds each program with flags, runs two ranks of it after the shell words of
// under, which may use $rank, and checks what all tools have in common.
func eachProgram(t *testing.T, flags []string, under string, steps int, check func(*testing.T, program, string, *Run)) {
	for _, p := range programs {
		t.Run(p.source+"-"+p.mpi, func(t *testing.T) {
			compiler := p.compiler + "." + p.mpi
			need(t, compiler, "mpiexec."+p.mpi, wrappedCompilers[p.compiler])
			folder := filepath.Join(folderOf(t, "my work/"+p.source, contents(t, recorded+"src/"+p.source)), "my work")
			require.NoError(t, os.Mkdir(folder+"/my data", 0o700))
			build := []string{compiler, "-g", "-O0", "-pthread", "-o", "my program", p.source}
			succeed(t, folder, append(build, flags...)...)
			output := succeed(t, folder, "mpiexec."+p.mpi, "-n", "2", "sh", "-c",
				fmt.Sprintf(`rank=${PMI_RANK-$OMPI_COMM_WORLD_RANK}; exec %s './my program' %d`, under, steps))
			assert.Empty(t, output)

			run := read(t, Source{Folder: folder + "/my data", Ranks: 2})
			got := report(t, run, Query{})
			hot := region(t, got, p.hot)
			assert.Equal(t, []any{2, folder + "/" + p.source, p.line}, []any{got.Ranks, hot.File, hot.Line})
			assert.Positive(t, hot.Minimum)
			assert.Positive(t, edge(t, got, p.caller, p.hot).Inclusive)
			// On a busy machine, an ordinary user is warned of the time that perf did not see.
			isOfLoad := func(warning string) bool { return strings.Contains(warning, "has no samples") }
			assert.Empty(t, slices.DeleteFunc(got.Warnings, isOfLoad))
			check(t, p, folder+"/my data", run)
		})
	}
}

func TestRealGprof(t *testing.T) {
	need(t, "gprof")
	t.Parallel()
	under := fmt.Sprintf(`sh %q 'my data' $rank`, wrapper(t, "gprof"))
	eachProgram(t, []string{"-pg"}, under, 30_000_000, func(t *testing.T, p program, _ string, run *Run) {
		got := report(t, run, Query{})
		assert.Equal(t, []any{p.hot, 2 * p.calls}, []any{got.Regions[0].Name, got.Regions[0].Calls})
	})
}

func TestRealPerf(t *testing.T) {
	needPerf(t)
	t.Parallel()
	under := fmt.Sprintf(`sh %q record 'my data' $rank %s -F 199 -e cpu-clock,page-faults --`,
		wrapper(t, "perf"), unthinned)
	eachProgram(t, nil, under, 30_000_000, func(t *testing.T, p program, data string, run *Run) {
		assertPathsAddUp(t, run)
		assert.Positive(t, report(t, run, Query{Metric: "page-faults"}).Total)
		assert.NoFileExists(t, data+"/raw/1/perf.data.gz")
		if p.source == "work.c" {
			assert.Positive(t, region(t, report(t, run, Query{Thread: new(0)}), "ping").Inclusive)
			assert.Positive(t, edge(t, report(t, run, Query{Rank: new(1)}), "worker", "spin").Inclusive)
		}
	})
}

// callgrindAnnotate returns the tool's standard output alone, since Perl's warnings would fall into its numbers.
func callgrindAnnotate(t *testing.T, folder string, args ...string) string {
	t.Helper()
	argv := append([]string{"callgrind_annotate", "--auto=no", "--show-percs=no"}, args...)
	output, err := command(t, folder, argv...).Output()
	require.NoError(t, err)
	return string(output)
}

// annotated matches a row of callgrind_annotate: four counts, the file, the function and its level of recursion.
var annotated = regexp.MustCompile(
	`(?m)^ *([\d,]+) +([\d,.]+) +([\d,.]+) +([\d,.]+)  (\?\?\?|.*?\.\w+):(.*?)('\d+)?(?: \[[/?].*\])?$`)

func TestRealCallgrind(t *testing.T) {
	need(t, "valgrind", "callgrind_annotate")
	t.Parallel()
	const under = `valgrind --tool=callgrind --cache-sim=yes --separate-threads=yes ` +
		`--log-file=log.$rank "--callgrind-out-file=my data/callgrind.out.$rank"`
	eachProgram(t, nil, "env HWLOC_COMPONENTS=-x86 "+under, 10_000, func(t *testing.T, p program, data string, run *Run) {
		assert.Equal(t, 2*p.calls, region(t, report(t, run, Query{}), p.hot).Calls)
		annotate := func(inclusive string) [][]string {
			output := callgrindAnnotate(t, data, "--threshold=100",
				"--show=Ir,ILmr,DLmr,DLmw", "--inclusive="+inclusive, "callgrind.out.1-01")
			return annotated.FindAllStringSubmatch(output, -1)
		}
		want, got := map[string][2]float64{}, map[string][2]float64{}
		for _, row := range annotate("no") {
			sums := want[row[6]]
			sums[0] += number(row[1])
			sums[1] += number(row[2]) + number(row[3]) + number(row[4])
			want[row[6]] = sums
		}
		var reports [2]*Report
		for i, metric := range []string{"Ir", "cache misses"} {
			reports[i] = report(t, run, Query{Metric: metric, Rank: new(1), Thread: new(0)})
			for _, region := range reports[i].Regions {
				if region.Exclusive > 0 {
					label := run.Regions[region.ID].Label
					sums := got[label]
					sums[i] += region.Exclusive
					got[label] = sums
				}
			}
		}
		require.Greater(t, len(want), 500)
		assert.Equal(t, want, got)

		compared := 0
		for _, row := range annotate("yes") {
			if strings.HasSuffix(row[5], p.source) && row[7] == "" {
				assert.Equal(t, number(row[1]), region(t, reports[0], row[6]).Inclusive, row[0])
				compared++
			}
		}
		assert.GreaterOrEqual(t, compared, 3)
		assertLinesAreAnnotated(t, run, data, filepath.Join(filepath.Dir(data), p.source))
	})
}

// annotatedLine matches a line of source in callgrind_annotate, or one of the calls that it lists below that.
var annotatedLine = regexp.MustCompile(`^ *([\d,]+|\.)  (=> )?(.*)`)

// assertLinesAreAnnotated compares the lines of the main thread of rank 1 with callgrind_annotate's.
func assertLinesAreAnnotated(t *testing.T, run *Run, data, source string) {
	output := callgrindAnnotate(t, data, "--context=1000", "--show=Ir", "callgrind.out.1-01", source)
	_, listing, _ := strings.Cut(output, "-- User-annotated source")
	own, called, inMPI := map[int]float64{}, map[int]float64{}, map[int]float64{}
	last, line := strings.Count(contents(t, source), "\n"), 0
	for text := range strings.Lines(listing) {
		found := annotatedLine.FindStringSubmatch(text)
		switch {
		case found == nil:
		case found[2] == "":
			line++
			own[line] = number(found[1])
		default:
			called[line] += number(found[1])
			if strings.Contains(strings.ToUpper(found[3]), "MPI_") {
				inMPI[line] += number(found[1])
			}
		}
	}
	got := linesIn(t, run, Query{Metric: "Ir", Rank: new(1), Thread: new(0)}, source)
	require.NotEmpty(t, inMPI)
	for line := 1; line <= last; line++ {
		if called[line] == 0 {
			assert.Equal(t, own[line], got[line].Exclusive, "line %d", line)
		}
		// callgrind_annotate lists the calls of only one level of a recursion, which work.c has before line 33.
		if called[line] == 0 || filepath.Base(source) != "work.c" || line > 33 {
			assert.Equal(t, own[line]+called[line], got[line].Inclusive, "line %d", line)
		}
		if inMPI[line] > 0 {
			assert.InEpsilon(t, inMPI[line], got[line].MPI, 0.01, "line %d", line)
			assert.InEpsilon(t, own[line]+called[line], got[line].Exclusive, 1e-9, "line %d", line)
		}
	}
}
