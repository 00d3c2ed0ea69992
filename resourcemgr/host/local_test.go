//go:build unix

package host_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
)

func TestTheLocalHostConforms(t *testing.T) {
	// A search for a missing program reads the profile in HOME.
	t.Setenv("HOME", t.TempDir())
	h, err := host.Local(t.Context(), "", "")
	require.NoError(t, err)
	hosttest.Conform(t, h, t.TempDir())
}
