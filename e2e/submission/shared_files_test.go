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
	p := newFakeScheduler(t)
	p.submits(`echo "job $id"`)
	job := p.Do("job/submit", once)
	p.start(job, "1")
	st.ForbidTruncation(t, job.Directory+"/started")
	long := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(job.Directory+"/started", long, long))
	p.start(job, "1")
	claim, err := os.Stat(job.Directory + "/started")
	require.NoError(t, err)
	assert.True(t, claim.ModTime().After(job.Submitted.Add(-time.Minute)), "its time is the latest start")
	assert.Equal(t, "ran\nran\n", p.Read("runs"))
}

func TestSendingAgainNeverEmptiesTheScriptOfALateCopy(t *testing.T) {
	p := newFakeScheduler(t)
	st.ForbidTruncation(t, p.interrupt(once).Directory+"/job.sh")
	p.submits(`echo "job $id"`)
	p.start(p.Do("job/submit", once), "1")
	assert.Equal(t, "ran\n", p.Read("runs"))
}
