//go:build linux

package slurm

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestSlurmGetsWhatTheLaunchAsks(t *testing.T) {
	t.Parallel()
	s := slurmtest.NewSite(t, M{"directory": filepath.Join(st.Scratch(), "slurm's 100%j folder")})
	s.Close()
	s.Env = append(s.Env, "SBATCH_PARTITION=short-1.q", "SBATCH_TIMELIMIT=1", "SBATCH_ARRAY_INX=1-2", "SQUEUE_USERS=nobody")
	s.Client = s.Serve()
	job := s.Running(slurmtest.Shell(st.UntilGo, M{
		"name":       "a \"b\" #é|\n",
		"launcher":   "none",
		"attributes": M{"requeue": false, "comment": "it's mine", "directives": []string{"--nice=7"}},
		"resources": M{
			"ranks":     4,
			"nodes":     2,
			"threads":   2,
			"memory":    "1GB",
			"walltime":  "100h",
			"queue":     "batch",
			"account":   "acct",
			"exclusive": true,
		},
	}))
	assert.Equal(t, []string{"n1", "n2"}, job.Nodes)
	assert.FileExists(t, filepath.Join(job.Directory, "scheduler"))
	known := s.Cluster.Run("scontrol", "show", "job", job.NativeID)
	for _, want := range []string{
		"JobName=a _b_ #é|_\n", "NumNodes=2 ", "NumTasks=4 ", "CPUs/Task=2 ", "MinMemoryNode=1G ", "TimeLimit=4-04:00:00 ",
		"Partition=batch ", "Account=acct ", "OverSubscribe=NO ", "Requeue=0 ", "Comment=it's mine", "Nice=7 ",
	} {
		assert.Contains(t, known, want)
	}
	s.Do("job/cancel", M{"id": job.ID})
	next := slurmtest.Shell(`touch go; echo "$SLURM_JOB_PARTITION"`, M{"after": []M{{"id": job.ID, "on": "any"}}})
	assert.Equal(t, "short-1.q\n", s.RunJob(next).Stdout)
}

func TestSlurmScript(t *testing.T) {
	s := slurmtest.Serve(t)
	script := s.Write("old.sbatch", strings.ReplaceAll(`#!/bin/bash
#SBATCH -J old --array=1-2
#SBATCH -N 2 --ntasks-per-node=1   # one on each
#SBATCH -o %x-%j.out
#SBATCH --signal=B:USR1@30
#SBATCH --switches=1
trap 'echo warned >&2; exit $((SLURM_ARRAY_TASK_ID - 1))' USR1
srun uname -n | sort
echo "ready $SLURM_JOB_ID"
while :; do sleep 0.2; done
`, "\n", "\r\n"))
	imported := st.Call[struct{ Launch M }](s.Client, "launch/import", M{"path": script}).Launch
	assert.NotContains(t, imported["scriptText"], "#SBATCH")
	for _, launch := range []M{{"manager": "slurm", "script": script}, imported} {
		job := s.Submit(launch)
		assert.Equal(t, "old", job.Name)
		for i, end := range []string{"completed 0", "failed 1"} {
			task := M{"id": job.ID, "task": i + 1}
			var ownID string
			st.Until(t, "the task's output", func() (found bool) {
				output := st.Call[st.Page](s.Client, "job/output", task).Text
				_, ownID, found = strings.Cut(strings.TrimSpace(output), "ready ")
				return found
			})
			// This is how Slurm delivers --signal=B:, without the wait for the time limit.
			s.Cluster.Run("scancel", "--batch", "--signal=USR1", fmt.Sprintf("%s_%d", job.NativeID, i+1))
			assert.Equal(t, end, s.Do("job/wait", task).End())
			assert.Equal(t, "n1\nn2\nready "+ownID+"\nwarned\n", s.Read("old-"+ownID+".out"))
		}
	}
}

func TestSlurmControlsAnArrayWhoseTasksDiffer(t *testing.T) {
	s := slurmtest.Serve(t)
	code := `[ "$SLIPWAY_TASK" = 1 ] && exit; trap 'echo caught' USR1; ` + st.UntilGo
	id := s.Submit(slurmtest.Shell(code, M{"array": "1-4%1"})).ID
	sees := func(text string) {
		st.Until(t, text, func() bool {
			return strings.Contains(st.Call[st.Page](s.Client, "job/output", M{"id": id, "task": 2}).Text, text)
		})
	}
	sees("ready")
	s.Changed(id, func(job st.Job) bool { return job.Tasks["completed"] == 1 && job.Tasks["running"] == 1 })
	s.Do("job/signal", M{"id": id, "signal": "USR1"})
	sees("caught")
	assert.Equal(t, map[string]int{"completed": 1, "running": 1, "held": 2}, s.Do("job/hold", M{"id": id}).Tasks)
	assert.Equal(t, map[string]int{"completed": 1, "suspended": 1, "held": 2}, s.Do("job/suspend", M{"id": id}).Tasks)
	s.Do("job/resume", M{"id": id})
	assert.Equal(t, "cancelled", s.Do("job/cancel", M{"id": id, "task": 3}).State)
	s.Do("job/release", M{"id": id})
	s.Write("go", "")
	assert.Equal(t, map[string]int{"completed": 3, "cancelled": 1}, s.Wait(id).Tasks)
}

func TestSlurmSignalsEachRunningTaskOnce(t *testing.T) {
	s := slurmtest.Serve(t)
	for _, array := range []string{"1-3", "1-4%3"} {
		code := `trap 'echo caught' USR1; echo ready; until [ -e "go.$SLURM_ARRAY_JOB_ID" ]; do sleep 0.2; done`
		job := s.Submit(slurmtest.Shell(code, M{"array": array}))
		output := func(task int) string {
			return st.Call[st.Page](s.Client, "job/output", M{"id": job.ID, "task": task}).Text
		}
		allSay := func(text string) {
			for task := 1; task <= 3; task++ {
				st.Until(t, text, func() bool { return strings.Contains(output(task), text) })
			}
		}
		allSay("ready")
		s.Do("job/signal", M{"id": job.ID, "signal": "USR1"})
		allSay("caught")
		s.Write("go."+job.NativeID, "")
		assert.Equal(t, "completed", s.Wait(job.ID).State)
		assert.Equal(t, slices.Repeat([]string{"ready\ncaught\n"}, 3), []string{output(1), output(2), output(3)})
	}
}

func TestSlurmSignalsNoJobThatHasJustEnded(t *testing.T) {
	t.Parallel()
	s := slurmtest.NewSite(t, M{"pollInterval": "1h"})
	id := s.Submit(slurmtest.Shell(st.UntilGo)).ID
	s.Changed(id, func(job st.Job) bool { return job.NativeState != "" })
	job := s.Do("job/wait", M{"id": id, "until": "running"})
	// The job leaves no note, so Slipway still takes it for running.
	s.Cluster.FailNode(job.Nodes[0])
	s.Fail("conflict", "job/signal", M{"id": id, "signal": "USR1"})
}

func TestSlurmInteractiveJobWaitsItsTurn(t *testing.T) {
	s := slurmtest.Serve(t)
	whole := M{"resources": M{"queue": "short-1.q", "exclusive": true}}
	s.Running(slurmtest.Shell(st.UntilGo, whole))
	launch := slurmtest.Shell(`read -r line; echo "$line on $(uname -n)"; exit 137`, whole, M{"interactive": true})
	patient, impatient := s.Submit(launch), s.Submit(launch)
	assert.Equal(t, "queued", patient.State)
	assert.Equal(t, "queued", impatient.State)
	s.Do("job/cancel", M{"id": impatient.ID})
	assert.Equal(t, "cancelled", s.Wait(impatient.ID).End())
	typed := s.Send("job/input", M{"id": patient.ID, "text": "hello\n"})
	s.Write("go", "")
	st.Result[st.Job](s.Client, typed)
	assert.Equal(t, "failed 137", s.Wait(patient.ID).End())
	s.Sees(patient.ID, "hello on n2")
}

func TestSlurmInteractiveJobEndsWithSlipway(t *testing.T) {
	s := slurmtest.Serve(t)
	// On a hang-up Slurm may kill the job before it records its end, and calls it COMPLETED either way.
	for want, end := range map[string]func(*st.Client){
		"^cancelled$":     (*st.Client).CloseInput,
		"^(failed|lost)$": (*st.Client).Kill,
	} {
		job := s.Running(slurmtest.Shell(st.UntilGo, M{"interactive": true}))
		end(s.Client)
		st.Until(t, "the allocation to be given back", func() bool { return len(s.Known("RUNNING,COMPLETING")) == 0 })
		s.Client = s.Serve()
		assert.Regexp(t, want, s.Wait(job.ID).State)
	}
}

func TestSlurmAdoption(t *testing.T) {
	st.Need(t, "mpiexec.mpich")
	s := slurmtest.Serve(t)
	s.Write("rank", "#!/bin/sh\necho \"${PMI_RANK:-$SLURM_PROCID} $(uname -n) $$\"; "+st.UntilGo+"exit 3")
	sbatch := func(args ...string) string {
		return s.Sbatch(append([]string{"--job-name=theirs", "--nodes=2"}, args...)...)
	}
	var ids []string
	for _, nativeID := range []string{
		sbatch("--output=%x.%j", "--wrap=mpiexec.mpich -n 2 ./rank"),
		sbatch("--array=5-6", "--wrap=srun ./rank") + "_5",
	} {
		job := s.Do("job/adopt", M{"manager": "slurm", "nativeId": nativeID})
		assert.Equal(t, "theirs", job.Name)
		s.Do("job/wait", M{"id": job.ID, "until": "running"})
		s.Sees(job.ID, "0 n1 ")
		output := s.Sees(job.ID, "1 n2 ")
		processes := st.Call[struct{ Processes []M }](s.Client, "job/processes", M{"id": job.ID}).Processes
		require.Len(t, processes, 2)
		for _, p := range processes {
			assert.Contains(t, output, fmt.Sprintln(p["rank"], p["host"], p["pid"]))
		}
		ids = append(ids, job.ID)
	}
	s.Write("go", "")
	for _, id := range ids {
		assert.Equal(t, "failed 3", s.Wait(id).End())
	}
	s.Fail("notFound", "job/adopt", M{"manager": "slurm", "nativeId": "99999"})
	s.Fail("notFound", "job/adopt", M{"manager": "slurm", "nativeId": "nonsense"})
}

// Root is Slurm's operator, and may do more than its users.
func TestSlurmForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t, slurmtest.Options{})
	s := &slurmtest.Site{Client: cluster.HomeOf(t, "nobody").Serve(), Cluster: cluster}
	s.Do("manager/add", M{"name": "slurm", "definition": "slurm", "pollInterval": "500ms", "launcher": "srun"})
	checks := st.StartChecks(s.Client, M{"name": "slurm", "skip": []string{"walltime"}})
	assert.Equal(t, map[string]string{"suspend": "unsupported"}, st.ChecksNotOK(s.Client, checks))

	job := s.Running(slurmtest.Shell("id -un; " + st.UntilGo))
	assert.Equal(t, "nobody\nready\n", s.Sees(job.ID, "ready"))
	assert.Contains(t, s.Fail("unsupported", "job/suspend", M{"id": job.ID}).Message, "only its operators")
	s.Do("job/signal", M{"id": job.ID, "signal": "STOP"})
	stopped := s.Changed(job.ID, func(job st.Job) bool { return job.State == "suspended" })
	s.Do("job/signal", M{"id": job.ID, "signal": "CONT"})
	s.Changed(job.ID, func(job st.Job) bool { return job.Revision > stopped.Revision && job.State == "running" })

	held := s.Submit(slurmtest.Shell("true", M{"hold": true}))
	cluster.Run("scontrol", "hold", held.NativeID)
	assert.Contains(t, s.Fail("rejected", "job/release", M{"id": held.ID}).Message, "permission denied")
}
