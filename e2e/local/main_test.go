// Package local tests jobs on this machine: their ends, output, records and folders. It needs a POSIX shell.
// A few tests need Lmod, other shells, or root to mount a small disk.
package local

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
