// Package forward tests forwarded ports. It needs root, sshd, Slurm and gdb.
package forward

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
