package checkers

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// oneJob is the record of a job that has completed under UBSan, on a host that is out of reach.
type oneJob struct{ resourcemgr.JobDetails }

func unheard(activity.Activity) {}

func newJob(t *testing.T) (*oneJob, *Collector) {
	j := &oneJob{}
	j.ID, j.State, j.Directory = "a", lifecycle.Completed, t.TempDir()
	j.Check = &resourcemgr.Check{Tool: "ubsan", State: resourcemgr.CheckPending}
	j.Findings = []byte(`{"checker": {"format": "ubsan"}}`)
	return j, &Collector{Jobs: j, Hosts: j, Records: j}
}

func (j *oneJob) Details(context.Context, string, int) (resourcemgr.JobDetails, error) {
	return j.JobDetails, nil
}

func (j *oneJob) Of(context.Context, string) (*resourcemgr.JobHost, error) {
	return nil, errors.New("no route to forge")
}

func (j *oneJob) SaveCheck(_ resourcemgr.Job, checked resourcemgr.Checked) error {
	j.Check = &checked.Check
	return nil
}

func TestReportsThatAreOutOfReachStayPending(t *testing.T) {
	j, collector := newJob(t)
	j.Kept = t.TempDir()
	check := collector.Complete(t.Context(), j.Job, false, unheard).Check
	assert.Equal(t, resourcemgr.CheckPending, check.State)
	assert.Equal(t, []string{"the reports cannot be read now: no route to forge"}, check.Notes)
}

func TestAnIncompleteCheckIsReadAgainOnlyOnRequest(t *testing.T) {
	j, collector := newJob(t)
	state := func(again bool) any { return collector.Complete(t.Context(), j.Job, again, unheard).Check.State }
	assert.Equal(t, resourcemgr.CheckIncomplete, state(false))

	late := filepath.Join(j.Directory, "profile")
	require.NoError(t, os.Mkdir(late, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(late, "started.0.7"), []byte("/p/solver\n"), 0o600))
	assert.Equal(t, resourcemgr.CheckIncomplete, state(false))
	assert.Equal(t, resourcemgr.CheckClean, state(true))
}
