//go:build linux

package remote

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/internal/sshlink"
	"slipway/resourcemgr/sshtest"
)

func TestALinkEndsOnceItsNewShellsAllExit(t *testing.T) {
	chain := sshtest.StartAny(t, sshtest.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	l, err := Open(ctx, &sshlink.Dialer{Host: "forge", ConfigFile: chain.Config})
	require.NoError(t, err)
	defer l.Close()
	require.NoError(t, l.await(ctx, func() bool { return len(l.shells) == warmShells }))
	require.NoError(t, os.WriteFile(filepath.Join(chain.Home, ".bashrc"), []byte("echo Your account is closed; exit 1\n"), 0o644))
	l.change(func() {
		for _, w := range slices.Clone(l.shells) {
			l.drop(w)
		}
	})
	require.NoError(t, l.await(ctx, func() bool { return l.sessions == 0 }))
	l.change(func() { l.lastEnd = time.Now().Add(-lingering) })
	_, err = l.acquire(ctx, false)
	assert.ErrorContains(t, err, "Your account is closed")
}
