// Package profile tests profiling and instrumented builds. It needs gprof, perf, Valgrind, an MPI and compilers.
package profile

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
