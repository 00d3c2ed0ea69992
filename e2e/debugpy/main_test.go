// Package debugpy tests the debugging of Python. It needs the environment that SLIPWAY_TEST_PYTHON names, with debugpy,
// mpi4py and MPICH.
package debugpy

import (
	"os"
	"path/filepath"
	"testing"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }

// environment returns the folder of the programs of the tests' Python.
func environment(t testing.TB) string {
	t.Helper()
	prefix := os.Getenv("SLIPWAY_TEST_PYTHON")
	if prefix == "" {
		st.Missing(t, "SLIPWAY_TEST_PYTHON names no environment")
	}
	return filepath.Join(prefix, "bin")
}

// launchOf returns the launch of a command within that environment, with further keys.
func launchOf(t testing.TB, command []string, more ...M) M {
	t.Helper()
	env := M{"PATH": environment(t) + ":" + os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE": "1"}
	return st.With(M{"program": command[0], "args": command[1:], "env": env}, more...)
}

// beginRanks begins a session on two ranks of mpi_ranks.py.
func beginRanks(c *st.Client, ending string, more ...M) *debugtest.Session {
	c.T.Helper()
	source := debugtest.Source("mpi_ranks.py")
	launch := launchOf(c.T, []string{"python", source, ending}, M{"launcher": "mpich", "resources": M{"ranks": 2}})
	return debugtest.Begin(c.Adapter(), "launch", source, st.With(launch, more...))
}
