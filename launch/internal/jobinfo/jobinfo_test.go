package jobinfo

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/description"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// oneJob is a Source that has the same answer for every id.
type oneJob resourcemgr.JobDetails

func (j oneJob) Details(context.Context, string, int) (resourcemgr.JobDetails, error) {
	return resourcemgr.JobDetails(j), nil
}

func TestAJobsLaunchIsTheOneThatRuns(t *testing.T) {
	source := oneJob{
		Job:      resourcemgr.Job{Launch: []byte(`{"program":"a","cwd":"/app"}`)},
		Findings: []byte(`{"isolated":{"cwd":"/app.1"}}`),
	}
	job, err := ReadSingle(t.Context(), source, "j", new(2))
	require.NoError(t, err)
	assert.Equal(t, "/app.1", job.Description.Cwd)
	assert.Equal(t, 2, job.TaskIndex)

	_, err = Read(t.Context(), source, "j", new(-1))
	assert.ErrorContains(t, err, "cannot be negative")
}

func TestAnAdoptedJobHasAnEmptyLaunch(t *testing.T) {
	job, err := Read(t.Context(), oneJob{}, "j", nil)
	require.NoError(t, err)
	assert.Equal(t, &description.Description{}, job.Description)
	assert.Equal(t, resourcemgr.NoTask, job.TaskIndex)
}

func TestAStateComesWithItsMostTellingCause(t *testing.T) {
	status := lifecycle.Status{State: lifecycle.Failed, ExitCode: new(3)}
	assert.Equal(t, "failed (exit code 3)", State(status))
	status.Signal = "TERM"
	assert.Equal(t, "failed (signal TERM)", State(status))
	status.Reason = lifecycle.Timeout
	assert.Equal(t, "failed (timeout)", State(status))
}
