// Package mpitest builds the MPI programs in testdata/programs with each MPI.
package mpitest

import (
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
