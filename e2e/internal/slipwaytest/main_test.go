//go:build unix

package slipwaytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { Main(m) }

func TestTheBinaryRuns(t *testing.T) {
	assert.Regexp(t, `^slipway \S+\n$`, NewHome(t).Run("--version").Stdout)
}

func TestASecondRunIsNeitherCachedNorLinkedAgain(t *testing.T) {
	if sharedFolder() == scratch {
		t.Skip("this user has no cache folder")
	}
	run := func() os.FileInfo {
		output, err := exec.Command("go", "test", "-vet=off", "-run=^TestTheBinaryRuns$", ".").CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.NotContains(t, string(output), "(cached)")
		binary, err := os.Stat(filepath.Join(sharedFolder(), "slipway"))
		require.NoError(t, err)
		return binary
	}
	first, second := run(), run()
	assert.True(t, os.SameFile(first, second), "the binary was linked again")
}
