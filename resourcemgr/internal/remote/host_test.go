//go:build linux

package remote

import (
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/sshtest"
)

func TestTheSSHHostConforms(t *testing.T) {
	chain := sshtest.StartAny(t, sshtest.Options{})
	l, err := Open(t.Context(), &sshlink.Dialer{Host: "forge", ConfigFile: chain.Config})
	require.NoError(t, err)
	defer l.Close()
	h, err := l.Host(t.Context(), "", "")
	require.NoError(t, err)
	hosttest.Conform(t, h, chain.Home)
}
