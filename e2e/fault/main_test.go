// Package fault is the fault run: jobs on a Slurm behind two gateways, while the service, the link and the
// controller fail at random. It needs root, sshd and Slurm.
package fault

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
