//go:build unix

package transfer

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"
)

// BenchmarkUnchanged syncs 10,000 unchanged files in turn with rsync -a. The
// target for x-rsync, the ratio of their times, is at most 2.
// Over SSH, both go through one ControlMaster and two gateways.
func BenchmarkUnchanged(b *testing.B) {
	b.Run("local", func(b *testing.B) { raceRsync(b, newSite(b), b.TempDir()) })
	b.Run("ssh", func(b *testing.B) {
		s, ssh := newRemoteSite(b)
		raceRsync(b, s, "-e", shellescape.QuoteCommand(ssh), "forge:mirror")
	})
}

func raceRsync(b *testing.B, s *site, target ...string) {
	args := append([]string{"-a", s.here + "/"}, target...)
	source := files{".gitignore": "*.o\n*.mod\n/build/\n"}
	for i := range 10_000 {
		source[fmt.Sprintf("src/part%d/module%d/file%d.c", i/1000, i/50, i)] = fmt.Sprintf("int f%d;\n", i)
	}
	source.write(b, s.here)
	rsync := func() time.Duration {
		start := time.Now()
		require.NoError(b, exec.Command(need(b, "rsync"), args...).Run())
		return time.Since(start)
	}
	rsync()
	s.sync()

	var theirs time.Duration
	for b.Loop() {
		require.Zero(b, s.sync())
		b.StopTimer()
		theirs += rsync()
		b.StartTimer()
	}
	b.ReportMetric(float64(theirs)/float64(b.N), "rsync-ns/op")
	b.ReportMetric(float64(b.Elapsed())/float64(theirs), "x-rsync")
}
