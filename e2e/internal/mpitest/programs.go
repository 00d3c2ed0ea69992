// Package mpitest builds the MPI programs in testdata/programs with each MPI.
package mpitest

import (
	"fmt"
	"os"
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

// Pi returns the example program as built by an MPI, and the keys of a manager that uses that MPI.
func Pi(t *testing.T, mpi string) (pi string, manager st.M) {
	t.Helper()
	compiler, manager := "mpicc."+mpi, st.M{"launcher": mpi}
	if mpi == "mvapich" {
		prefix := os.Getenv("SLIPWAY_TEST_MVAPICH")
		if prefix == "" {
			st.Missing(t, "SLIPWAY_TEST_MVAPICH does not name the folder of an MVAPICH")
		}
		compiler, manager["setup"] = prefix+"/bin/mpicc", "PATH="+prefix+"/bin:$PATH"
	}
	st.Need(t, compiler)
	return st.Build(t, "slurm-pi-"+mpi, "env", "MPICH_CC=gcc", compiler, "-o", "OUT", "testdata/programs/pi.c"), manager
}

// Program builds testdata/programs/NAME.c with "mpich" or "openmpi".
func Program(t *testing.T, name, mpi string) string {
	st.Need(t, "mpicc."+mpi)
	return st.Build(t, "launchers-"+name+"-"+mpi, "mpicc."+mpi, "-o", "OUT", "testdata/programs/"+name+".c")
}

// Intel returns testdata/programs/NAME.c as linked with Intel MPI, and the setup that stands for that MPI's module.
// conda-forge has no headers for it, but it shares MPICH's binary interface.
func Intel(t *testing.T, name string) (program, setup string) {
	t.Helper()
	prefix := os.Getenv("SLIPWAY_TEST_INTEL_MPI")
	if prefix == "" {
		st.Missing(t, "SLIPWAY_TEST_INTEL_MPI does not name the folder of an Intel MPI")
	}
	st.Need(t, "mpicc.mpich")
	const build = `mpicc.mpich -c -o "$0.o" "$1" && gcc -o "$0" "$0.o" -L"$2" -Wl,-rpath,"$2" -lmpi`
	program = st.Build(t, "intel-"+name, "sh", "-c", build, "OUT", "testdata/programs/"+name+".c", prefix+"/lib")
	setup = fmt.Sprintf("export I_MPI_ROOT=%s PATH=%[1]s/bin:$PATH FI_PROVIDER_PATH=%[1]s/lib FI_PROVIDER=tcp", prefix)
	return program, setup
}

// Cray returns testdata/programs/cray.c, which links an empty library with the name of the one that Cray's MPI links.
func Cray(t *testing.T) string {
	t.Helper()
	st.Need(t, "gcc")
	const build = `mkdir "$0.lib" && gcc -shared -o "$0.lib/libpals.so" -x c /dev/null &&
		gcc -o "$0" testdata/programs/cray.c -L"$0.lib" -Wl,-rpath,"$0.lib",--no-as-needed -lpals`
	return st.Build(t, "cray", "sh", "-c", build, "OUT")
}
