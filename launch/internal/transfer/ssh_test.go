//go:build unix

package transfer

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/resourcemgr/sshtest"
)

// newRemoteFixture has its host behind two gateways, under an ordinary account. It
// also returns the ssh command that leads there, through a ControlMaster.
func newRemoteFixture(t testing.TB) (*fixture, []string) {
	chain := sshtest.Start(t, sshtest.Options{Gateways: 2})
	// A Shell's output holds no banner.
	remove(t, chain.Home, ".bashrc")
	socket := filepath.Join(filepath.Dir(chain.Config), "master")
	ssh := []string{"ssh", "-F", chain.Config, "-S", socket, "-o", "BatchMode=yes"}
	master := exec.Command(ssh[0], slices.Concat(ssh[1:], []string{"-M", "-N", "forge"})...)
	require.NoError(t, master.Start())
	t.Cleanup(func() {
		_ = master.Process.Kill()
		_ = master.Wait()
	})
	require.Eventually(t, func() bool {
		_, err := os.Stat(socket)
		return err == nil
	}, time.Minute, 5*time.Millisecond)

	s := newFixture(t)
	s.there, s.manifests = filepath.Join(chain.Home, "it's here"), filepath.Join(chain.Home, "manifests")
	s.run = func(ctx context.Context, script string, stdin io.Reader, stdout io.Writer) error {
		var stderr strings.Builder
		args := slices.Concat(ssh[1:], []string{"forge", "exec sh -c " + shellescape.Quote(script)})
		cmd := exec.CommandContext(ctx, ssh[0], args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%w: %s", err, &stderr)
		}
		return nil
	}
	return s, ssh
}

func TestThereAndBackOverSSH(t *testing.T) {
	s, _ := newRemoteFixture(t)
	source := oddNames()
	source["old.c"] = "int old;"
	source.write(t, s.here)
	assert.Equal(t, len(source), s.sync().Files)
	remove(t, s.here, "old.c")
	assert.Equal(t, Summary{Removed: 1}, s.sync())
	assert.Equal(t, read(t, s.here), read(t, s.there))

	back := t.TempDir()
	options := FetchOptions{From: s.there, Paths: []string{"."}, To: back}
	_, warnings, err := Fetch(t.Context(), s.run, options, activity.Ignore)
	require.NoError(t, err)
	assert.Empty(t, warnings)
	assert.Equal(t, read(t, s.here), read(t, back))
}
