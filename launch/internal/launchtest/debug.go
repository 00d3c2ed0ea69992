package launchtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/relay"
)

// Main is the TestMain of a package whose tests debug. The test binary then serves as the relay.
func Main(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "relay" {
		// os.Exit would print a warning about coverage, which the relay's caller takes for its answer.
		syscall.Exit(relay.Main(os.Args[2:]))
	}
	m.Run()
}

// program prints a line, and exits with 3. With the argument "wait" it waits for a signal, and with "crash" it crashes.
const program = `#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>
int answer = 3;
int main(int argc, char **argv) {
  struct rlimit none = {0, 0};
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  dprintf(1, "ready\n");
  if (argc > 1 && *argv[1] == 'c') *(volatile int *)0 = 0;
  if (argc > 1 && *argv[1] == 'w') for (int i = 0; i < 600; i++) sleep(1);
  return answer;
}
`

// The lines of main.c on which NewDebugging's program crashes, waits and returns.
const (
	CrashLine  = 11
	WaitLine   = 12
	ReturnLine = 13
)

// NewDebugging is New with a relay, and with the program ./main, built from main.c. The package must use Main.
func NewDebugging(t *testing.T) *Env {
	if runtime.GOOS != "linux" {
		t.Skip("relays run on Linux")
	}
	Need(t, "gcc", "gdb")
	e := New(t)
	self, err := os.Executable()
	require.NoError(t, err)
	// A script is quicker to install than the test binary.
	script := e.Write("relays/slipway-linux-"+runtime.GOARCH, "#!/bin/sh\nexec "+shellescape.Quote(self)+` "$@"`)
	t.Setenv("SLIPWAY_RELAYS", filepath.Dir(script))
	source := e.Write("main.c", program)
	output, err := exec.Command("gcc", "-gdwarf-4", "-o", filepath.Join(e.Dir, "main"), source).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return e
}
