//go:build linux

package gridengine

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// qsub submits a command that Slipway knows nothing of, and returns its id.
func (s *gridSite) qsub(args ...string) string {
	return s.Cluster.Run("qsub", append([]string{"-terse", "-b", "y", "-shell", "n", "-wd", s.Dir}, args...)...)
}

// untilAccounted waits until the accounting file has a record of each id.
func (s *gridSite) untilAccounted(nativeIDs ...string) {
	for _, id := range nativeIDs {
		st.Until(s.T, "the record of job "+id, func() bool { return s.Cluster.Command("qacct", "-j", id).Run() == nil })
	}
}

func TestGridEngineGivesItsIDsToOtherJobs(t *testing.T) {
	s := onGridEngine(t, nil)
	// No job is lost by itself, so each command has to find out whose the id is.
	s.Define("gridengine", "extends = 'gridengine'\ngrace = '1h'")
	adopt := func(nativeID string) st.Job { return s.Do("job/adopt", M{"manager": "grid", "nativeId": nativeID}) }
	submitHeld := func() st.Job {
		id := s.Submit(gridLaunch("true", M{"hold": true})).ID
		return s.Changed(id, func(job st.Job) bool { return job.NativeState == "hqw" })
	}
	succeeds, fails, toCancel, toRelease := submitHeld(), submitHeld(), submitHeld(), submitHeld()
	adopted := adopt(s.qsub("-h", "true"))
	oldRecord := s.qsub("true")
	s.untilAccounted(oldRecord)
	s.Close()

	s.Cluster.LoseState()
	require.Equal(t, succeeds.NativeID, s.qsub("true"))
	require.Equal(t, fails.NativeID, s.qsub("false"))
	for _, job := range []st.Job{toCancel, toRelease, adopted} {
		require.Equal(t, job.NativeID, s.qsub("-h", "true"))
	}
	require.Equal(t, oldRecord, s.qsub("-h", "true"))
	s.untilAccounted(succeeds.NativeID, fails.NativeID)

	s.Client = s.Serve()
	assert.Contains(t, s.Fail("conflict", "job/release", M{"id": toRelease.ID}).Message, "is now another job's")
	for _, job := range []st.Job{toCancel, adopted} {
		s.Do("job/cancel", M{"id": job.ID})
		assert.Equal(t, "cancelled", s.Wait(job.ID).State)
	}
	assert.Equal(t, 4, strings.Count(s.Cluster.Run("qstat"), " hqw "))

	// A job that is deleted in the queue leaves no record, so its id has only the old one.
	neverRan := adopt(oldRecord)
	s.Cluster.Run("qdel", oldRecord)
	s.Close()
	s.Define("gridengine", "extends = 'gridengine'\ngrace = '1s'")
	s.Client = s.Serve()
	for _, job := range []st.Job{succeeds, fails, toRelease, neverRan} {
		assert.Equal(t, "lost", s.Wait(job.ID).State, "job %s", job.NativeID)
	}
}

func TestGridEngineKnowsAJobAfterItsRequeue(t *testing.T) {
	s := onGridEngine(t, nil)
	code := `[ "$RESTARTED" != 0 ] || sleep 600; echo again; until [ -e go ]; do sleep 0.2; done; exit 3`
	job := s.Adopt(code, "-N", "twice", "-r", "y")
	s.Changed(job.ID, func(job st.Job) bool { return job.NativeState == "r" })
	// The requeue must renew the time of submission, which counts in seconds.
	s.untilAccounted(s.qsub("true"))
	s.Cluster.Run("qmod", "-rj", job.NativeID)
	s.Changed(job.ID, func(job st.Job) bool { return job.NativeState == "Rr" })
	s.Write("go", "")
	assert.Equal(t, "failed 3", s.Wait(job.ID).End())
}
