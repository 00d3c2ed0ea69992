// Package slurm tests the definition of Slurm on real clusters. It needs root, Slurm, slurmdbd and MariaDB.
package slurm

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
