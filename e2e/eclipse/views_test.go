//go:build linux

package eclipse

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

func TestTheViewsLogInToSlurmAndShowItsJobs(t *testing.T) {
	st.Need(t, "gcc", "valgrind")
	const password, code = "pass & word", "314159"
	cluster := slurmtest.Start(t, slurmtest.Options{})
	chain := cluster.StartLoginNode(t, sshtest.Options{Password: password, Code: code})
	require.NoError(t, os.Truncate(chain.KnownHosts, 0))
	h := st.NewHome(t)
	require.NoError(t, os.CopyFS(h.Path("waves"), os.DirFS("testdata/waves")))
	runScenario(t, h, "ViewsScenario", "sshConfig="+chain.Config, "password="+password, "code="+code)

	// The home has the workspace, Eclipse's log and Slipway's state.
	search := exec.Command("grep", "-rlF", "-D", "skip", password, filepath.Dir(h.Dir))
	files, _ := search.Output()
	require.Equal(t, 1, search.ProcessState.ExitCode(), "the password is stored in %s", files)
}

func TestTheSystemViewHoldsThousandsOfNodesAndJobs(t *testing.T) {
	h := st.NewHome(t)
	require.NoError(t, os.CopyFS(h.Config+"/definitions", os.DirFS("testdata/large")))
	runScenario(t, h, "LargeSystemScenario")
}
