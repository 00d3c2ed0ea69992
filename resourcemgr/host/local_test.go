//go:build unix

package host_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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

func TestLocalCommandsGetTheSetupUnlessTheyComeBeforeIt(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SITE", "before")
	h, err := host.Local(t.Context(), "/bin/sh", "export SITE=after")
	require.NoError(t, err)
	for beforeSetup, want := range map[bool]string{true: "before\n", false: "after\n"} {
		var stdout strings.Builder
		command := host.Command{Argv: []string{"printenv", "SITE"}, BeforeSetup: beforeSetup}
		_, err = h.Run(t.Context(), command, &stdout)
		require.NoError(t, err)
		assert.Equal(t, want, stdout.String())
	}
}

func TestAProgramIsAlsoSoughtInTheProfilesPath(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	require.NoError(t, os.WriteFile(home+"/.profile", []byte(`PATH=$HOME:$PATH`), 0o600))
	require.NoError(t, os.Symlink("/bin/sh", home+"/site-sh"))
	h, err := host.Local(t.Context(), "", "")
	require.NoError(t, err)
	result, err := h.Run(t.Context(), host.Command{Argv: []string{"site-sh", "-c", "exit 4"}}, nil)
	require.NoError(t, err)
	assert.Equal(t, 4, result.ExitCode)
}
