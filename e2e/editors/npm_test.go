//go:build linux

package editors

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestDebugWithTheAdapterTestSupport(t *testing.T) {
	t.Parallel()
	st.Need(t, "node")
	folder := st.Repository("testdata/vscode-client")
	if _, err := os.Stat(folder + "/node_modules/@vscode/debugadapter-testsupport"); err != nil {
		st.Missing(t, "@vscode/debugadapter-testsupport is not installed; run npm ci in testdata/vscode-client")
	}
	service, source := st.NewHome(t).Command(), debugtest.Source("ranks.c")
	program := debugtest.Program(t, "mpich", "ranks.c")
	line := fmt.Sprint(debugtest.Line(t, source, "second"))
	cmd := exec.Command("node", folder+"/adapter.mjs", service.Path, program, source, line)
	cmd.Dir, cmd.Env = service.Dir, service.Env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Equal(t, "ok\n", string(output))
}

// The tests are in editors/vscode/test/unit.
func TestTheExtensionsUnitTests(t *testing.T) {
	t.Parallel()
	st.Need(t, "node")
	folder := st.Repository("editors/vscode")
	if _, err := os.Stat(folder + "/node_modules/esbuild"); err != nil {
		st.Missing(t, "the extension's packages are not installed; run npm ci in editors/vscode")
	}
	output, err := exec.Command("node", folder+"/test/unit.mjs").CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestWithTheVSCodeClient(t *testing.T) {
	t.Parallel()
	st.Need(t, "node")
	folder := st.Repository("testdata/vscode-client")
	if _, err := os.Stat(folder + "/node_modules/vscode-jsonrpc"); err != nil {
		st.Missing(t, "vscode-jsonrpc is not installed; run npm ci in testdata/vscode-client")
	}
	service := st.NewHome(t).Command()
	cmd := exec.Command("node", folder+"/client.mjs", service.Path)
	cmd.Dir, cmd.Env = service.Dir, service.Env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Equal(t, "ok\n", string(output))
}
