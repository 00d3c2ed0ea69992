// Package debug tests debugging. It needs gdb, gdbserver, MPICH and Open MPI, and for clusters root and Slurm.
package debug

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
