// Package rshtest is a stand-in for MVAPICH2's mpirun_rsh, which no distribution packages. It refuses
// what the real one refuses and has its faults; recordings of the real one in testdata hold it to that.
// It is written in C, because the faults lie in signal masks and dispositions, which Go's runtime changes.
//
// It runs only in a cluster of package clustertest, where it reaches the other nodes with the real ssh.
// Programs that were built with MPICH run under it. It differs from the real one in these ways:
//
//   - mpirun_rsh itself serves PMI, so PMI_PORT names its host, and the messages after MPI_Abort are fewer.
//   - The usage text is one line, and the start has no time limit.
//   - It exits with 99 for what it does not imitate, such as -debug, -config and Slurm's allocation.
package rshtest

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

// Versions are the releases that it stands in for. The first takes -ssh and -rsh, and the second -launcher.
var Versions = []string{"2.3.5", "2.3.7"}

// Install returns a folder for PATH that holds mpirun_rsh of one of Versions.
func Install(t testing.TB, version string) string {
	t.Helper()
	st.Need(t, "gcc")
	return st.Build(t, "mvapich2-"+version, "sh", "e2e/internal/rshtest/src/build.sh", version, "OUT")
}
