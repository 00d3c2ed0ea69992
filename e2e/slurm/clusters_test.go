//go:build linux

package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestSlurmCancelsOnAClusterThatNoReplyNamed(t *testing.T) {
	t.Parallel()
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{Accounting: true}), nil)
	startOtherCluster(s)
	there := func(nativeID string) string {
		return s.Cluster.Run("squeue", "--clusters=other", "--noheader", "--states=all", "--format=%T", "--jobs="+nativeID)
	}
	elsewhere := M{"attributes": M{"directives": []string{"--clusters=other"}}}
	unrelated := []string{s.Sbatch("--hold", "--wrap=true"), s.Sbatch("--hold", "--wrap=true")}

	terminal := s.Submit(slurmtest.Shell("true", elsewhere, M{"interactive": true}))
	require.Equal(t, unrelated[0], terminal.NativeID)
	s.Do("job/cancel", M{"id": terminal.ID})
	assert.Equal(t, "cancelled", s.Wait(terminal.ID).End())
	assert.Contains(t, there(terminal.NativeID), "CANCELLED")

	// The first of these has the id of a job on this cluster, and the second has not.
	s.Close()
	s.Define("slurm", "extends = 'slurm'\nparsers.submit.fields.cluster = ''\nremove = ['commands.locate']\ngrace = '1h'")
	s.Client = s.Serve()
	twin := s.Submit(slurmtest.Shell("true", elsewhere))
	single := s.Submit(slurmtest.Shell("true", elsewhere, M{"array": "1-2"}))
	require.Equal(t, unrelated[1], twin.NativeID)
	s.Close()
	s.Define("slurm", "extends = 'slurm'\ngrace = '1h'")
	for _, job := range []st.Job{twin, single} {
		require.Zero(t, s.Run("cancel", job.ID).Code)
	}
	s.Client = s.Serve()
	for _, job := range []st.Job{twin, single} {
		assert.Equal(t, "cancelled", s.Wait(job.ID).End())
		assert.Contains(t, there(job.NativeID), "CANCELLED")
		assert.NotContains(t, there(job.NativeID), "PENDING")
	}
	for _, nativeID := range unrelated {
		assert.Equal(t, "PENDING JobHeldUser", s.SlurmState(nativeID))
	}
}
