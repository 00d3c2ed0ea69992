// Package bench holds the benchmarks that cmd/bench runs. It has no tests.
package bench

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
