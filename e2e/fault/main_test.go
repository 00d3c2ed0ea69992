// Package fault is the fault run: jobs on a Slurm behind two gateways, while the service, the login's holder, the
// link, Slurm's daemons, nodes and disks fail at random, and allocations end under their jobs. It needs root, sshd,
// Slurm and its accounting.
package fault

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
