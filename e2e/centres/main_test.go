// Package centres tests the habits of real centres and their users, on a real Slurm and sshd: a home folder that
// compute nodes lack, a file system without flock, profiles that start another shell, and conda.
// It needs root, Slurm, sshd, MPICH, Lmod, zsh, tcsh and micromamba.
package centres

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
