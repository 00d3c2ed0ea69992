//go:build linux

package slurm

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// untilAccounted waits until Slurm has purged a job, and sacct has a row in the given state for its id.
func untilAccounted(s *slurmtest.Site, nativeID, state string) {
	st.Until(s.T, "job "+nativeID+" to be in accounting alone", func() bool {
		listed, _ := s.Cluster.Command("squeue", "--noheader", "--states=all", "--jobs="+nativeID).Output()
		rows := s.Cluster.Run("sacct", "--noheader", "--parsable2", "--allocations", "--duplicates",
			"--format=State", "--jobs="+nativeID)
		return len(listed) == 0 && strings.Contains(rows, state)
	})
}

func TestSlurmGivesItsIDsToOtherJobs(t *testing.T) {
	s := slurmtest.Serve(t)
	// No job is lost during the test, so each command has to find out for itself.
	s.Define("slurm", "extends = 'slurm'\ngrace = '1h'")
	held := M{"hold": true}
	neverRan := s.Submit(slurmtest.Shell("true", held))
	toCancel := s.Submit(slurmtest.Shell("true", held))
	toRelease := s.Submit(slurmtest.Shell("true", held))
	array, twin := s.Submit(slurmtest.Shell("true", held, M{"array": "1-2"})), s.Submit(slurmtest.Shell("true", held))
	adopted := s.Adopt(s.Sbatch("--hold", "--wrap=true"))
	// Slurm will kill this one's processes in any order. Its parent must not get a turn in which to record an end.
	asTask := s.Running(M{"manager": "slurm", "scriptText": "#!/bin/sh\nkill -s STOP $PPID; echo ready; sleep 600\n"})
	s.Close()

	s.Cluster.LoseState()
	require.Equal(t, neverRan.NativeID, s.Sbatch("--wrap=true"))
	require.Equal(t, toCancel.NativeID, s.Sbatch("--hold", "--wrap=true"))
	require.Equal(t, toRelease.NativeID, s.Sbatch("--hold", "--wrap=true"))
	require.Equal(t, array.NativeID, s.Sbatch("--hold", "--array=1-2", "--wrap=true"))
	s.Client = s.Serve()
	newTwin := s.Submit(slurmtest.Shell("true", held))
	require.Equal(t, twin.NativeID, newTwin.NativeID)
	// The first task of this array takes the next id for itself.
	require.Equal(t, adopted.NativeID, s.Sbatch("--array=1-2", "--wrap="+st.UntilGo))
	st.Until(t, "the tasks to run", func() bool { return len(s.Known("RUNNING")) == 2 && len(s.Known("COMPLETED")) == 1 })
	require.Contains(t, s.SlurmState(asTask.NativeID), "RUNNING")

	assert.Contains(t, s.Fail("conflict", "job/release", M{"id": toRelease.ID}).Message, "is now another job's")
	require.Equal(t, "running", s.Do("job/get", M{"id": asTask.ID}).End())
	s.Fail("conflict", "job/signal", M{"id": asTask.ID, "signal": "KILL"})
	s.Fail("conflict", "job/processes", M{"id": asTask.ID})
	again := s.Adopt(adopted.NativeID)
	assert.NotEqual(t, adopted.ID, again.ID)
	assert.Equal(t, again.ID, s.Adopt(adopted.NativeID).ID)
	assert.Equal(t, "failed dependency", s.Submit(slurmtest.Shell("true", M{"after": []M{{"id": neverRan.ID}}})).End())
	afterAny := slurmtest.Shell("true", M{"after": []M{{"id": toRelease.ID, "on": "any"}}})
	assert.Equal(t, "completed 0", s.RunJob(afterAny).Job.End())
	s.Do("job/cancel", M{"id": array.ID, "task": 1})
	for _, job := range []st.Job{toCancel, array, twin, adopted, asTask} {
		s.Do("job/cancel", M{"id": job.ID})
		assert.Equal(t, "cancelled", s.Wait(job.ID).End())
	}
	for _, job := range []st.Job{toCancel, toRelease, array, twin} {
		assert.Equal(t, "PENDING JobHeldUser", s.SlurmState(job.NativeID))
	}
	assert.Len(t, s.Known("RUNNING"), 2)
	assert.Empty(t, s.Known("CANCELLED"))

	s.Define("slurm", "extends = 'slurm'")
	s.Close()
	s.Client = s.Serve()
	assert.Equal(t, "lost", s.Wait(neverRan.ID).State)
	s.Do("job/release", M{"id": newTwin.ID})
	assert.Equal(t, "completed 0", s.Wait(newTwin.ID).End())
}

func TestSlurmAccounting(t *testing.T) {
	t.Parallel()
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{
		Accounting: true,
		Settings:   []string{"MinJobAge=2"},
	}), nil)
	require.Equal(t, "1", s.Sbatch("--wrap=true"))
	ends := map[string]string{}
	for code, end := range map[string]string{
		"exit 0":          "completed 0",
		"exit 137":        "failed exit code 9 or 137, which sacct does not tell apart",
		"exit 128":        "failed exit code 128",
		"kill -s SEGV $$": "failed SEGV",
	} {
		ends[s.Adopt(s.Sbatch("--job-name=a|b", "--wrap="+st.UntilGo+"\n"+code)).ID] = end
	}
	requeued := s.Adopt(s.Sbatch(`--wrap=[ -n "$SLURM_RESTART_COUNT" ] || sleep 600`))
	s.Changed(requeued.ID, func(job st.Job) bool { return job.State == "running" })
	cancelled := s.Submit(slurmtest.Shell("true", M{"hold": true}))
	array := s.Submit(slurmtest.Shell("true", M{"hold": true, "array": "1-3"}))
	replaced := s.Submit(slurmtest.Shell("true", M{"hold": true}))
	ends[requeued.ID], ends[cancelled.ID], ends[array.ID] = "completed 0", "cancelled", "cancelled"
	s.Close()
	s.Write("go", "")
	s.Cluster.Run("scancel", cancelled.NativeID, array.NativeID)
	s.Cluster.Run("scontrol", "requeue", requeued.NativeID)
	st.Until(t, "the requeue", func() bool { return strings.HasPrefix(s.SlurmState(requeued.NativeID), "PENDING") })
	s.Cluster.Run("scontrol", "update", "JobId="+requeued.NativeID, "StartTime=now+2")
	untilAccounted(s, requeued.NativeID, "COMPLETED")

	// From here on each id has the rows of two jobs.
	s.Cluster.LoseState()
	s.Client = s.Serve()
	afterOldRow := s.Submit(slurmtest.Shell("true", M{"hold": true}))
	require.Equal(t, "1", afterOldRow.NativeID)
	s.Close()
	st.Until(t, "the last id to come round", func() bool { return s.Sbatch("--wrap=true") == replaced.NativeID })
	untilAccounted(s, replaced.NativeID, "COMPLETED")
	s.Cluster.LoseState()

	s.Client = s.Serve()
	for id, end := range ends {
		assert.Equal(t, end, s.Wait(id).End())
	}
	// A controller that starts afresh has accounting call the old jobs cancelled, if it has their rows by then.
	assert.Contains(t, []string{"lost", "cancelled"}, s.Wait(afterOldRow.ID).State)
	assert.Contains(t, []string{"lost", "cancelled"}, s.Wait(replaced.ID).State)
	assert.Equal(t, "completed 0", s.Adopt(cancelled.NativeID).End(), "an id stands for the latest job that had it")
}

// startOtherCluster adds the cluster "other" to the accounting. It has no node that answers, so its jobs only wait.
func startOtherCluster(s *slurmtest.Site) {
	c := s.Cluster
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
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{Accounting: true}), nil)
	startOtherCluster(s)
	there := func() string {
		return s.Cluster.Run("squeue", "--clusters=other", "--noheader", "--states=all", "--format=%i %T %r %E")
	}
	script := M{"manager": "slurm", "scriptText": "#!/bin/sh\n#SBATCH --clusters=other\n#SBATCH --hold\ntrue\n"}
	unrelated, here := s.Sbatch("--hold", "--wrap=true"), s.Submit(slurmtest.Shell("true", M{"hold": true}))
	job := s.Submit(script)
	require.Equal(t, unrelated, job.NativeID)
	assert.Equal(t, "held", s.Changed(job.ID, func(job st.Job) bool { return job.NativeState != "" }).State)

	dependant := s.Submit(slurmtest.Shell("true", M{"after": []M{{"id": job.ID}}}))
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
	assert.Equal(t, "PENDING JobHeldUser", s.SlurmState(unrelated))
	s.Do("job/release", M{"id": here.ID})
	assert.Equal(t, "completed 0", s.Wait(here.ID).End())
}
