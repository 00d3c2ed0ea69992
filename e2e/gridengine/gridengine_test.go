//go:build linux

package gridengine

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/gridtest"
	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
)

// gridSite is a user with the manager "grid", on a cluster of the test's own.
type gridSite struct {
	*st.Client
	Cluster *gridtest.Cluster
}

func startGridEngine(t *testing.T) *gridtest.Cluster {
	t.Helper()
	t.Parallel()
	return gridtest.Start(t)
}

// onGridEngine takes further keys of manager/add.
func onGridEngine(t *testing.T, manager M) *gridSite {
	t.Helper()
	cluster := startGridEngine(t)
	s := &gridSite{Client: cluster.Home(t).Serve(), Cluster: cluster}
	config := M{"name": "grid", "definition": "gridengine", "pollInterval": "1s"}
	maps.Copy(config, manager)
	s.Do("manager/add", config)
	return s
}

func gridLaunch(code string, more ...M) M {
	return st.Shell(code, append(more, M{"manager": "grid"})...)
}

// Running submits a job, and waits until Grid Engine and the program both say that it runs.
func (s *gridSite) Running(launch M) st.Job {
	s.T.Helper()
	id := s.Submit(launch).ID
	s.Sees(id, "ready")
	return s.Changed(id, func(job st.Job) bool { return job.NativeState == "r" })
}

// Adopt submits a script behind Slipway's back.
func (s *gridSite) Adopt(code string, options ...string) st.Job {
	s.T.Helper()
	script := s.Write(filepath.Join("scripts", options[1]), code)
	said := s.Cluster.Run("qsub", append(options, "-terse", "-S", "/bin/sh", "-wd", s.Dir, script)...)
	native, _, _ := strings.Cut(said, ".")
	return s.Do("job/adopt", M{"manager": "grid", "nativeId": native})
}

func TestGridEngineIsDetectedAndPassesTheChecks(t *testing.T) {
	c := startGridEngine(t).HomeOf(t, "nobody").Serve()
	_, manager := mpitest.Pi(t, "mpich")
	// This account has no home folder to start in.
	maps.Copy(manager, M{"name": "grid", "pollInterval": "1s", "attributes": M{"directives": []string{"-wd /"}}})
	assert.Equal(t, "gridengine", st.Call[struct{ Definition string }](c, "manager/add", manager).Definition)
	assert.Equal(t, map[string]string{"signal": "unsupported"}, st.ChecksNotOK(c, st.StartChecks(c, M{"name": "grid"})))

	// The checks' ranks are on two nodes only if neither has room for both.
	spread := c.RunJob(gridLaunch("uname -n", M{
		"cwd":        "/",
		"attributes": M{"pe": "mpi-2"},
		"resources":  M{"ranks": 4, "walltime": "1m"},
	}))
	assert.ElementsMatch(t, []string{"n1", "n1", "n2", "n2"}, strings.Fields(spread.Stdout), spread.Stderr)
}

func TestGridEngineGetsWhatTheLaunchAsks(t *testing.T) {
	s := onGridEngine(t, M{
		"directory":  filepath.Join(st.Scratch(), "grid's: földer"),
		"attributes": M{"pePerNode": "mpi-%d", "gpusPer": "job"},
	})
	held := s.Submit(gridLaunch("true", M{
		"name":       "2 wävës",
		"hold":       true,
		"array":      "1-9:2%2",
		"attributes": M{"rerunnable": true, "requests": []string{"arch=lx*"}, "directives": []string{"-p -7"}},
		"resources": M{
			"threads":   4,
			"gpus":      2,
			"memory":    "1GB",
			"walltime":  "100h",
			"queue":     "all.q",
			"account":   "acct",
			"exclusive": true,
		},
	}))
	known := strings.Join(strings.Fields(s.Cluster.Run("qstat", "-j", held.NativeID)), " ")
	for _, want := range []string{
		"job_name: j2_w_v_s ", "environment: smp range: 4 ", "h_rt=360000", "h_vmem=256M",
		"gpu=2", "exclusive=true", "arch=lx*",
		"hard_queue_list: all.q ", "account: acct ", "restart: y ", "priority: -7 ", "tasks: 1-9:2 ", "concurrency: 2 ",
	} {
		assert.Contains(t, known, want)
	}

	// Each rank takes a node's two slots.
	for _, mpi := range []string{"mpich", "openmpi"} {
		st.Need(t, "mpiexec."+mpi)
		launch := M{"launcher": mpi, "resources": M{"nodes": 2, "ranks": 2, "threads": 2}}
		if mpi == "openmpi" {
			launch["attributes"] = M{"allowRoot": true}
		}
		ran := s.RunJob(gridLaunch("uname -n", launch))
		assert.ElementsMatch(t, []string{"n1", "n2"}, strings.Fields(ran.Stdout), "%s: %s", mpi, ran.Stderr)
		assert.FileExists(t, filepath.Join(ran.Job.Directory, "scheduler"))
	}

	// As with qsub -o, a folder gets a file with Grid Engine's own name.
	s.Write("logs/keep", "")
	inFolder := s.Submit(gridLaunch("echo out; echo oops >&2", M{
		"name":       "ripple",
		"array":      "3",
		"attributes": M{"output": "logs", "error": "$HOME/errors/"},
	}))
	named := s.RunJob(gridLaunch("echo out", M{"name": "ripple", "attributes": M{"output": "$JOB_NAME.$TASK_ID"}}))
	assert.Equal(t, "out\n", named.Stdout)
	assert.Equal(t, "out\n", s.Read("ripple.0"))
	assert.Equal(t, "completed", s.Wait(inFolder.ID).State)
	assert.Empty(t, inFolder.Warnings)
	assert.Equal(t, "out\n", s.Read("logs/ripple.o"+inFolder.NativeID+".3"))
	assert.FileExists(t, s.Cluster.Path("home/root/errors/ripple.e"+inFolder.NativeID+".3"))

	const script = "#!/bin/sh\n#$ -S /bin/bash -cwd\n#$ -N wave -t 1-2\n" +
		"#$ -j y -o logs/$JOB_NAME.$TASK_ID\n#$ -soft -q short-1.q\n" +
		"words=(a b)\n#$ -pe smp 2\necho ${words[1]} $NSLOTS $SGE_TASK_ID; echo oops >&2\n"
	imported := st.Call[struct{ Launch M }](s.Client, "launch/import", M{"text": script}).Launch
	for _, launch := range []M{{"manager": "grid", "scriptText": strings.ReplaceAll(script, "\n", "\r\n")}, imported} {
		assert.Equal(t, "completed 0", s.Wait(s.Submit(launch).ID).End())
	}
	assert.Equal(t, "b 2 2\noops\nb 2 2\noops\n", s.Read("logs/wave.2"))
}

func TestGridEngineStatesCanBeTrusted(t *testing.T) {
	s := onGridEngine(t, nil)
	again, stuck := s.Submit(gridLaunch("echo once >>runs; exit 99")), s.Submit(gridLaunch("exit 100"))
	inError := s.Submit(M{
		"manager":    "grid",
		"program":    "true",
		"attributes": M{"directives": []string{"-wd " + s.Path("later")}},
	})
	greedy := s.Submit(gridLaunch("true", M{"resources": M{"gpus": 3}}))
	array := s.Submit(gridLaunch(`exit $((SLIPWAY_TASK / 2))`, M{"array": "1-2", "hold": true}))
	behind := s.Submit(gridLaunch("echo wrongly >>runs", M{"after": []M{{"id": array.ID}}}))
	script := func(text string, after ...M) st.Job {
		return s.Submit(M{"manager": "grid", "scriptText": "#$ -cwd\n" + text, "after": after})
	}
	scriptInError := script("[ -e later ] || exit 100")
	afterScript := script("echo followed", M{"id": scriptInError.ID})
	scriptBehind := script("echo wrongly >>runs", M{"id": array.ID})
	code := `echo ready; [ "$RESTARTED" != 0 ] || sleep 600`
	requeued := s.Running(gridLaunch(code, M{"attributes": M{"rerunnable": true}}))
	deleted := s.Running(gridLaunch("echo ready; sleep 600"))
	killed := s.Submit(gridLaunch("kill -s KILL $$"))
	s.Cluster.Run("qmod", "-rj", requeued.NativeID)
	s.Cluster.Run("qdel", deleted.NativeID)

	assert.Equal(t, "failed 99", s.Wait(again.ID).End())
	assert.Equal(t, "failed 100", s.Wait(stuck.ID).End())
	s.Changed(greedy.ID, func(job st.Job) bool {
		return job.State == "queued" && strings.Contains(job.Reason, "(-l gpu=3) cannot run")
	})
	s.Do("job/cancel", M{"id": greedy.ID})
	waiting := s.Changed(inError.ID, func(job st.Job) bool { return job.NativeState == "Eqw" })
	assert.Equal(t, "held can't chdir to "+s.Path("later")+": No such file or directory", waiting.End())
	waiting = s.Changed(scriptInError.ID, func(job st.Job) bool { return job.NativeState == "Eqw" })
	assert.Equal(t, "held exit_status of job start = 100", waiting.End())
	s.Write("later/file", "")
	s.Do("job/release", M{"id": scriptInError.ID})
	assert.Equal(t, "completed 0", s.Wait(afterScript.ID).End())
	s.Sees(afterScript.ID, "followed")
	s.Do("job/forget", M{"id": afterScript.ID})
	assert.NoDirExists(t, afterScript.Directory)
	s.Do("job/release", M{"id": inError.ID})
	assert.Equal(t, "completed 0", s.Wait(inError.ID).End())
	assert.Equal(t, "completed 0", s.Wait(requeued.ID).End())
	assert.Equal(t, "cancelled", s.Wait(deleted.ID).State)
	assert.Equal(t, "failed KILL", s.Wait(killed.ID).End())

	// With Slipway closed, nothing but the job itself keeps it from running after a failure.
	s.Close()
	s.Cluster.Run("qrls", array.NativeID)
	st.Until(t, "the queue to be empty", func() bool { return s.Cluster.Run("qstat") == "" })
	s.Client = s.Serve()
	assert.Equal(t, "failed dependency", s.Wait(behind.ID).End())
	assert.Equal(t, "failed dependency", s.Wait(scriptBehind.ID).End())
	assert.Equal(t, map[string]int{"completed": 1, "failed": 1}, s.Wait(array.ID).Tasks)
	assert.Equal(t, "once\n", s.Read("runs"))

	held := s.Submit(gridLaunch("true", M{"hold": true}))
	s.Cluster.StopMaster()
	stale := s.Changed(held.ID, func(job st.Job) bool { return job.Stale })
	assert.Equal(t, "held", stale.State)
	s.Fail("unreachable", "job/submit", M{"launch": gridLaunch("true")})
	s.Cluster.StartMaster()
	fresh := s.Changed(held.ID, func(job st.Job) bool {
		return job.Revision > stale.Revision && !job.Stale
	})
	assert.Equal(t, "held", fresh.State)
}

func TestGridEngineShowsAndAdoptsJobs(t *testing.T) {
	s := onGridEngine(t, M{"setup": st.FarEast})
	began := time.Now()
	const idles = "echo ready; until [ -e go ]; do sleep 0.2; done; "
	// The task that it starts on the other node gets an accounting record of exit 0.
	parallel := s.Adopt(`"$SGE_BINARY_PATH/qrsh" -inherit "$(awk 'END { print $1 }' "$PE_HOSTFILE")" true; `+idles+"exit 3",
		"-N", "wide", "-pe", "mpi-2", "4", "-q", "all.q", "-l", "h_rt=1:30:00")
	st.Until(t, "the job to run", func() bool { return s.Do("job/get", M{"id": parallel.ID}).NativeState == "r" })
	s.Sees(parallel.ID, "ready")
	array := s.Adopt("exit $((SGE_TASK_ID - 1))", "-N", "tasks", "-h", "-t", "1-3", "-q", "short-1.q")
	assert.Equal(t, map[string]int{"held": 3}, array.Tasks)
	s.Fail("unsupported", "job/submit", M{"launch": gridLaunch("true", M{"after": []M{{"id": array.ID}}})})

	look := func(method string) st.System { return st.Call[st.System](s.Client, method, M{"name": "grid"}) }
	assert.Equal(t, []M{
		{"name": "all.q", "state": "open", "running": 1.0, "queued": 0.0},
		{"name": "short-1.q", "state": "open", "running": 0.0, "queued": 3.0, "maxWalltime": "10m0s"},
	}, look("manager/queues").Queues)
	jobs := look("manager/jobs").Jobs
	require.Len(t, jobs, 2)
	assert.Equal(t, array.Submitted.Format(time.RFC3339), jobs[1]["submitted"])
	st.TakeTimes(t, jobs[0], began, "submitted", "started")
	st.TakeTimes(t, jobs[1], began, "submitted")
	assert.Equal(t, []M{
		{
			"id":          parallel.ID,
			"key":         parallel.NativeID,
			"walltime":    "1h30m0s",
			"nativeId":    parallel.NativeID,
			"name":        "wide",
			"user":        "root",
			"own":         true,
			"queue":       "all.q",
			"state":       "running",
			"nativeState": "r",
			"nodes":       []any{"n1", "n2"},
			"cores":       4.0,
		},
		{
			"id":          array.ID,
			"key":         array.NativeID + "[1-3:1]",
			"nativeId":    array.NativeID,
			"task":        "1-3:1",
			"name":        "tasks",
			"user":        "root",
			"own":         true,
			"queue":       "short-1.q",
			"state":       "held",
			"nativeState": "hqw",
			"cores":       1.0,
		},
	}, jobs)
	assert.Subset(t, st.JobDetails(s.Client, "grid", array.NativeID+"[1-3:1]"),
		map[string]string{"job_name": "tasks", "job-array tasks": "1-3:1"})
	s.Fail("notFound", "manager/jobDetails", M{"name": "grid", "job": "999"})
	s.Cluster.Run("qmod", "-d", "all.q@n1")
	nodes := look("manager/nodes").Nodes
	require.Len(t, nodes, 2)
	assert.Contains(t, nodes[0], "load")
	assert.Greater(t, nodes[0]["memory"], nodes[0]["memoryFree"])
	delete(nodes[0], "memory")
	assert.Equal(t, M{
		"name":         "n1",
		"state":        "offline",
		"nativeState":  "d",
		"reason":       "disabled or suspended",
		"cores":        4.0,
		"coresUsed":    2.0,
		"usedFraction": 0.5,
		"own":          true,
		"jobs":         []any{parallel.NativeID},
		"shares":       []any{M{"job": parallel.NativeID, "cores": 2.0, "user": "root", "own": true}},
		"queues":       []any{"all.q"},
	}, st.WithoutMeasures(nodes...)[0])
	// Whether its two queues share a core depends on this machine.
	assert.Subset(t, nodes[1], M{
		"state":     "mixed",
		"coresUsed": 2.0,
		"gpus":      2.0,
		"gpusUsed":  0.0,
		"queues":    []any{"all.q", "short-1.q"},
	})
	choices := st.Call[struct{ Choices map[string][]string }](s.Client, "definition/choices", M{"manager": "grid"}).Choices
	assert.Equal(t, []string{"mpi", "mpi-2", "smp"}, choices["attributes.pe"])

	s.Write("go", "")
	s.Do("job/release", M{"id": array.ID})
	assert.Equal(t, "failed 3", s.Wait(parallel.ID).End())
	assert.Equal(t, map[string]int{"completed": 1, "failed": 2}, s.Wait(array.ID).Tasks)
}

func TestGridEngineFindsTheRanksOfAScript(t *testing.T) {
	st.Need(t, "mpiexec.mpich")
	s := onGridEngine(t, nil)
	const script = "#!/bin/sh\n#$ -pe mpi-2 4\n" +
		"mpiexec.mpich -n 4 sh -c 'echo \"$PMI_RANK $(uname -n) $$ is ready\"; exec sleep 600'\n"
	job := s.Running(M{"manager": "grid", "scriptText": script})
	for rank := range 4 {
		s.Sees(job.ID, fmt.Sprintf("%d n", rank))
	}
	processes := st.Call[struct{ Processes []M }](s.Client, "job/processes", M{"id": job.ID}).Processes
	require.Len(t, processes, 4)
	for _, p := range processes {
		assert.Contains(t, s.Sees(job.ID, "ready"), fmt.Sprintln(p["rank"], p["host"], p["pid"], "is ready"))
	}
}
