//go:build linux

package slurm

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// Nothing that Slurm shows of these jobs names their folders.
func TestSlurmWithASitesOwnSubmitCommand(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Close()
	s.Define("slurm", `
extends = "slurm"
commands.submit.argv = ["sbatch", "--parsable", "--output=/dev/null"]
commands.submit.stdin = "{{.jobScript}}"
`)
	s.Client = s.Serve()
	job := s.Submit(slurmtest.Shell("true", M{"hold": true}))
	s.Changed(job.ID, func(job st.Job) bool { return job.NativeState == "PENDING" })
	s.Do("job/cancel", M{"id": job.ID})
	assert.Equal(t, "cancelled", s.Wait(job.ID).End())
	assert.Contains(t, s.SlurmState(job.NativeID), "CANCELLED")
}
