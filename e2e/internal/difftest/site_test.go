package difftest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// TestSite compares on a cluster that the tests have not made. It uses the scheduler and the slipway that are in PATH,
// and works in a new folder under the current one, which compute nodes must see.
func TestSite(t *testing.T) {
	words := strings.Fields(os.Getenv("SLIPWAY_TEST_SITE"))
	if len(words) == 0 {
		t.Skip("SLIPWAY_TEST_SITE names no scheduler")
	}
	program, err := exec.LookPath("slipway")
	require.NoError(t, err)
	current, err := os.Getwd()
	require.NoError(t, err)
	current, err = filepath.EvalSymlinks(current)
	require.NoError(t, err)
	root, err := os.MkdirTemp(current, "difftest")
	require.NoError(t, err)
	home := &st.Home{
		T:       t,
		Dir:     filepath.Join(root, "work"),
		Config:  filepath.Join(root, "config/slipway"),
		State:   filepath.Join(root, "state/slipway"),
		Env:     []string{"HOME=" + os.Getenv("HOME"), "SLIPWAY_DEFINITIONS=" + os.Getenv("SLIPWAY_DEFINITIONS")},
		Program: program,
	}
	require.NoError(t, os.Mkdir(home.Dir, 0o700))

	Compare(t, home, words[0], append([]string{"--directory", filepath.Join(root, "manager")}, words[1:]...)...)
	if !t.Failed() {
		require.NoError(t, os.RemoveAll(root))
	}
}
