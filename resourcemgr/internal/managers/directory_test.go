//go:build unix

package managers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host"
)

func TestWorkFoldersComeBeforeScratchAndNoneIsInHome(t *testing.T) {
	root := t.TempDir()
	folder := func(name string) string {
		require.NoError(t, os.MkdirAll(filepath.Join(root, name), 0o700))
		return filepath.Join(root, name)
	}
	folder("work/t01/ada")
	require.NoError(t, os.Symlink(folder("a scratch"), root+"/link"))
	require.NoError(t, os.Symlink(root, folder("trapped")+"/slipway-jobs"))
	for name, value := range map[string]string{
		"HOME":          folder("home/t01/ada"),
		"WORK":          folder("home/t01/ada/work"),
		"WORKDIR":       root + "/absent",
		"MYWORK":        ".",
		"LAB_WORK":      folder("lab"),
		"PBS_O_WORKDIR": folder("submitted"),
		"SCRATCH":       root + "/a scratch",
		"PSCRATCH":      root + "/link",
		"SCRATCH_DIR":   root + "/trapped",
		"LOCAL_SCRATCH": folder("local"),
	} {
		t.Setenv(name, value)
	}
	machine, err := host.Local(t.Context(), "", "")
	require.NoError(t, err)
	found, err := directoriesOutsideHome(t.Context(), machine)
	require.NoError(t, err)
	// The machine may have such folders of its own.
	found = slices.DeleteFunc(found, func(directory string) bool { return !strings.HasPrefix(directory, root) })
	want := []string{root + "/lab/slipway-jobs", root + "/work/t01/ada/slipway-jobs", root + "/a scratch/slipway-jobs"}
	assert.Equal(t, want, found)
}
