//go:build linux

package profile

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// perfOptions is what the definition gives perf.sh by default.
const perfOptions = "-e cpu-clock -F 99 --call-graph=dwarf,16384"

// unthinned keeps every sample of a program, however long a busy machine takes over it.
const unthinned = "--thin-after=3600"

// mpiProgram returns the path of a program of an MPI, such as its mpicc.
func mpiProgram(t *testing.T, mpi, name string) string {
	if mpi != "mvapich" {
		need(t, name+"."+mpi)
		return name + "." + mpi
	}
	path := os.Getenv("SLIPWAY_TEST_MVAPICH") + "/bin/" + name
	if os.Getenv("SLIPWAY_TEST_MVAPICH") == "" {
		path = "SLIPWAY_TEST_MVAPICH"
	}
	need(t, path)
	return path
}

// underPerf runs a shell command on so many ranks, and reads their profile.
func underPerf(t *testing.T, folder, mpi string, ranks int, program string) *Run {
	rank := fmt.Sprintf(`exec sh %q record . "${PMI_RANK-$OMPI_COMM_WORLD_RANK}" %s %s -- %s`,
		wrapper(t, "perf"), unthinned, perfOptions, program)
	succeed(t, folder, mpiProgram(t, mpi, "mpiexec"), "-n", fmt.Sprint(ranks), "sh", "-c", rank)
	return read(t, Source{Folder: folder, Ranks: ranks})
}

// assertAbout leaves room for the samples that a busy machine loses, and for the time that a virtual machine's host
// takes, which only perf counts. The recorded runs hold the exact figures.
func assertAbout(t *testing.T, want, got float64, what string) {
	t.Helper()
	assert.Greater(t, got, 0.3*want, what)
	assert.Less(t, got, 3*want, what)
}

func TestPerfChargesMPIToItsCallAndLine(t *testing.T) {
	needPerf(t)
	t.Parallel()
	for _, mpi := range []string{"mpich", "openmpi", "mvapich"} {
		t.Run(mpi, func(t *testing.T) {
			folder := folderOf(t, "split.c", contents(t, recorded+"src/split.c"))
			succeed(t, folder, "env", "MPICH_CC=gcc", mpiProgram(t, mpi, "mpicc"), "-g", "-O2", "-o", "split", "split.c")
			run := underPerf(t, folder, mpi, 2, "./split 0.3")

			marked := markedLines(t, run, Query{Rank: new(1)}, folder+"/split.c", "split.c")
			assertAbout(t, 0.9, marked("burn").Exclusive, "the inlined loop")
			assertAbout(t, 0.9, marked("solve").Inclusive, "its caller")
			assertAbout(t, 0.45, marked("recursion").Inclusive, "a recursion")
			assertAbout(t, 0.3, marked("reduce").MPI, "the line that calls MPI")
			assert.Zero(t, marked("solve").MPI)
			got := report(t, run, Query{Rank: new(1)})
			assertAbout(t, 0.3, region(t, got, "MPI_Reduce_local").Exclusive, "the call")
			assert.Positive(t, edge(t, got, "reduce", "MPI_Reduce_local").Inclusive)
		})
	}
}

func TestPerfKnowsFortransNamesOfMPI(t *testing.T) {
	needPerf(t)
	need(t, "gfortran")
	t.Parallel()
	for mpi, binding := range map[string]string{"mpich": "mpi_f08", "openmpi": "mpi"} {
		t.Run(mpi, func(t *testing.T) {
			folder := folderOf(t, "split.F90", contents(t, recorded+"src/split.F90"))
			succeed(t, folder, mpiProgram(t, mpi, "mpif90"), "-g", "-O2", "-DBINDING="+binding, "-o", "split", "split.F90")
			run := underPerf(t, folder, mpi, 1, "./split")

			got := report(t, run, Query{})
			assertAbout(t, 0.3, edge(t, got, "MAIN__", "MPI_Reduce_local").Inclusive, "the call")
			marked := markedLines(t, run, Query{}, folder+"/split.F90", "split.F90")
			assertAbout(t, 0.3, marked("reduce").MPI, "its line")
			assertAbout(t, 0.3, marked("write").Exclusive, "the line that writes")
		})
	}
}

func TestPerfsSumsAgreeWithItsOwnText(t *testing.T) {
	needPerf(t)
	need(t, "gcc")
	t.Parallel()
	folder := folderOf(t, "raw/0/note", "", "spin.c",
		"void spin(long n) { for (volatile long i = 0; i < n; i++); }\nint main(void) { spin(1e9); }\n")
	succeed(t, folder, "sh", "-ec", `gcc -g -no-pie -o spin spin.c
		perf record -N `+perfOptions+` -o - ./spin >data
		gzip <data >raw/0/perf.data.gz
		perf script -i - --no-inline <data >script`)
	succeed(t, folder, "sh", wrapper(t, "perf"), "collect", ".")

	run := read(t, Source{Folder: folder})
	got, plain := report(t, run, Query{}), reportOf(t, folder+"/script")
	assert.InEpsilon(t, plain.Total, got.Total, 1e-9)
	assert.InEpsilon(t, region(t, plain, "spin").Exclusive, region(t, got, "spin").Exclusive, 1e-9)
	lines, err := run.Lines(Query{}, folder+"/spin.c")
	require.NoError(t, err)
	at := slices.IndexFunc(lines.Lines, func(line LineReport) bool { return line.Line == 1 })
	require.NotEqual(t, -1, at)
	assert.InEpsilon(t, region(t, plain, "spin").Inclusive, lines.Lines[at].Inclusive, 1e-9)
}
