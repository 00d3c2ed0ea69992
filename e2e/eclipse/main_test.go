//go:build linux

// Package eclipse runs the Eclipse plug-in in the workbench that .ci/eclipse assembles, under Xvfb.
// The steps of each test are a scenario in editors/eclipse/test.
package eclipse

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

func TestMain(m *testing.M) { st.Main(m) }
