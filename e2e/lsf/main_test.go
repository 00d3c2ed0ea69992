//go:build unix

// Package lsf tests what jobs ask of the versions and set-ups of LSF. Its commands are stand-ins that follow IBM's
// manual and volclava's source, so it needs only a POSIX shell.
package lsf

import (
	"os"
	"path/filepath"
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

// TestMain is also each stand-in, since those are links to the test's binary.
func TestMain(m *testing.M) {
	if command := standIns[filepath.Base(os.Args[0])]; command != nil {
		os.Exit(runStandIn(command))
	}
	st.Main(m)
}
