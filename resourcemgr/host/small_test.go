//go:build unix

package host_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
)

func TestOnlySmallPlainFilesAreReadTogether(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	h, err := host.Local(t.Context(), "", "")
	require.NoError(t, err)
	folder := t.TempDir() + "/"
	largest := strings.Repeat("x", 64<<10)
	for name, text := range map[string]string{"small": "one", "empty": "", "largest": largest, "large\n*": largest + "x"} {
		require.NoError(t, os.WriteFile(folder+name, []byte(text), 0o600))
	}
	require.NoError(t, os.Symlink("large\n*", folder+"link"))
	require.NoError(t, syscall.Mkfifo(folder+"pipe", 0o600))

	paths := []string{os.DevNull}
	for _, name := range []string{"small", "absent", "empty", "largest", "large\n*", "link", "pipe"} {
		paths = append(paths, folder+name)
	}
	contents, err := host.ReadSmall(t.Context(), h, paths)
	require.NoError(t, err)
	got := map[string]string{}
	for path, data := range contents {
		got[strings.TrimPrefix(path, folder)] = string(data)
	}
	assert.Equal(t, map[string]string{"small": "one", "absent": "", "empty": "", "largest": largest}, got)
}

func TestNoFileIsTakenForSmallIfFindHasNotLooked(t *testing.T) {
	h := hosttest.New(t)
	h.Install("find", hosttest.Fails(1, "find: unrecognized: -L"))
	_, err := host.ReadSmall(t.Context(), h, []string{"/tmp/large"})
	assert.ErrorContains(t, err, "unrecognized")
}
