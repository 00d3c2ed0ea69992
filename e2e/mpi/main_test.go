// Package mpi tests the launchers. It needs MPICH, Open MPI, MVAPICH and Intel MPI, and for two nodes root and Slurm.
package mpi

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
