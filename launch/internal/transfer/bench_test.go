//go:build unix

package transfer

import (
	"fmt"
	"os/exec"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"slipway/cmd/bench/figure"
)

// BenchmarkUnchanged syncs 10,000 unchanged files in turn with rsync -a.
// Over SSH, both go through one ControlMaster and two gateways.
func BenchmarkUnchanged(b *testing.B) {
	b.Run("local", func(b *testing.B) { raceRsync(b, "on one machine", newFixture(b), b.TempDir()) })
	b.Run("ssh", func(b *testing.B) {
		s, ssh := newRemoteFixture(b)
		raceRsync(b, "through two gateways", s, "-e", shellescape.QuoteCommand(ssh), "forge:mirror")
	})
}

func raceRsync(b *testing.B, route string, s *fixture, target ...string) {
	args := append([]string{"-a", s.here + "/"}, target...)
	source := files{".gitignore": "*.o\n*.mod\n/build/\n"}
	for i := range 10_000 {
		source[fmt.Sprintf("src/part%d/module%d/file%d.c", i/1000, i/50, i)] = fmt.Sprintf("int f%d;\n", i)
	}
	source.write(b, s.here)
	rsync := func() { require.NoError(b, exec.Command(need(b, "rsync"), args...).Run()) }
	rsync()
	s.sync()

	var ours, theirs []float64
	for b.Loop() {
		ours = append(ours, figure.Milliseconds(func() { require.Zero(b, s.sync()) }))
		theirs = append(theirs, figure.Milliseconds(rsync))
	}
	figure.Ratio(b, "syncing 10,000 unchanged files, the copy alone, "+route,
		figure.Median(ours), "ms", "rsync", figure.Median(theirs), 2)
}
