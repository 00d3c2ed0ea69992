//go:build linux

package slurm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// slurmHangs never ends by itself while its caller lives, and leaves its pid in the file "hanging".
const slurmHangs = `echo $$ >pid; mv pid hanging; exec tail --pid=$PPID -f /dev/null`

// untilHanging waits for slurmHangs, and returns its pid.
func untilHanging(s *slurmtest.Site) (pid int) {
	st.Until(s.T, "the command to hang", func() bool {
		_, err := fmt.Sscan(s.Read("hanging"), &pid)
		return err == nil
	})
	return pid
}

// Slurm's shortest limit is a minute. The jobs are sent before the test pauses, so
// that the minute passes while other tests run.
func TestSlurmWalltime(t *testing.T) {
	s := slurmtest.NewSite(t, M{"pollInterval": "2s"})
	check := st.StartChecks(s.Client, M{"name": "slurm", "only": []string{"walltime"}})
	limit := M{"resources": M{"walltime": "1m"}}
	plain := s.Submit(slurmtest.Shell("sleep 600", limit))
	deaf := s.Submit(slurmtest.Shell("trap '' TERM; sleep 600", limit))
	warned := s.Submit(M{
		"manager":    "slurm",
		"scriptText": "#!/bin/sh\n#SBATCH -t 2 --signal=B:USR1@100\ntrap 'echo saved; exit 0' USR1\nsleep 600 & wait\n",
	})
	t.Parallel()
	// This pauses again, behind every test that is waiting for its turn.
	t.Run("ends", func(t *testing.T) {
		t.Parallel()
		defer func(parent testing.TB) { s.T = parent }(s.T)
		s.T = t
		assert.Equal(t, "failed TERM timeout", s.Wait(plain.ID).End())
		assert.Equal(t, "failed KILL timeout", s.Wait(deaf.ID).End())
		assert.Equal(t, "completed 0", s.Wait(warned.ID).End())
		s.Sees(warned.ID, "saved")
		assert.Empty(t, st.ChecksNotOK(s.Client, check))
	})
}

func TestSlurmControllerDown(t *testing.T) {
	s := slurmtest.Serve(t)
	job, held := s.Running(slurmtest.Shell(st.UntilGo)), s.Submit(slurmtest.Shell("true", M{"hold": true}))
	s.Cluster.StopController()
	refused := s.Send("job/submit", M{"id": "later", "launch": slurmtest.Shell("echo once >>runs")})
	stale := s.Changed(job.ID, func(job st.Job) bool { return job.Stale })
	assert.Equal(t, "running", stale.State)
	assert.Equal(t, "held", s.Changed(held.ID, func(job st.Job) bool { return job.Stale }).State)
	failure := s.Reply(refused).Error
	require.NotNil(t, failure)
	assert.Equal(t, "unreachable", failure.Data.Kind, failure.Message)

	s.Cluster.StartController()
	fresh := s.Changed(job.ID, func(job st.Job) bool {
		return job.Revision > stale.Revision && !job.Stale
	})
	assert.Equal(t, "running", fresh.State)
	s.Do("job/submit", M{"id": "later", "launch": slurmtest.Shell("echo once >>runs")})
	s.Do("job/release", M{"id": held.ID})
	s.Write("go", "")
	for _, id := range []string{job.ID, held.ID, "later"} {
		assert.Equal(t, "completed 0", s.Wait(id).End())
	}
	assert.Equal(t, "once\n", s.Read("runs"))
}

func TestSlurmSubmissionRunsOnce(t *testing.T) {
	// A held job cannot report for itself, so it has to be found at the scheduler.
	request := M{"id": "once", "launch": slurmtest.Shell("echo once >>runs", M{"hold": true})}
	ranOnce := func(s *slurmtest.Site) {
		s.Do("job/release", M{"id": "once"})
		assert.Equal(s.T, "completed 0", s.Wait("once").End())
		st.Until(s.T, "an empty queue", func() bool { return len(s.Known("PENDING,RUNNING,COMPLETING")) == 0 })
		assert.Len(s.T, s.Known("all"), 1)
		assert.Equal(s.T, "once\n", s.Read("runs"))
	}
	t.Run("sbatch hangs after queueing", func(t *testing.T) {
		s := slurmtest.Serve(t)
		s.Define("slurm", "extends = 'slurm'\ncommands.submit.timeout = '5s'")
		s.Wrap("sbatch", `"$real" "$@" >/dev/null; `+slurmHangs)
		job := s.Do("job/submit", request)
		assert.Equal(t, []string{job.NativeID}, s.Known("all"))
		ranOnce(s)
	})
	for name, sbatch := range map[string]string{"before": "", "after": `"$real" "$@" >/dev/null; `} {
		t.Run("killed "+name+" queueing", func(t *testing.T) {
			s := slurmtest.Serve(t)
			s.Wrap("sbatch", sbatch+slurmHangs)
			s.Send("job/submit", request)
			untilHanging(s)
			s.Kill()
			require.NoError(t, os.Remove(s.Path("bin/sbatch")))
			s.Client = s.Serve()
			s.Do("job/submit", request)
			ranOnce(s)
		})
	}
	t.Run("a power cut takes all but the first state", func(t *testing.T) {
		s := slurmtest.Serve(t)
		job := s.Do("job/submit", request)
		s.Kill()
		later, _ := filepath.Glob(filepath.Join(s.State, "live/*"))
		require.Len(t, later, 1)
		require.NoError(t, os.Truncate(later[0], 0))
		s.Client = s.Serve()
		s.Do("job/get", M{"id": "once"})
		assert.Equal(t, job.NativeID, s.Changed("once", func(job st.Job) bool { return job.State == "held" }).NativeID)
		ranOnce(s)
	})
	t.Run("queued twice", func(t *testing.T) {
		s := slurmtest.Serve(t)
		s.Wrap("sbatch", `"$real" "$@" >copy; exec "$real" "$@"`)
		s.Do("job/submit", request)
		s.Do("job/release", M{"id": "once"})
		s.Wait("once")
		s.Cluster.Run("scontrol", "release", strings.TrimSpace(s.Read("copy")))
		st.Until(t, "both copies to end", func() bool { return len(s.Known("COMPLETED,FAILED")) == 2 })
		assert.Equal(t, "completed 0", s.Wait("once").End())
		assert.Equal(t, "once\n", s.Read("runs"))
	})
}

func TestSlurmForgetsJobsWhileSlipwayIsClosed(t *testing.T) {
	t.Parallel()
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{Settings: []string{"MinJobAge=2"}}), nil)
	ends := map[string]string{}
	for code, end := range map[string]string{
		"exit 0":          "completed 0",
		"exit 3":          "failed 3",
		"kill -s SEGV $$": "failed SEGV",
	} {
		ends[s.Submit(slurmtest.Shell(st.UntilGo+code)).ID] = end
	}
	unstarted := s.Submit(slurmtest.Shell("true", M{"hold": true}))
	s.Close()
	s.Cluster.Run("scancel", unstarted.NativeID)
	s.Write("go", "")
	st.Until(t, "Slurm to purge the jobs", func() bool { return len(s.Known("all")) == 0 })
	s.Client = s.Serve()
	for id, end := range ends {
		assert.Equal(t, end, s.Wait(id).End())
	}
	assert.Equal(t, "lost", s.Wait(unstarted.ID).State, "nothing is left that tells of its end")
}

// The kernel does this to a job when memory runs out, and then it records no end.
func TestSlurmJobScriptIsKilled(t *testing.T) {
	s := slurmtest.Serve(t)
	assert.Equal(t, "failed KILL", s.RunJob(slurmtest.Shell(`kill -s KILL "$SLURM_TASK_PID"`)).Job.End())
}

func TestSlurmOutsideCancel(t *testing.T) {
	s := slurmtest.Serve(t)
	for _, job := range []st.Job{
		s.Running(slurmtest.Shell(st.UntilGo)),
		s.Running(slurmtest.Shell("trap 'exit 0' TERM; " + st.UntilGo)),
		s.Submit(slurmtest.Shell("true", M{"hold": true})),
	} {
		s.Cluster.Run("scancel", job.NativeID)
		ended := s.Wait(job.ID)
		assert.Equal(t, "cancelled", ended.State)
		assert.Empty(t, ended.Reason)
	}
}

// restartNow spares a requeued job the two minutes that Slurm makes it wait. A node
// refuses a job that starts within the second in which it was ended there.
func restartNow(s *slurmtest.Site, job st.Job) {
	s.Changed(job.ID, func(now st.Job) bool { return now.Revision > job.Revision && now.State == "queued" })
	s.Cluster.Run("scontrol", "update", "JobId="+job.NativeID, "StartTime=now+2")
}

func TestSlurmRequeue(t *testing.T) {
	s := slurmtest.Serve(t)
	code := `trap 'exit 0' TERM; [ -n "$SLURM_RESTART_COUNT" ] && echo again && exit 4; ` + st.UntilGo
	job := s.Running(slurmtest.Shell(code))
	s.Cluster.Run("scontrol", "requeue", job.NativeID)
	restartNow(s, job)
	assert.Equal(t, "failed 4", s.Wait(job.ID).End())
	assert.Equal(t, "ready\nagain\n", s.Sees(job.ID, "again"))
}

func TestSlurmNodeFailure(t *testing.T) {
	s := slurmtest.Serve(t)
	code := `[ -n "$SLURM_RESTART_COUNT" ] && exit; ` + st.UntilGo
	once, again := s.Running(slurmtest.Shell(code, M{"attributes": M{"requeue": false}})), s.Running(slurmtest.Shell(code))
	require.Equal(t, []string{"n1", "n1"}, append(once.Nodes, again.Nodes...))
	s.Cluster.FailNode("n1")
	assert.Equal(t, "failed nodeFailure", s.Wait(once.ID).End())
	restartNow(s, again)
	ended := s.Wait(again.ID)
	assert.Equal(t, "completed 0", ended.End())
	assert.Equal(t, []string{"n2"}, ended.Nodes)
	node := st.Call[st.System](s.Client, "manager/nodes", M{"name": "slurm"}).Nodes[0]
	assert.Equal(t, "down", node["state"])
	assert.Equal(t, "power cut", node["reason"])
}

func TestSlurmFailedDependency(t *testing.T) {
	s := slurmtest.Serve(t)
	behind := func(job st.Job, on string) st.Job {
		return s.Submit(slurmtest.Shell("echo "+on+" >>runs", M{"after": []M{{"id": job.ID, "on": on}}}))
	}
	first := s.Submit(slurmtest.Shell(st.UntilGo + "exit 1"))
	second := behind(first, "success")
	third, regardless := behind(second, "success"), behind(second, "any")
	assert.Equal(t, "queued dependency", s.Changed(second.ID, func(job st.Job) bool { return job.Reason != "" }).End())
	// Slurm must clear the queue by itself.
	s.Close()
	s.Write("go", "")
	st.Until(t, "an empty queue", func() bool { return len(s.Known("PENDING,RUNNING")) == 0 })
	s.Client = s.Serve()
	assert.Equal(t, "failed dependency", s.Wait(second.ID).End())
	assert.Equal(t, "failed dependency", s.Wait(third.ID).End())
	assert.Equal(t, "completed 0", s.Wait(regardless.ID).End())
	assert.Equal(t, "any\n", s.Read("runs"))
}

func TestSlurmSaysWhy(t *testing.T) {
	s := slurmtest.Serve(t)
	for words, keys := range map[string]M{
		"invalid partition specified: nope":    {"resources": M{"queue": "nope"}},
		"Memory specification can not be":      {"resources": M{"memory": "1TB"}},
		"unrecognized option '--nonsense'":     {"attributes": M{"directives": []string{"--nonsense"}}},
		"invalid partition specified: nowhere": {"resources": M{"queue": "nowhere"}, "interactive": true},
	} {
		failure := s.Fail("rejected", "job/submit", M{"launch": slurmtest.Shell("true", keys)})
		assert.Contains(t, failure.Message, words)
		assert.Equal(t, "failed", s.Wait(failure.Data.Job).State)
	}
	for _, resources := range []M{{"nodes": 5}, {"queue": "short-1.q", "walltime": "1h"}} {
		job := s.Submit(slurmtest.Shell("true", M{"resources": resources}))
		waiting := s.Changed(job.ID, func(job st.Job) bool {
			return job.Reason != ""
		})
		assert.Regexp(t, "^queued Partition(Config|NodeLimit|TimeLimit)$", waiting.End())
	}
}

func TestSlurmHangingStatusQuery(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Define("slurm", "extends = 'slurm'\ncommands.status.timeout = '2s'")
	s.Wrap("squeue", `[ -e hang ] || exec "$real" "$@"; `+slurmHangs)
	ending, staying := s.Running(slurmtest.Shell(st.UntilGo+"exit 3")), s.Submit(slurmtest.Shell("true", M{"hold": true}))
	s.Write("hang", "")
	untilHanging(s)
	assert.Equal(t, "held", s.Changed(staying.ID, func(job st.Job) bool { return job.Stale }).State)
	s.Write("go", "")
	assert.Equal(t, "failed 3", s.Wait(ending.ID).End(), "a job's own end needs no scheduler")
	stale := s.Do("job/get", M{"id": staying.ID})
	require.NoError(t, os.Remove(s.Path("hang")))
	fresh := s.Changed(staying.ID, func(job st.Job) bool {
		return job.Revision > stale.Revision && !job.Stale
	})
	assert.Equal(t, "held", fresh.State)
}

func TestSlurmHangingCommand(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Wrap("sinfo", slurmHangs)
	s.Do("manager/add", M{"name": "patient", "definition": "slurm", "commandTimeout": "1h"})
	s.Send("manager/queues", M{"name": "patient"})
	blocked := untilHanging(s)
	assert.Equal(t, "completed 0", s.RunJob(st.Shell("true")).Job.End())
	assert.Equal(t, "completed 0", s.RunJob(slurmtest.Shell("true")).Job.End())

	require.NoError(t, os.Remove(s.Path("hanging")))
	s.Do("manager/add", M{"name": "hasty", "definition": "slurm", "commandTimeout": "2s"})
	assert.Contains(t, s.Fail("unreachable", "manager/queues", M{"name": "hasty"}).Message, "2s")
	lives := func(pid int) bool {
		process, err := os.FindProcess(pid)
		return err == nil && process.Signal(syscall.Signal(0)) == nil
	}
	ended := untilHanging(s)
	st.Until(t, "the command to be ended", func() bool { return !lives(ended) })
	assert.True(t, lives(blocked))
}
