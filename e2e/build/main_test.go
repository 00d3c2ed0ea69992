// Package build tests sync, build and fetch, and their conflicts. It needs make, CMake and a C compiler.
// The tests of another host need root and sshd.
package build

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
