//go:build linux

package eclipse

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// startDisplay starts an X server that has no port and wants a cookie, and returns the variables that lead to it.
func startDisplay(t *testing.T) []string {
	// An entry of an authority file is its family, here any, and then four strings, each after its length: the host and
	// the display, here any, the scheme, and the cookie.
	entry := "\xff\xff" + "\x00\x00" + "\x00\x00" + "\x00\x12MIT-MAGIC-COOKIE-1" + "\x00\x10" + rand.Text()[:16]
	authority := filepath.Join(t.TempDir(), "Xauthority")
	require.NoError(t, os.WriteFile(authority, []byte(entry), 0o600))
	// Open MPI's hwloc tries the displays 0 to 9, and a refusal there would show in the output of other tests' jobs.
	for number := 100; number < 150; number++ {
		display := fmt.Sprint(":", number)
		if startXvfb(t, display, authority) {
			return []string{"DISPLAY=" + display, "XAUTHORITY=" + authority}
		}
	}
	require.FailNow(t, "Xvfb has started on no display")
	return nil
}

// startXvfb returns true once the server is ready, and false if it ends, as it does when the display is taken.
func startXvfb(t *testing.T, display, authority string) bool {
	server := exec.Command("Xvfb", display, "-displayfd", "1", "-nolisten", "tcp", "-auth", authority,
		"-screen", "0", "1280x800x24")
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	output, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Signal(syscall.SIGTERM), server.Wait() })
	_, err = bufio.NewReader(output).ReadString('\n')
	return err == nil
}

// runScenario runs a class of editors/eclipse/test in a workbench of the home's user, in the home's working folder.
// The scenario reads each property, which is NAME=VALUE, with Bot.property.
func runScenario(t *testing.T, h *st.Home, scenario string, properties ...string) {
	t.Helper()
	withScenarios(t).runScenario(t, h, scenario, properties...)
}

func (i installation) runScenario(t *testing.T, h *st.Home, scenario string, properties ...string) {
	t.Helper()
	st.Need(t, "Xvfb")
	root := filepath.Dir(h.Dir)
	options := []string{
		"-Duser.home=" + root,
		"-Dscenario=" + scenario,
		"-Dpatience=" + cmp.Or(os.Getenv("SLIPWAY_TEST_ECLIPSE_PATIENCE"), fmt.Sprint(st.Timeout.Seconds())),
		"-Dscreenshots=" + os.Getenv("SLIPWAY_TEST_SCREENSHOTS"),
	}
	for _, property := range properties {
		options = append(options, "-D"+property)
	}
	java := *h
	java.Program = "java"
	cmd := java.Command(append(i.javaArguments(t, options...), "-data", root+"/workspace")...)
	cmd.Env = append(cmd.Env, startDisplay(t)...)
	// GTK would otherwise start a session bus, which outlives the test.
	cmd.Env = append(cmd.Env, "DBUS_SESSION_BUS_ADDRESS=disabled:", "NO_AT_BRIDGE=1", "GDK_BACKEND=x11", "LC_ALL=C.UTF-8")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	require.NoError(t, cmd.Start())
	// This is for a workbench that never gets to the scenario, or never closes. The scenario bounds its own waits.
	defer time.AfterFunc(3*st.Timeout, func() { _ = cmd.Process.Kill() }).Stop()
	err := cmd.Wait()
	t.Log(output.String())
	require.NoError(t, err)
	require.True(t, strings.Contains(output.String(), "The scenario has passed."), "the scenario has not run")
}

func TestTheConnectionShowsErrorsAndProgressAndSurvivesACrash(t *testing.T) {
	h := st.NewHome(t)
	require.NoError(t, os.WriteFile(h.Path("notes.txt"), nil, 0o600))
	runScenario(t, h, "ServiceScenario", "notAProgram="+h.Path("notes.txt"))

	st.Until(t, "the service to end with Eclipse", func() bool {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		return !slices.ContainsFunc(processes, func(process string) bool {
			return h.Started(process) && strings.HasSuffix(st.ReadFile(process+"/cmdline"), "\x00serve\x00")
		})
	})
	assert.Regexp(t, `running.* sleep|sleep.* running`, h.Run("jobs").Stdout)
}
