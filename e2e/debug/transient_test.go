//go:build linux

package debug

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// Slurm says SIGNALING until every node of a job has confirmed a STOP or a CONT. Here the second does not answer.
func TestStacksAreTakenWhileSlurmSaysSignaling(t *testing.T) {
	st.Need(t, "gdb")
	s := slurmtest.Serve(t)
	job := s.Running(slurmtest.Shell(`echo "rank $SLIPWAY_RANK is ready"; exec sleep 600`, M{
		"launcher": "srun", "resources": M{"nodes": 2, "ranks": 2},
	}))
	s.Sees(job.ID, "rank 0 is ready")
	s.Sees(job.ID, "rank 1 is ready")
	signalDaemon := func(signal string) {
		s.Cluster.RunOn("n2", "sh", "-c", `kill -s "$0" "$(cat "$1")"`, signal, s.Cluster.Path("n2.pid"))
	}
	signalDaemon("STOP")
	defer signalDaemon("CONT")
	st.Until(t, "the state SIGNALING", func() bool {
		s.Cluster.Run("scancel", "--signal=CONT", job.NativeID)
		return s.Cluster.Run("squeue", "--noheader", "--format=%T") == "SIGNALING"
	})
	assert.Len(t, st.Call[jobStacks](s.Client, "debug/stacks", M{"id": job.ID, "ranks": "0"}).Groups, 1)
}
