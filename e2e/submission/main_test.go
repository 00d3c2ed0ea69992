// Package submission tests that a job is submitted and cancelled exactly once, whatever goes wrong. Its
// scheduler is a few shell scripts that each test rewrites, so it needs only a POSIX shell.
package submission

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
