//go:build linux

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

// Nothing that Slurm shows of these jobs names their folders.
func TestSlurmWithASitesOwnSubmitCommand(t *testing.T) {
	s := onSlurm(t)
	s.Close()
	s.Define("slurm", `
extends = "slurm"
commands.submit.argv = ["sbatch", "--parsable", "--output=/dev/null"]
commands.submit.stdin = "{{.jobScript}}"
`)
	s.Client = s.Serve()
	job := s.Submit(slurmLaunch("true", M{"hold": true}))
	s.Changed(job.ID, func(job st.Job) bool { return job.NativeState == "PENDING" })
	s.Do("job/cancel", M{"id": job.ID})
	assert.Equal(t, "cancelled", s.Wait(job.ID).End())
	assert.Contains(t, s.slurmSays(job.NativeID), "CANCELLED")
}
