// Package wrapper tests the launch key wrapper. It needs MPICH, gdb, gdbserver, Valgrind, taskset and bubblewrap.
package wrapper

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
