// Package cli tests the command line on this machine. It needs only a POSIX shell.
package cli

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
