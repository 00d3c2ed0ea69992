//go:build linux

package remote

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/sshtest"
)

func TestALinkEndsOnceItsNewShellsAllExit(t *testing.T) {
	t.Parallel()
	chain := sshtest.StartAny(t, sshtest.Options{})
	l := open(t, chain)
	ctx := t.Context()
	require.NoError(t, l.waitUntil(ctx, func() bool { return len(l.shells) == warmShells }))
	writeHomeFile(t, chain, ".bashrc", "echo Your account is closed; exit 1\n")
	l.change(func() {
		for _, w := range slices.Clone(l.shells) {
			l.drop(w)
		}
	})
	require.NoError(t, l.waitUntil(ctx, func() bool { return l.sessions == 0 }))
	l.change(func() { l.lastEnd = time.Now().Add(-sessionLinger) })
	_, err := l.acquire(ctx, forCommand)
	assert.ErrorContains(t, err, "Your account is closed")
}
