// Package htcondor tests the definition of HTCondor, and the guide that builds it, on a real personal pool.
// It needs root and .ci/htcondor.
package htcondor

import (
	"testing"

	st "slipway/e2e/internal/slipwaytest"
)

type M = st.M

func TestMain(m *testing.M) { st.Main(m) }
