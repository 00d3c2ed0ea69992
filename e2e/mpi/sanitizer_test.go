//go:build linux

package mpi

import (
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestASanitizedProgramsLabelledLinesArriveAtOnceAndItsOptionsHold(t *testing.T) {
	c := st.Serve(t)
	st.Need(t, "stdbuf", "gcc")
	program := st.Build(t, "sanitized", "gcc", "-fsanitize=address", "-o", "OUT", "testdata/programs/sanitized.c")
	id := c.Submit(M{"program": program, "labelOutput": true, "env": M{"ASAN_OPTIONS": "symbolize=0:exitcode=42"}}).ID
	require.Equal(t, "[0] live\n", c.Sees(id, "live\n"))
	c.Write("go", "")
	require.Equal(t, "failed 42", c.Wait(id).End())
}
