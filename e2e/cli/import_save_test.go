//go:build unix

package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestImportReplacesASavedLaunchOnlyWhenToldTo(t *testing.T) {
	h := st.ParallelHome(t)
	const saved = "[launch.solve]\nprogram = 'echo'\nargs = ['mine']\n"
	h.Write("slipway.toml", saved)
	h.Write("job.sh", "#!/bin/sh\n#SBATCH --time=10 --mem=1G --constraint=a&b\necho imported\n")

	refused := h.Run("import", "--save", "solve", "job.sh")
	require.Equal(t, 1, refused.Code)
	require.Contains(t, refused.Stderr, "give --replace")
	require.Equal(t, saved, h.Read("slipway.toml"))

	require.Zero(t, h.Run("import", "--save", "solve", "--replace", "job.sh").Code)
	require.NotContains(t, h.Read("slipway.toml"), "mine")
	again := h.Run("import", "--save", "solve", "job.sh")
	require.Zero(t, again.Code, "the same again is no change: %s", again.Stderr)
}
