package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAttributeFlagsAreTypedByTheSchedulersOwnLauncher(t *testing.T) {
	t.Parallel()
	home := st.NewHome(t)
	home.Define("siterun", "extends = 'mpiexec'\n[attributes.tag]\n[run.options]\ntag = ['--tag', '{{.attributes.tag}}']\n")
	home.Define("site", "extends = 'local'\nlauncher = 'siterun'\n")
	require.Zero(t, home.Run("managers", "add", "site", "site").Code)
	outcome := home.Run("run", "--dry-run", "-m", "site", "-n", "2", "-a", "tag=7", "true")
	require.Zero(t, outcome.Code, outcome.Stderr)
	require.Contains(t, outcome.Stdout, "--tag 7")
}
