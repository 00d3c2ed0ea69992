// Package gridengine tests the definition of Grid Engine on real clusters. It needs root and .ci/gridengine.
package gridengine

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
