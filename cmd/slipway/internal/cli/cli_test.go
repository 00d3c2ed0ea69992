package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// These tests change the process's variables, folder and standard streams, so none of them is parallel.

// newHome gives the test an empty home folder, which is also the present one.
func newHome(t *testing.T) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "SLIPWAY_DEFINITIONS"} {
		t.Setenv(name, "")
	}
	t.Chdir(home)
	return home
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// capture returns what act prints.
func capture(t *testing.T, act func()) (stdout, stderr string) {
	folder := t.TempDir()
	for name, stream := range map[string]**os.File{"stdout": &os.Stdout, "stderr": &os.Stderr} {
		file, err := os.Create(filepath.Join(folder, name))
		require.NoError(t, err)
		defer file.Close()
		defer func(original *os.File) { *stream = original }(*stream)
		*stream = file
	}
	act()
	return readFile(t, filepath.Join(folder, "stdout")), readFile(t, filepath.Join(folder, "stderr"))
}

type outcome struct {
	code           int
	stdout, stderr string
}

// slipway runs a command line in this process. The words of line are split at spaces, and those of more are not.
func slipway(t *testing.T, line string, more ...string) (result outcome) {
	result.stdout, result.stderr = capture(t, func() {
		result.code = execute(context.Background(), "1.2.3", nil, append(strings.Fields(line), more...))
	})
	return result
}
