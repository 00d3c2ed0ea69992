// Package allocations tests what a user does with an allocation, on a real Slurm. It needs root, Slurm, MPICH and gdb.
package allocations

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
