package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/cmd/slipway/internal/slipwaytest"
	"slipway/cmd/slipway/internal/slurmtest"
)

// slurmSite is a user with the manager "slurm", on a cluster of the test's own.
type slurmSite struct {
	*st.Client
	cluster *slurmtest.Cluster
}

// slurmIdles runs until the file "go" appears in its folder.
const slurmIdles = `echo ready; until [ -e go ]; do sleep 0.2; done; `

// newSlurmSite takes further keys of manager/add, and further lines of slurm.conf.
func newSlurmSite(t testing.TB, manager M, settings ...string) *slurmSite {
	t.Helper()
	cluster := slurmtest.Start(t, settings...)
	home := cluster.Home(t)
	home.Env = append(home.Env, "PATH="+home.Path("bin")+":"+os.Getenv("PATH"), "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
	s := &slurmSite{Client: home.Serve(), cluster: cluster}
	config := M{"name": "slurm", "definition": "slurm", "pollInterval": "500ms"}
	for key, value := range manager {
		config[key] = value
	}
	s.Do("manager/add", config)
	return s
}

func onSlurm(t *testing.T, settings ...string) *slurmSite {
	t.Helper()
	t.Parallel()
	return newSlurmSite(t, nil, settings...)
}

func slurmLaunch(code string, more ...M) M {
	return st.Shell(code, append(more, M{"manager": "slurm"})...)
}

// wrap puts shell code in the place of one of Slurm's commands. "$real" is that command.
func (s *slurmSite) wrap(command, code string) {
	real := s.cluster.Run("sh", "-c", "command -v "+command)
	s.Write("bin/"+command, fmt.Sprintf("#!/bin/sh\nreal=%s\ncd %s\n%s\n", real, s.Dir, code))
}

// running submits a job, and waits until Slurm and the program both say that it runs.
func (s *slurmSite) running(launch M) st.Job {
	s.T.Helper()
	id := s.Submit(launch).ID
	s.Sees(id, "ready")
	return s.Changed(id, func(job st.Job) bool { return job.NativeState == "RUNNING" })
}

type slurmCheck struct{ Name, Status, Cause string }

func (s *slurmSite) checksPass(request int) {
	s.T.Helper()
	checks := st.Result[struct{ Checks []slurmCheck }](s.Client, request).Checks
	require.NotEmpty(s.T, checks)
	for _, check := range checks {
		assert.Equal(s.T, slurmCheck{Name: check.Name, Status: "ok"}, check)
	}
}

func TestSlurmConformance(t *testing.T) {
	st.Need(t, "mpiexec")
	s := onSlurm(t)
	assert.Equal(t, "slurm", st.Call[struct{ Definition string }](s.Client, "manager/add", M{"name": "found"}).Definition)
	s.checksPass(s.Send("manager/check", M{"name": "found", "skip": []string{"walltime"}}))
}

func TestSlurmMPI(t *testing.T) {
	mvapich := filepath.Join(os.Getenv("SLIPWAY_TEST_MVAPICH"), "bin")
	for name, test := range map[string]struct {
		compiler string
		launch   M
	}{
		"default":      {"mpicc", M{}},
		"mpich":        {"mpicc.mpich", M{"launcher": "mpich"}},
		"mpich, srun":  {"mpicc.mpich", M{"launcher": "srun", "attributes": M{"mpi": "pmi2"}}},
		"openmpi":      {"mpicc.openmpi", M{"launcher": "openmpi", "attributes": M{"bind": "none"}}},
		"mvapich":      {mvapich + "/mpicc", M{"launcher": "mvapich", "env": M{"PATH": mvapich + ":" + os.Getenv("PATH")}}},
		"mpich, a tty": {"mpicc.mpich", M{"launcher": "mpich", "interactive": true}},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "mvapich" && !filepath.IsAbs(mvapich) {
				st.Missing(t, "SLIPWAY_TEST_MVAPICH does not name the prefix of conda-forge's MVAPICH")
			}
			st.Need(t, test.compiler)
			s := onSlurm(t)
			pi := st.Build(t, "slurm-pi-"+strings.Split(name, ",")[0], "env", "MPICH_CC=gcc", test.compiler, "-o", "OUT", "testdata/programs/pi.c")
			ran := s.RunJob(slurmLaunch(`echo "on $(uname -n)"; exec `+pi, test.launch, M{"resources": M{"ranks": 4, "nodes": 2}}))
			require.Equal(t, "completed 0", ran.Job.End(), ran.Stdout+ran.Stderr)
			for rank := range 4 {
				assert.Contains(t, ran.Stdout, fmt.Sprintf("rank %d of 4", rank))
			}
			assert.Contains(t, ran.Stdout, "pi is about 3.14159265")
			assert.Equal(t, []int{2, 2}, []int{strings.Count(ran.Stdout, "on n1"), strings.Count(ran.Stdout, "on n2")}, ran.Stdout)
		})
	}
}

func TestSlurmGetsWhatTheLaunchAsks(t *testing.T) {
	t.Parallel()
	s := newSlurmSite(t, M{"directory": filepath.Join(st.Scratch(), "slurm's 100%j folder")})
	s.Close()
	s.Env = append(s.Env, "SBATCH_PARTITION=short-1.q", "SBATCH_TIMELIMIT=1", "SBATCH_ARRAY_INX=1-2", "SQUEUE_USERS=nobody")
	s.Client = s.Serve()
	job := s.running(slurmLaunch(slurmIdles, M{
		"name": "a \"b\" #é|\n", "launcher": "none", "attributes": M{"requeue": false, "comment": "it's mine", "directives": []string{"--nice=7"}},
		"resources": M{"ranks": 4, "nodes": 2, "threads": 2, "memory": "1GB", "walltime": "100h", "queue": "batch", "account": "acct", "exclusive": true},
	}))
	assert.Equal(t, []string{"n1", "n2"}, job.Nodes)
	assert.FileExists(t, filepath.Join(job.Directory, "scheduler"))
	known := s.cluster.Run("scontrol", "show", "job", job.NativeID)
	for _, want := range []string{
		"JobName=a _b_ #é|_\n", "NumNodes=2 ", "NumTasks=4 ", "CPUs/Task=2 ", "MinMemoryNode=1G ", "TimeLimit=4-04:00:00 ",
		"Partition=batch ", "Account=acct ", "OverSubscribe=NO ", "Requeue=0 ", "Comment=it's mine", "Nice=7 ",
	} {
		assert.Contains(t, known, want)
	}
	assert.Equal(t, "short-1.q\n", s.RunJob(slurmLaunch(`touch go; echo "$SLURM_JOB_PARTITION"`, M{"after": []M{{"id": s.Do("job/cancel", M{"id": job.ID}).ID, "on": "any"}}})).Stdout)
}

func TestSlurmScript(t *testing.T) {
	s := onSlurm(t)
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
				_, ownID, found = strings.Cut(strings.TrimSpace(st.Call[st.Page](s.Client, "job/output", task).Text), "ready ")
				return found
			})
			// This is how Slurm delivers --signal=B:, without the wait for the time limit.
			s.cluster.Run("scancel", "--batch", "--signal=USR1", fmt.Sprintf("%s_%d", job.NativeID, i+1))
			assert.Equal(t, end, s.Do("job/wait", task).End())
			assert.Equal(t, "n1\nn2\nready "+ownID+"\nwarned\n", s.Read("old-"+ownID+".out"))
		}
	}
}

func TestSlurmControlsAnArrayWhoseTasksDiffer(t *testing.T) {
	s := onSlurm(t)
	id := s.Submit(slurmLaunch(`[ "$SLIPWAY_TASK" = 1 ] && exit; trap 'echo caught' USR1; `+slurmIdles, M{"array": "1-4%1"})).ID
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

func TestSlurmAdoption(t *testing.T) {
	st.Need(t, "mpiexec.mpich")
	s := onSlurm(t)
	s.Write("rank", "#!/bin/sh\necho \"${PMI_RANK:-$SLURM_PROCID} $(uname -n) $$\"; "+slurmIdles+"exit 3")
	sbatch := func(args ...string) string {
		return s.cluster.Run("sbatch", append([]string{"--parsable", "--chdir=" + s.Dir, "--job-name=theirs", "--nodes=2"}, args...)...)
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

type slurmSystem struct {
	Queues, Nodes, Jobs []M
	Removed             struct{ Jobs []string }
}

func TestSlurmSystemView(t *testing.T) {
	s := onSlurm(t)
	look := func(method string) slurmSystem { return st.Call[slurmSystem](s.Client, method, M{"name": "slurm"}) }
	job := s.running(slurmLaunch(slurmIdles, M{"name": "a|b", "resources": M{"threads": 3}, "attributes": M{"nodelist": "n1"}}))
	array := s.Submit(slurmLaunch("true", M{"array": "1-5%2", "hold": true}))

	assert.Equal(t, []M{
		{"name": "batch", "state": "open", "nativeState": "up", "default": true, "running": 1.0, "queued": 5.0},
		{"name": "short-1.q", "state": "open", "nativeState": "up", "running": 0.0, "queued": 0.0, "maxWalltime": "10m0s"},
	}, look("manager/queues").Queues)
	assert.Equal(t, []M{
		{"name": "n1", "state": "mixed", "nativeState": "mixed", "cores": 4.0, "coresUsed": 3.0, "jobs": []any{job.NativeID}, "queues": []any{"batch"}},
		{"name": "n2", "state": "idle", "nativeState": "idle", "cores": 4.0, "coresUsed": 0.0, "queues": []any{"batch", "short-1.q"}},
	}, look("manager/nodes").Nodes)
	assert.ElementsMatch(t, []M{
		{"id": job.ID, "nativeId": job.NativeID, "name": "a|b", "user": "root", "queue": "batch", "state": "running", "nativeState": "RUNNING", "nodes": []any{"n1"}, "cores": 3.0},
		{"id": array.ID, "nativeId": array.NativeID, "task": "1-5", "name": "sh", "user": "root", "queue": "batch", "state": "held", "nativeState": "PENDING", "reason": "JobHeldUser", "cores": 1.0},
	}, look("manager/jobs").Jobs)
	choices := st.Call[struct{ Choices map[string][]string }](s.Client, "definition/choices", M{"name": "slurm", "manager": "slurm"}).Choices
	assert.Equal(t, []string{"batch", "short-1.q"}, choices["resources.queue"])

	first := look("manager/watch")
	assert.Equal(t, []int{2, 2, 2}, []int{len(first.Queues), len(first.Nodes), len(first.Jobs)})
	s.cluster.Run("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=new fan")
	drained, _ := st.Notified(s.Client, "manager/updated", func(change slurmSystem) bool { return len(change.Nodes) == 1 })
	assert.Equal(t, slurmSystem{Nodes: []M{{
		"name": "n2", "state": "offline", "nativeState": "idle+drain", "reason": "new fan", "cores": 4.0, "coresUsed": 0.0, "queues": []any{"batch", "short-1.q"},
	}}}, drained)
	s.Write("go", "")
	ended, _ := st.Notified(s.Client, "manager/updated", func(change slurmSystem) bool { return slices.Contains(change.Removed.Jobs, job.NativeID) })
	assert.Empty(t, ended.Jobs)
}

func TestSlurmCommandLine(t *testing.T) {
	s := onSlurm(t)
	prints := func(pattern string, args ...string) {
		t.Helper()
		outcome := s.Run(args...)
		assert.Zero(t, outcome.Code, outcome.Stderr)
		assert.Regexp(t, pattern, outcome.Stdout)
	}
	whole := s.running(slurmLaunch(slurmIdles, M{"resources": M{"threads": 4, "queue": "short-1.q"}}))
	waiting := s.Submit(slurmLaunch("true", M{"resources": M{"queue": "short-1.q"}}))
	prints(`batch \(default\) +open +0 +0 +-\nshort-1.q +open +1 +1 +0:10:00\n`, "queues")
	prints(`(?s)^n1 \.#\n.*4 of 8 cores in use.*n2 +busy +4/4 +- +`+whole.NativeID, "nodes")
	prints("\x1b\\[34m#", "nodes", "--color=always")

	prints("", "hold", waiting.ID)
	assert.Contains(t, s.cluster.Run("squeue", "--noheader", "--format=%r", "--jobs="+waiting.NativeID), "JobHeld")
	s.Write("go", "")
	s.Wait(whole.ID)
	prints("", "release", waiting.ID)
	assert.Equal(t, "completed 0", s.Wait(waiting.ID).End())
	prints(`ok +run .*\nok +hold `, "check", "slurm", "--only=run,hold")
}
