//go:build linux

package editors

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/releasetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
)

var subjects = flag.String("subjects", "", "the files of editors/vscode/test/steps to run, such as form,jobs")

// unpackExtension builds the extension into a folder, with the program for this machine alone.
func unpackExtension(h *st.Home, folder string) {
	t, source := h.T, st.Repository("editors/vscode")
	build := exec.Command("node", "build.mjs", folder+"/dist")
	build.Dir = source
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	h.Write(folder+"/package.json", st.ReadFile(source+"/package.json"))
	require.NoError(t, os.CopyFS(folder+"/media", os.DirFS(source+"/media")))
	require.NoError(t, os.Mkdir(folder+"/bin", 0o700))
	require.NoError(t, os.Symlink(st.Binary(t), folder+"/bin/slipway-linux-"+runtime.GOARCH))
}

// startEditor installs the extension in VS Code, and returns the address of that.
// It takes the package of a release if there is one: to build one would take longer than the test.
func startEditor(h *st.Home, codeServer, password string, settings M) string {
	t, data := h.T, filepath.Join(filepath.Dir(h.Dir), "editor")
	text, err := json.Marshal(settings)
	require.NoError(t, err)
	h.Write(data+"/User/settings.json", string(text))
	h.Write(data+"/Machine/settings.json", string(text))
	editor := func(args ...string) *exec.Cmd {
		args = append(args, "--user-data-dir", data, "--extensions-dir", data+"/extensions", "--config", data+"/config.yaml")
		cmd := exec.Command(codeServer, args...)
		// It has a Node.js of its own, and no gallery to ask.
		cmd.Env = append(h.Command().Env,
			"PATH="+filepath.Dir(codeServer)+":"+os.Getenv("PATH"),
			"PASSWORD="+password,
			"EXTENSIONS_GALLERY={}",
			"XDG_DATA_HOME="+data,
		)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
		return cmd
	}
	if os.Getenv("SLIPWAY_TEST_RELEASE") == "" {
		unpackExtension(h, data+"/extensions/slipway")
	} else {
		output, err := editor("--install-extension", releasetest.File(t, "slipway-%s.vsix")).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}

	server := editor("--bind-addr", "127.0.0.1:0", "--auth", "password",
		"--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy")
	log, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL), server.Wait() })
	listening := regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return found[1]
		}
	}
	require.FailNow(t, "code-server has not started")
	return ""
}

// The steps are in editors/vscode/test/steps.
// No other test of the package runs beside it, since a browser and an editor are load enough.
func TestVSCodeTakesANewUserFromLoginToProfile(t *testing.T) {
	st.Need(t, "node", "npm", "chromium", "gdb", "valgrind", "mpicc", "gfortran", "python3")
	codeServer, extension := cmp.Or(os.Getenv("SLIPWAY_TEST_CODE_SERVER"), "code-server"), st.Repository("editors/vscode")
	python := filepath.Join(os.Getenv("SLIPWAY_TEST_PYTHON"), "bin/python")
	st.Need(t, codeServer, python)
	if _, err := os.Stat(extension + "/node_modules/playwright-core"); err != nil {
		st.Missing(t, "the extension's packages are not installed; run npm ci in editors/vscode")
	}
	cluster := slurmtest.Start(t, slurmtest.Options{})
	chain := cluster.StartLoginNode(t, sshtest.Options{Gateways: 1, Code: "314159"})
	require.NoError(t, os.Truncate(chain.KnownHosts, 0))
	h, password := st.NewHome(t), rand.Text()
	require.NoError(t, os.CopyFS(h.Path("heat"), os.DirFS(st.Repository("testdata/programs/heat"))))
	address := startEditor(h, codeServer, password, M{
		"slipway.sshConfig":                            chain.Config,
		"workbench.startupEditor":                      "none",
		"chat.disableAIFeatures":                       true,
		"workbench.colorTheme":                         "Default Dark Modern",
		"workbench.secondarySideBar.defaultVisibility": "hidden",
		"remote.autoForwardPorts":                      false,
		"git.enabled":                                  false,
		"editor.minimap.enabled":                       false,
		"terminal.integrated.gpuAcceleration":          "off",
		"debug.openDebug":                              "neverOpen",
		// A tooltip would cover the next row to click, and a page that loads takes the focus from the palette.
		"workbench.hover.delay":                3_600_000,
		"workbench.quickOpen.closeOnFocusLost": false,
	})

	chromium, _ := exec.LookPath("chromium")
	steps := exec.Command("node", extension+"/test/steps.mjs")
	steps.Args = append(steps.Args, strings.Fields(strings.ReplaceAll(*subjects, ",", " "))...)
	steps.Env = append(os.Environ(),
		"CHROMIUM="+chromium,
		"EDITOR_URL="+address,
		"EDITOR_PASSWORD="+password,
		"PROJECT="+h.Path("heat"),
		"CODE=314159",
		"PYTHON="+python,
		"CONFIG_HOME="+filepath.Dir(h.Config),
		"STATE_HOME="+filepath.Dir(h.State),
		"CLUSTER_HOME="+chain.Home,
		"SCREENSHOTS="+cmp.Or(os.Getenv("SLIPWAY_TEST_SCREENSHOTS"), t.TempDir()))
	output, err := steps.CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Logf("%s", output)
	// The service that was started again has shared the login.
	assert.Equal(t, 1, chain.Logins())
	assert.Empty(t, cluster.Run("squeue", "--noheader", "--states=PENDING,RUNNING"))
}
