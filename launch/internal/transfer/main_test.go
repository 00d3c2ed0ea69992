//go:build unix

package transfer

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "slipway-transfer")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("HOME", home)
	os.Setenv("XDG_CACHE_HOME", home)
	os.Setenv("XDG_CONFIG_HOME", home)
	m.Run()
}

func need(t testing.TB, program string) string {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
		t.Skip(program, "is not installed")
	}
	require.NoError(t, err)
	return path
}

func shellOf(sh, path string) Shell {
	return func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, sh, "-c", script)
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"PATH=" + path}, stdin, stdout, &stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%w: %s", err, &stderr)
		}
		return nil
	}
}

// utilities are all that a host is asked to have.
var utilities = strings.Fields(`sh cat chgrp chmod find grep mkdir mv readlink rm rmdir sha256sum sleep stat tail tar
	touch tr uname xargs`)

// skipIfShort leaves a test to the long run.
func skipIfShort(t *testing.T, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip(reason)
	}
}

// onEachHost runs a test on hosts that have only the utilities, by various makers.
// With -short, it runs the test once, with this machine's own.
func onEachHost(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	if testing.Short() {
		test(t, newFixture(t))
		return
	}
	for _, host := range []string{"dash", "bash", "busybox", "bsdtar"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			bin := t.TempDir()
			for _, name := range utilities {
				program := name
				if host == "busybox" || host == "bsdtar" && name == "tar" || host != "bsdtar" && name == "sh" {
					program = host
				}
				require.NoError(t, os.Symlink(need(t, program), filepath.Join(bin, name)))
			}
			s := newFixture(t)
			s.run = shellOf(filepath.Join(bin, "sh"), bin)
			test(t, s)
		})
	}
}
