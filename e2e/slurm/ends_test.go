//go:build linux

package slurm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/clustertest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestSlurmRequeuesOnAnExitCode(t *testing.T) {
	t.Parallel()
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{
		Settings: []string{"RequeueExit=7,40-45", "RequeueExitHold=50"},
	}), nil)
	// firstRun starts a job that runs code the first time, and completes the second.
	firstRun := func(code string) st.Job {
		return s.Running(slurmtest.Shell(`[ -z "$SLURM_RESTART_COUNT" ] || exit 0; ` + st.UntilGo + code))
	}
	again, toCancel, held, failing := firstRun("exit 42"), firstRun("exit 7"), firstRun("exit 50"), firstRun("exit 8")
	byItself := firstRun(`exec scontrol requeue "$SLURM_JOB_ID"`)
	s.Write("go", "")
	assert.Equal(t, "failed 8", s.Wait(failing.ID).End())
	after := func(job st.Job) string {
		return s.Changed(job.ID, func(now st.Job) bool {
			return now.Revision > job.Revision && now.State != "running"
		}).State
	}
	states := []string{after(again), after(byItself), after(toCancel), after(held)}
	if !assert.Equal(t, []string{"queued", "queued", "queued", "held"}, states) {
		return
	}

	s.Do("job/cancel", M{"id": toCancel.ID})
	assert.Equal(t, "cancelled", s.Wait(toCancel.ID).End())
	assert.Equal(t, []string{toCancel.NativeID}, s.Known("CANCELLED"))
	s.Do("job/release", M{"id": held.ID})
	for _, job := range []st.Job{again, held, byItself} {
		s.Cluster.Run("scontrol", "update", "JobId="+job.NativeID, "StartTime=now+2")
	}
	for _, job := range []st.Job{again, held, byItself} {
		assert.Equal(t, "completed 0", s.Wait(job.ID).End())
	}
}

func TestSlurmForgetsJobsThatItEnded(t *testing.T) {
	t.Parallel()
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{Settings: []string{"MinJobAge=2"}}), nil)
	cancelled := s.Running(slurmtest.Shell("echo ready; sleep 600"))
	outOfTime := s.Running(slurmtest.Shell("echo ready; sleep 600"))
	byItself := s.Running(slurmtest.Shell(st.UntilGo + `kill -s TERM "$SLURM_TASK_PID" $$`))
	s.Close()
	s.Cluster.Run("scancel", cancelled.NativeID)
	s.Write("go", "")
	// Slipway knows nothing of this limit, as of a queue's default.
	s.Cluster.Run("scontrol", "update", "JobId="+outOfTime.NativeID, "EndTime=now+1")
	st.Until(t, "Slurm to purge the jobs", func() bool { return len(s.Known("all")) == 0 })
	s.Client = s.Serve()
	assert.Equal(t, "cancelled TERM", s.Wait(cancelled.ID).End())
	assert.Equal(t, "failed TERM timeout", s.Wait(outOfTime.ID).End())
	assert.Equal(t, "failed TERM", s.Wait(byItself.ID).End())
}

func TestSlurmJobStartsOnAFullDisk(t *testing.T) {
	s := slurmtest.Serve(t)
	job := s.Submit(slurmtest.Shell("touch ran", M{"hold": true}))
	// On the nodes, the job's folder is then on a disk that has room for its script alone.
	for node := range clustertest.Nodes {
		s.Cluster.RunOn(node, "sh", "-c", `cd "$0" && mount -t tmpfs -o size=64k full "$0" && cp job.sh "$0" && ! cat /dev/zero 2>/dev/null >"$0/filler"`, job.Directory)
	}
	s.Do("job/release", M{"id": job.ID})
	assert.Equal(t, "failed 125 diskFull", s.Wait(job.ID).End())
	assert.NoFileExists(t, s.Path("ran"))
}

func TestSlurmFindsTheOutputOfAnAdoptedJob(t *testing.T) {
	s := slurmtest.Serve(t)
	for pattern, name := range map[string]string{
		"%N-%s-%n-%t": "n2-batch-0-0",
		"%x.%j":       "theirs.ID",
		"%5j.%u":      "0000ID.root",
		"100%%j.%a":   "100%j.4294967294",
	} {
		nativeID := s.Sbatch("--job-name=theirs", "--nodelist=n2", "--output="+pattern, "--wrap=echo hello")
		job := s.Wait(s.Adopt(nativeID).ID)
		want := s.Path(strings.Replace(name, "ID", nativeID, 1))
		assert.FileExists(t, want)
		assert.Equal(t, want, job.Stdout, pattern)
	}
}
