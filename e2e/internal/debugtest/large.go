package debugtest

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

// LargeProgram builds large.cpp for MPICH, with 70 MB of debug information. That takes some seconds.
func LargeProgram(t testing.TB) string {
	t.Helper()
	st.Need(t, "gdb", "g++", "mpicxx.mpich", "perl")
	return st.Build(t, "debugged-large", "sh", "e2e/internal/debugtest/large.sh", Source(""), "OUT")
}
