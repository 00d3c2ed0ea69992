package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSetAsideLosesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.lua")
	require.NoError(t, setAside(path))
	for _, text := range []string{"first", "second"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		require.NoError(t, setAside(path))
	}
	require.NoFileExists(t, path)
	for suffix, want := range map[string]string{"~": "first", "~~": "second"} {
		text, err := os.ReadFile(path + suffix)
		require.NoError(t, err)
		require.Equal(t, want, string(text))
	}
}
