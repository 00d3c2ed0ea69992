package install

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/relay"
)

// newInstaller returns an Installer for this machine, whose relays are the given scripts by architecture.
func newInstaller(t *testing.T, scripts map[string]string) (installer Installer, copies *int) {
	supplied := t.TempDir()
	t.Setenv("SLIPWAY_RELAYS", supplied)
	for arch, script := range scripts {
		require.NoError(t, os.WriteFile(filepath.Join(supplied, relayName(arch)), []byte("#!/bin/sh\n"+script), 0o600))
	}
	copies = new(0)
	return Installer{
		Host:      "forge",
		Directory: t.TempDir(),
		Progress:  func(int64, string) { *copies++ },
		Shell: func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
			cmd := exec.CommandContext(ctx, "sh", "-c", script)
			cmd.Stdin, cmd.Stdout = stdin, stdout
			return cmd.Run()
		},
	}, copies
}

var working = "echo " + shellescape.Quote(relay.Protocol)

func TestEachRelayIsCopiedOnce(t *testing.T) {
	installer, copies := newInstaller(t, map[string]string{runtime.GOARCH: working, "vax": "exit 1"})
	for range 2 {
		relays, err := installer.Install(t.Context(), "vax")
		require.NoError(t, err)
		assert.FileExists(t, relays.Hub)
		assert.FileExists(t, relays.Ranks)
		assert.Contains(t, relays.Ranks, "slipway-linux-vax-")
		assert.Equal(t, 2, *copies)
	}
	_, err := installer.Install(t.Context(), "pdp11")
	assert.ErrorContains(t, err, "GOARCH=pdp11 go build")
}

func TestARelayThatDoesNotWorkIsNotKept(t *testing.T) {
	installer, _ := newInstaller(t, map[string]string{runtime.GOARCH: "echo libc is too old"})
	_, err := installer.Install(t.Context(), "")
	assert.ErrorContains(t, err, "libc is too old")
	entries, err := os.ReadDir(installer.folder())
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestTheRemainsOfAnOldCopyAreRemoved(t *testing.T) {
	installer, _ := newInstaller(t, map[string]string{runtime.GOARCH: working})
	require.NoError(t, os.Mkdir(installer.folder(), 0o700))
	old := filepath.Join(installer.folder(), ".slipway-linux-amd64-0a.1")
	underWay := filepath.Join(installer.folder(), ".slipway-linux-amd64-0a.2")
	require.NoError(t, os.WriteFile(old, nil, 0o600))
	require.NoError(t, os.WriteFile(underWay, nil, 0o600))
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().AddDate(0, 0, -3)))

	_, err := installer.Install(t.Context(), "")
	require.NoError(t, err)
	assert.NoFileExists(t, old)
	assert.FileExists(t, underWay)
}
