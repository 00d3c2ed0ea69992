//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
	"slipway/cmd/slipway/internal/slurmtest"
)

// sbatch submits a job that Slipway knows nothing of, and returns its id.
func (s *slurmSite) sbatch(args ...string) string {
	return s.cluster.Run("sbatch", append([]string{"--parsable", "--chdir=" + s.Dir}, args...)...)
}

// slurmSays returns the state of one of Slurm's jobs, and the reason for it.
func (s *slurmSite) slurmSays(nativeID string) string {
	return s.cluster.Run("squeue", "--noheader", "--states=all", "--jobs="+nativeID, "--format=%T %r")
}

func (s *slurmSite) adopt(nativeID string) st.Job {
	s.T.Helper()
	return s.Do("job/adopt", M{"manager": "slurm", "nativeId": nativeID})
}

// untilAccounted waits until Slurm has purged a job, and sacct has a row in the given state for its id.
func (s *slurmSite) untilAccounted(nativeID, state string) {
	st.Until(s.T, "job "+nativeID+" to be in accounting alone", func() bool {
		listed, _ := s.cluster.Command("squeue", "--noheader", "--states=all", "--jobs="+nativeID).Output()
		rows := s.cluster.Run("sacct", "--noheader", "--parsable2", "--allocations", "--duplicates", "--format=State", "--jobs="+nativeID)
		return len(listed) == 0 && strings.Contains(rows, state)
	})
}

func TestSlurmGivesItsIDsToOtherJobs(t *testing.T) {
	s := onSlurm(t)
	// No job is lost during the test, so each command has to find out for itself.
	s.Define("slurm", "extends = 'slurm'\ngrace = '1h'")
	held := M{"hold": true}
	neverRan, toCancel, toRelease := s.Submit(slurmLaunch("true", held)), s.Submit(slurmLaunch("true", held)), s.Submit(slurmLaunch("true", held))
	array, twin := s.Submit(slurmLaunch("true", held, M{"array": "1-2"})), s.Submit(slurmLaunch("true", held))
	adopted := s.adopt(s.sbatch("--hold", "--wrap=true"))
	asTask := s.running(M{"manager": "slurm", "scriptText": "#!/bin/sh\necho ready; sleep 600\n"})
	s.Close()

	s.cluster.LoseState()
	require.Equal(t, neverRan.NativeID, s.sbatch("--wrap=true"))
	require.Equal(t, toCancel.NativeID, s.sbatch("--hold", "--wrap=true"))
	require.Equal(t, toRelease.NativeID, s.sbatch("--hold", "--wrap=true"))
	require.Equal(t, array.NativeID, s.sbatch("--hold", "--array=1-2", "--wrap=true"))
	s.Client = s.Serve()
	newTwin := s.Submit(slurmLaunch("true", held))
	require.Equal(t, twin.NativeID, newTwin.NativeID)
	// The first task of this array takes the next id for itself.
	require.Equal(t, adopted.NativeID, s.sbatch("--array=1-2", "--wrap="+slurmIdles))
	st.Until(t, "the tasks to run", func() bool { return len(s.known("RUNNING")) == 2 && len(s.known("COMPLETED")) == 1 })
	require.Contains(t, s.slurmSays(asTask.NativeID), "RUNNING")

	assert.Contains(t, s.Fail("conflict", "job/release", M{"id": toRelease.ID}).Message, "is now another job's")
	s.Fail("conflict", "job/signal", M{"id": asTask.ID, "signal": "KILL"})
	s.Fail("conflict", "job/processes", M{"id": asTask.ID})
	again := s.adopt(adopted.NativeID)
	assert.NotEqual(t, adopted.ID, again.ID)
	assert.Equal(t, again.ID, s.adopt(adopted.NativeID).ID)
	assert.Equal(t, "failed dependency", s.Submit(slurmLaunch("true", M{"after": []M{{"id": neverRan.ID}}})).End())
	assert.Equal(t, "completed 0", s.RunJob(slurmLaunch("true", M{"after": []M{{"id": toRelease.ID, "on": "any"}}})).Job.End())
	s.Do("job/cancel", M{"id": array.ID, "task": 1})
	for _, job := range []st.Job{toCancel, array, twin, adopted, asTask} {
		s.Do("job/cancel", M{"id": job.ID})
		assert.Equal(t, "cancelled", s.Wait(job.ID).End())
	}
	for _, job := range []st.Job{toCancel, toRelease, array, twin} {
		assert.Equal(t, "PENDING JobHeldUser", s.slurmSays(job.NativeID))
	}
	assert.Len(t, s.known("RUNNING"), 2)
	assert.Empty(t, s.known("CANCELLED"))

	s.Define("slurm", "extends = 'slurm'")
	s.Close()
	s.Client = s.Serve()
	assert.Equal(t, "lost", s.Wait(neverRan.ID).State)
	s.Do("job/release", M{"id": newTwin.ID})
	assert.Equal(t, "completed 0", s.Wait(newTwin.ID).End())
}

func TestSlurmAccounting(t *testing.T) {
	t.Parallel()
	s := logIn(t, slurmtest.Start(t, slurmtest.Options{Accounting: true, Settings: []string{"MinJobAge=2"}}), nil)
	require.Equal(t, "1", s.sbatch("--wrap=true"))
	ends := map[string]string{}
	for code, end := range map[string]string{
		"exit 0":          "completed 0",
		"exit 137":        "failed exit code 9 or 137, which sacct does not tell apart",
		"exit 128":        "failed exit code 128",
		"kill -s SEGV $$": "failed SEGV",
	} {
		ends[s.adopt(s.sbatch("--job-name=a|b", "--wrap="+slurmIdles+"\n"+code)).ID] = end
	}
	requeued := s.adopt(s.sbatch(`--wrap=[ -n "$SLURM_RESTART_COUNT" ] || sleep 600`))
	s.Changed(requeued.ID, func(job st.Job) bool { return job.State == "running" })
	cancelled, array := s.Submit(slurmLaunch("true", M{"hold": true})), s.Submit(slurmLaunch("true", M{"hold": true, "array": "1-3"}))
	replaced := s.Submit(slurmLaunch("true", M{"hold": true}))
	ends[requeued.ID], ends[cancelled.ID], ends[array.ID] = "completed 0", "cancelled", "cancelled"
	s.Close()
	s.Write("go", "")
	s.cluster.Run("scancel", cancelled.NativeID, array.NativeID)
	s.cluster.Run("scontrol", "requeue", requeued.NativeID)
	st.Until(t, "the requeue", func() bool { return strings.HasPrefix(s.slurmSays(requeued.NativeID), "PENDING") })
	s.cluster.Run("scontrol", "update", "JobId="+requeued.NativeID, "StartTime=now+2")
	s.untilAccounted(requeued.NativeID, "COMPLETED")

	// From here on each id has the rows of two jobs.
	s.cluster.LoseState()
	s.Client = s.Serve()
	afterOldRow := s.Submit(slurmLaunch("true", M{"hold": true}))
	require.Equal(t, "1", afterOldRow.NativeID)
	s.Close()
	st.Until(t, "the last id to come round", func() bool { return s.sbatch("--wrap=true") == replaced.NativeID })
	s.untilAccounted(replaced.NativeID, "COMPLETED")
	s.cluster.LoseState()

	s.Client = s.Serve()
	for id, end := range ends {
		assert.Equal(t, end, s.Wait(id).End())
	}
	// A controller that starts afresh has accounting call the old jobs cancelled, if it has their rows by then.
	assert.Contains(t, []string{"lost", "cancelled"}, s.Wait(afterOldRow.ID).State)
	assert.Contains(t, []string{"lost", "cancelled"}, s.Wait(replaced.ID).State)
	assert.Equal(t, "completed 0", s.adopt(cancelled.NativeID).End(), "an id stands for the latest job that had it")
}

// startOtherCluster adds the cluster "other" to the accounting. It has no node that answers, so its jobs only wait.
func (s *slurmSite) startOtherCluster() {
	c := s.cluster
	configuration, err := os.ReadFile(c.Path("slurm.conf"))
	require.NoError(s.T, err)
	var lines []string
	for line := range strings.Lines(string(configuration)) {
		if !strings.HasPrefix(line, "NodeName=") && !strings.HasPrefix(line, "PartitionName=") {
			lines = append(lines, line)
		}
	}
	c.Write("other.conf", 0o644, strings.Join(lines, "")+fmt.Sprintf(`
ClusterName=other
SlurmctldPort=6830
StateSaveLocation=%s
SlurmctldPidFile=%s
NodeName=far NodeHostname=head Port=17009
PartitionName=batch Nodes=ALL Default=YES
`, c.Path("other-state"), c.Path("other.pid")))
	c.Run("sacctmgr", "--immediate", "add", "cluster", "other")
	c.Boot("other", "sh", "-c", `hostname head; exec slurmctld -D -f "$0"`, c.Path("other.conf"))
	c.Until("the other cluster", func() bool { return c.Command("squeue", "--clusters=other").Run() == nil })
}

func TestSlurmFollowsAJobToAnotherCluster(t *testing.T) {
	t.Parallel()
	s := logIn(t, slurmtest.Start(t, slurmtest.Options{Accounting: true}), nil)
	s.startOtherCluster()
	there := func() string {
		return s.cluster.Run("squeue", "--clusters=other", "--noheader", "--states=all", "--format=%i %T %r %E")
	}
	script := M{"manager": "slurm", "scriptText": "#!/bin/sh\n#SBATCH --clusters=other\n#SBATCH --hold\ntrue\n"}
	unrelated, here := s.sbatch("--hold", "--wrap=true"), s.Submit(slurmLaunch("true", M{"hold": true}))
	job := s.Submit(script)
	require.Equal(t, unrelated, job.NativeID)
	assert.Equal(t, "held", s.Changed(job.ID, func(job st.Job) bool { return job.NativeState != "" }).State)

	dependant := s.Submit(slurmLaunch("true", M{"after": []M{{"id": job.ID}}}))
	require.Equal(t, here.NativeID, dependant.NativeID)
	assert.Contains(t, there(), "afterok:"+job.NativeID)
	script["after"] = []M{{"id": here.ID}}
	assert.Contains(t, s.Fail("invalid", "job/submit", M{"launch": script}).Message, "named the same one")

	s.Do("job/release", M{"id": job.ID})
	assert.NotContains(t, there(), "JobHeldUser")
	s.Do("job/cancel", M{"id": job.ID})
	assert.Equal(t, "CANCELLED", s.Wait(job.ID).NativeState)
	assert.Equal(t, "failed dependency", s.Wait(dependant.ID).End())
	assert.NotContains(t, there(), "PENDING")
	assert.Equal(t, "PENDING JobHeldUser", s.slurmSays(unrelated))
	s.Do("job/release", M{"id": here.ID})
	assert.Equal(t, "completed 0", s.Wait(here.ID).End())
}
