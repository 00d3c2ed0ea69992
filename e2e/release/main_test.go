// Package release tests the packages that cmd/release builds, and go install. It needs the tools of a release.
package release

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
