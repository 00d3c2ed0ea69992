// Package ssh tests managers on another host, through real OpenSSH servers. It needs root and sshd.
// A few tests have a Slurm on that host.
package ssh

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
