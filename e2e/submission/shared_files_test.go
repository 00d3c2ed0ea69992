//go:build linux

package submission

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestARequeueNeverEmptiesTheClaim(t *testing.T) {
	f := newFakeScheduler(t)
	f.submits(`echo "job $id"`)
	job := f.Do("job/submit", once)
	f.start(job, "1")
	st.ForbidTruncation(t, job.Directory+"/started")
	long := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(job.Directory+"/started", long, long))
	f.start(job, "1")
	claim, err := os.Stat(job.Directory + "/started")
	require.NoError(t, err)
	assert.True(t, claim.ModTime().After(job.Submitted.Add(-time.Minute)), "its time is the latest start")
	assert.Equal(t, "ran\nran\n", f.Read("runs"))
}

func TestSendingAgainNeverEmptiesTheScriptOfALateCopy(t *testing.T) {
	f := newFakeScheduler(t)
	st.ForbidTruncation(t, f.interrupt(once).Directory+"/job.sh")
	f.submits(`echo "job $id"`)
	f.start(f.Do("job/submit", once), "1")
	assert.Equal(t, "ran\n", f.Read("runs"))
}
