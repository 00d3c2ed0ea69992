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

func TestAProfileThatBreaksLeavesTheLinkToThoseWhoHaveIt(t *testing.T) {
	t.Parallel()
	chain := sshtest.StartAny(t, sshtest.Options{})
	l := open(t, chain)
	h, err := l.Host(t.Context(), "", "")
	require.NoError(t, err)
	require.NoError(t, l.waitUntil(t.Context(), func() bool { return len(l.shells) == warmShells }))

	writeHomeFile(t, chain, ".bashrc", "echo A slip of the pen; exit 1\n")
	_, err = l.Host(t.Context(), "", "")
	require.ErrorContains(t, err, "A slip of the pen")
	require.NoError(t, l.Err())
	writeHomeFile(t, chain, ".bashrc", "")
	assert.Equal(t, "still here\n", output(t, h, sh("echo still here")))
	_, err = l.Host(t.Context(), "", "")
	assert.NoError(t, err)
}
