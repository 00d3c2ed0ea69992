//go:build linux

package slurm

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// script returns a launch of a new file with that text.
func script(s *slurmtest.Site, name, text string, more ...M) M {
	return st.With(M{"manager": "slurm", "script": s.Write(name, "#!/bin/sh\n"+text+"\n")}, more...)
}

func TestScriptsEndTrulyWhenSlurmHasForgottenThem(t *testing.T) {
	t.Parallel()
	s := slurmtest.LogIn(t, slurmtest.Start(t, slurmtest.Options{Settings: []string{"MinJobAge=2"}}), nil)
	const shared = "#SBATCH --output=shared.log --open-mode=append\n"
	const checkpoints = shared + "trap 'exit 0' TERM; touch $SLURM_JOB_ID.ready; sleep 600 & wait"
	cancelled, warned := s.Submit(script(s, "a.sh", checkpoints)), s.Submit(script(s, "b.sh", checkpoints))
	signalled := s.Submit(script(s, "c.sh", shared+"touch $SLURM_JOB_ID.ready; sleep 600"))
	failing := s.Submit(script(s, "d.sh", "touch $SLURM_JOB_ID.ready; "+st.UntilGo+"echo last words; exit 3"))
	parted := s.Submit(script(s, "e.sh", "#SBATCH --error=err\ntouch $SLURM_JOB_ID.ready; sleep 600", M{"stdout": "own"}))
	st.Until(t, "the scripts to start", func() bool {
		ready, _ := filepath.Glob(s.Path("*.ready"))
		return len(ready) == 5
	})
	s.Close()
	s.Cluster.Run("scancel", cancelled.NativeID, parted.NativeID)
	s.Cluster.Run("scancel", "--batch", "--signal=TERM", warned.NativeID)
	s.Cluster.Run("scancel", "--full", "--signal=USR1", signalled.NativeID)
	s.Write("go", "")
	st.Until(t, "Slurm to purge the jobs", func() bool { return len(s.Known("all")) == 0 })

	s.Client = s.Serve()
	assert.Equal(t, "cancelled", s.Wait(cancelled.ID).State)
	assert.Equal(t, "cancelled", s.Wait(parted.ID).State)
	assert.Equal(t, "completed 0", s.Wait(warned.ID).End(), "Slurm writes the same for this signal as for a cancel")
	assert.Equal(t, "failed USR1", s.Wait(signalled.ID).End(), "the cancel in the shared file is another job's")
	assert.Equal(t, "failed 3", s.Wait(failing.ID).End())
	s.Sees(failing.ID, "last words")
}

func TestJobsInAFolderWithALineBreakAreFollowed(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Write("two\nlines/job.sh", "#!/bin/sh\ntrue\n")
	waiting := M{"manager": "slurm", "cwd": s.Path("two\nlines"), "hold": true}
	for _, launch := range []M{st.Shell("true", waiting), st.With(waiting, M{"script": "job.sh"})} {
		id := s.Submit(launch).ID
		s.Changed(id, func(job st.Job) bool { return job.NativeState == "PENDING" })
		s.Do("job/release", M{"id": id})
		assert.Equal(t, "completed 0", s.Wait(id).End())
	}
}

// The test cluster has no control groups, so a wrapper gives Slurm's verdict.
func TestAScriptThatOutlivesAKillForMemoryHasFailed(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Wrap("squeue", `"$real" "$@" | sed s/COMPLETED/OUT_OF_MEMORY/`)
	job := s.Wait(s.Submit(script(s, "job.sh", "true")).ID)
	assert.Equal(t, []string{"failed", "outOfMemory"}, []string{job.State, job.Reason})
}

func TestAScriptWhoseAnswerIsLostRunsOnce(t *testing.T) {
	s := slurmtest.Serve(t)
	const timesOut = `echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1`
	held := M{"hold": true}

	s.Wrap("sbatch", `"$real" "$@" >id; `+timesOut)
	for name, text := range map[string]string{
		"plain.sh":      "true",
		"own-path.sh":   "scontrol show job $SLURM_JOB_ID | grep Command=",
		"components.sh": "#SBATCH -n 1\n#SBATCH hetjob\n#SBATCH -n 1\ntrue",
	} {
		job := s.Submit(script(s, name, text, held))
		assert.Equal(t, strings.TrimSpace(s.Read("id")), job.NativeID, name)
	}

	// The first copy arrives only when Slipway has asked for it, and sends the second.
	s.Wrap("sbatch", `[ -e tried ] || { touch tried; `+timesOut+`; }; "$real" "$@" >late; exec "$real" "$@"`)
	job := s.Submit(script(s, "twice.sh", "#SBATCH --output=out\necho result", held))
	assert.Contains(t, s.SlurmState(strings.TrimSpace(s.Read("late"))), "CANCELLED")
	s.Do("job/release", M{"id": job.ID})
	assert.Equal(t, "completed 0", s.Wait(job.ID).End())
	assert.Equal(t, "result\n", s.Read("out"))

	left, err := filepath.Glob(s.Path("*[sS]lipway[\\-=]*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAKilledSlipwayLeavesNothingBesideTheScript(t *testing.T) {
	s := slurmtest.Serve(t)
	for id, sbatch := range map[string]string{"unsent": "", "queued": `"$real" "$@"; `} {
		s.Wrap("sbatch", sbatch+"echo $$ >"+id+"; until [ -e "+id+".go ]; do sleep 0.1; done")
		s.Send("job/submit", M{"id": id, "launch": script(s, "own/job.sh", "true", M{"hold": true})})
		st.Until(t, "sbatch to run", func() bool { return s.Read(id) != "" })
		s.Kill()
		s.Write(id+".go", "")
		s.Client = s.Serve()
		s.Do("job/cancel", M{"id": id})
		assert.Equal(t, "cancelled", s.Wait(id).State)
		left, err := filepath.Glob(s.Path("own/*"))
		require.NoError(t, err)
		assert.Equal(t, []string{s.Path("own/job.sh")}, left, id)
	}
}

func TestALaunchHoldsBesideItsScriptsDirectives(t *testing.T) {
	s := slurmtest.Serve(t)
	first := s.Submit(script(s, "line\nbreak.sh", "scontrol show job | grep Command=", M{"hold": true}))
	s.Changed(first.ID, func(job st.Job) bool { return job.NativeState == "PENDING" })

	second := s.Submit(script(s, "second.sh", "#SBATCH --dependency=singleton\ntrue", M{"after": []M{{"id": first.ID}}}))
	assert.Contains(t, s.Cluster.Run("scontrol", "show", "job", second.NativeID), "Dependency=afterok:"+first.NativeID)

	below := script(s, "below.sh", "#SBATCH --chdir=.\ntrue", M{"cwd": "absent"})
	assert.Contains(t, s.Fail("invalid", "job/submit", M{"launch": below}).Message, "is no folder on")
	trial := script(s, "trial.sh", "#SBATCH --test-only\ntrue")
	assert.Contains(t, s.Fail("invalid", "job/submit", M{"launch": trial}).Message, "submits no job")

	unread := s.Submit(script(s, "unread.sh", "true", M{"stdin": "absent", "stdout": "own"}))
	s.Sees(unread.ID, "cannot read the input file")
}

func TestAProgramGetsNoVariablesOfItsSubmission(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Close()
	s.Env = append(s.Env, "SRUN_CPUS_PER_TASK=3", "SBATCH_PARTITION=none", "SBATCH_ACCOUNT=own")
	s.Client = s.Serve()
	ran := s.RunJob(slurmtest.Shell(`env | grep -E '^(SBATCH_|SRUN_|SLURM_OPEN_MODE)'`, M{
		"resources": M{"queue": "batch"},
	}))
	assert.Equal(t, "SBATCH_ACCOUNT=own\n", ran.Stdout)
}

func TestAScriptFindsItsOwnFileAndIsFoundInAccounting(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t, slurmtest.Options{Accounting: true, Settings: []string{"MinJobAge=2"}})
	s := &slurmtest.Site{Client: cluster.HomeOf(t, "nobody").Serve(), Cluster: cluster}
	s.Do("manager/add", M{"name": "slurm", "definition": "slurm", "pollInterval": "500ms"})
	const ownPath = `path=$(scontrol show job $SLURM_JOB_ID | sed -n 's/^ *Command=//p'); echo "$path"; cmp "$path" "$0"`
	launches := []M{script(s, "a job.sh", ownPath), script(s, "plain.sh", "true"), script(s, "closed/job.sh", "true")}
	cluster.Run("chmod", "-R", "a+rX", s.Dir)
	assert.Equal(t, s.Path("a job.sh")+"\n", st.Completes(s.Client, launches[0]).Stdout)

	var held []st.Job
	for _, launch := range launches {
		held = append(held, s.Submit(st.With(launch, M{"hold": true})))
	}
	assert.Empty(t, held[0].Warnings)
	require.Len(t, held[2].Warnings, 1)
	assert.Contains(t, held[2].Warnings[0], "no file can be made in "+s.Path("closed"))
	s.Close()
	for _, job := range held {
		cluster.Run("scancel", job.NativeID)
	}
	for _, job := range held {
		untilAccounted(s, job.NativeID, "CANCELLED")
	}
	s.Client = s.Serve()
	for _, job := range held {
		assert.Equal(t, "cancelled", s.Wait(job.ID).End())
	}
}
