package debugtest

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// Source returns the path of a file in testdata/programs/debug.
func Source(name string) string {
	return filepath.Clean(st.Repository("testdata/programs/debug", name))
}

// Line returns the number of the line that has @mark.
func Line(t testing.TB, source, mark string) int {
	t.Helper()
	text, err := os.ReadFile(source)
	require.NoError(t, err)
	before, _, found := strings.Cut(string(text), "@"+mark)
	require.True(t, found, mark)
	return strings.Count(before, "\n") + 1
}

// Program builds one of the MPI programs with -g, where every account can read it.
func Program(t testing.TB, mpi, source string) string {
	t.Helper()
	compiler := map[string]string{".c": "mpicc.", ".cpp": "mpicxx.", ".f90": "mpif90."}[filepath.Ext(source)] + mpi
	st.Need(t, "gdb", compiler)
	library := st.Build(t, "libtwice.so", "gcc", "-g", "-shared", "-fPIC", "-o", "OUT", Source("libtwice.c"))
	return st.Build(t, "debugged-"+mpi+"-"+source, compiler, "-g", "-o", "OUT", Source(source), library)
}

// Launch returns a launch of such a program, with further keys.
func Launch(t testing.TB, mpi, source string, ranks int, more ...st.M) st.M {
	t.Helper()
	launch := st.M{"program": Program(t, mpi, source), "launcher": mpi, "resources": st.M{"ranks": ranks}}
	if mpi == "openmpi" {
		launch["attributes"] = st.M{"allowRoot": true}
	}
	for _, keys := range more {
		maps.Copy(launch, keys)
	}
	return launch
}
