//go:build linux

package slurm

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestSlurmSystemView(t *testing.T) {
	t.Parallel()
	s := slurmtest.NewSite(t, M{"setup": st.FarEast})
	began := time.Now()
	look := func(method string) st.System { return st.Call[st.System](s.Client, method, M{"name": "slurm"}) }
	job := s.Running(slurmtest.Shell(st.UntilGo, M{
		"name":       "a|b",
		"resources":  M{"threads": 3, "walltime": "36h"},
		"attributes": M{"nodelist": "n1"},
	}))
	array := s.Submit(slurmtest.Shell("true", M{"array": "1-5%2", "hold": true}))

	assert.Equal(t, []M{
		{"name": "batch", "state": "open", "nativeState": "up", "default": true, "running": 1.0, "queued": 5.0},
		{"name": "short-1.q", "state": "open", "nativeState": "up", "running": 0.0, "queued": 0.0, "maxWalltime": "10m0s"},
	}, look("manager/queues").Queues)
	assert.Equal(t, []M{
		{
			"name":         "n1",
			"state":        "mixed",
			"nativeState":  "mixed",
			"cores":        4.0,
			"coresUsed":    3.0,
			"usedFraction": 0.75,
			"memory":       float64(4000 << 20),
			"own":          true,
			"jobs":         []any{job.NativeID},
			"shares":       []any{M{"job": job.NativeID, "cores": 3.0, "user": "root", "own": true}},
			"queues":       []any{"batch"},
		},
		{
			"name":         "n2",
			"state":        "idle",
			"nativeState":  "idle",
			"cores":        4.0,
			"coresUsed":    0.0,
			"usedFraction": 0.0,
			"memory":       float64(4000 << 20),
			"memoryUsed":   0.0,
			"gpus":         2.0,
			"gpusUsed":     0.0,
			"queues":       []any{"batch", "short-1.q"},
		},
	}, st.WithoutMeasures(look("manager/nodes").Nodes...))
	jobs := look("manager/jobs").Jobs
	for _, listed := range jobs {
		st.TakeTimes(t, listed, began, "submitted")
		if listed["state"] == "running" {
			st.TakeTimes(t, listed, began, "started")
		}
	}
	assert.ElementsMatch(t, []M{
		{
			"id":          job.ID,
			"key":         job.NativeID,
			"nativeId":    job.NativeID,
			"walltime":    "36h0m0s",
			"name":        "a|b",
			"user":        "root",
			"own":         true,
			"queue":       "batch",
			"state":       "running",
			"nativeState": "RUNNING",
			"nodes":       []any{"n1"},
			"cores":       3.0,
		},
		{
			"id":          array.ID,
			"key":         array.NativeID + "[1-5]",
			"nativeId":    array.NativeID,
			"task":        "1-5",
			"name":        "sh",
			"user":        "root",
			"own":         true,
			"queue":       "batch",
			"state":       "held",
			"nativeState": "PENDING",
			"reason":      "JobHeldUser",
			"cores":       1.0,
		},
	}, jobs)
	assert.Equal(t, "JobHeldUser", st.JobDetails(s.Client, "slurm", array.NativeID+"[1-5]")["Reason"])
	params := M{"name": "slurm", "manager": "slurm"}
	choices := st.Call[struct{ Choices map[string][]string }](s.Client, "definition/choices", params).Choices
	assert.Equal(t, []string{"batch", "short-1.q"}, choices["resources.queue"])

	first := look("manager/watch")
	assert.Len(t, first.Queues, 2)
	assert.Len(t, first.Nodes, 2)
	assert.Len(t, first.Jobs, 2)
	s.Cluster.Run("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=new fan")
	st.Notified(s.Client, "manager/updated", func(change st.System) bool {
		return slices.ContainsFunc(change.Nodes, func(node M) bool {
			return node["name"] == "n2" && node["state"] == "offline" && node["reason"] == "new fan"
		})
	})
	s.Write("go", "")
	ended, _ := st.Notified(s.Client, "manager/updated", func(change st.System) bool {
		return slices.Contains(change.Removed.Jobs, job.NativeID)
	})
	assert.Empty(t, ended.Jobs)
}

func TestSlurmShowsOtherUsersJobsOnSharedNodes(t *testing.T) {
	t.Parallel()
	s := slurmtest.NewSite(t, M{"setup": st.FarEast})
	began := time.Now()
	others := func(options ...string) string {
		argv := []string{"--reuid=65534", "--regid=65534", "--clear-groups", "sbatch", "--parsable", "--chdir=/",
			"--output=/dev/null", "--wrap=sleep 600"}
		return s.Cluster.Run("setpriv", append(argv, options...)...)
	}
	runs := func(id string) {
		s.Cluster.Until("job "+id, func() bool { return strings.HasPrefix(s.SlurmState(id), "RUNNING") })
	}
	own := s.Sbatch("--nodelist=n1", "--ntasks=3", "--wrap=sleep 600")
	runs(own)
	wide := others("--nodes=2", "--ntasks=4", "--array=7", "--job-name=two words=x", "--time=5")
	runs(wide)
	later := others("--begin=now+2hours")

	system := st.Call[st.System](s.Client, "manager/watch", M{"name": "slurm"})
	key := wide + "[7]"
	assert.ElementsMatch(t, []any{
		M{"job": own, "cores": 3.0, "user": "root", "own": true}, M{"job": key, "cores": 1.0, "user": "nobody"},
	}, system.Nodes[0]["shares"])
	assert.Equal(t, []any{M{"job": key, "cores": 3.0, "user": "nobody"}}, system.Nodes[1]["shares"])
	assert.Contains(t, system.Nodes[1], "load")
	assert.Contains(t, system.Nodes[1], "memoryFree")
	assert.Equal(t, own, system.Jobs[0]["key"])
	waiting := system.Jobs[slices.IndexFunc(system.Jobs, func(job M) bool { return job["key"] == later })]
	assert.NotContains(t, waiting, "started")
	expected, err := time.Parse(time.RFC3339, waiting["expectedStart"].(string))
	require.NoError(t, err)
	assert.WithinRange(t, expected.Add(-2*time.Hour), began.Add(-2*time.Second), time.Now())

	assert.Subset(t, st.JobDetails(s.Client, "slurm", key),
		map[string]string{"JobName": "two words=x", "UserId": "nobody(65534)", "TimeLimit": "00:05:00"})
	s.Fail("notFound", "manager/jobDetails", M{"name": "slurm", "job": "999"})
	assert.Regexp(t, `(?m)^JobName +two words=x$`, s.Run("jobs", "--all-users", key).Stdout)
	assert.Regexp(t, `(?m)^`+later+` +nobody .* about `, s.Run("jobs", "--all-users").Stdout)
	assert.Equal(t, system.Jobs[0]["submitted"], s.Adopt(own).Submitted.Format(time.RFC3339))
}

func TestSlurmJobWaitsInSeveralQueues(t *testing.T) {
	s := slurmtest.Serve(t)
	s.Submit(slurmtest.Shell("true", M{"hold": true, "resources": M{"queue": "batch,short-1.q"}}))
	queues := st.Call[st.System](s.Client, "manager/queues", M{"name": "slurm"}).Queues
	assert.Equal(t, 1.0, queues[0]["queued"])
	assert.Equal(t, 1.0, queues[1]["queued"])
}

func TestSlurmCommandLine(t *testing.T) {
	s := slurmtest.Serve(t)
	prints := func(pattern string, args ...string) {
		t.Helper()
		outcome := s.Run(args...)
		assert.Zero(t, outcome.Code, outcome.Stderr)
		assert.Regexp(t, pattern, outcome.Stdout)
	}
	code := `trap 'echo "GPU $CUDA_VISIBLE_DEVICES"' USR1; ` + st.UntilGo
	whole := s.Running(slurmtest.Shell(code, M{"resources": M{"threads": 4, "gpus": 1, "queue": "short-1.q"}}))
	waiting := s.Submit(slurmtest.Shell("true", M{"resources": M{"queue": "short-1.q"}}))
	prints(`batch \(default\) +open +0 +0 +-\nshort-1.q +open +1 +1 +0:10:00\n`, "queues")
	prints(`(?s)^n1 \.#\n.*4 of 8 cores in use.*n2 +busy +4/4 +1/2 .* 3.9 GiB .* `+whole.NativeID+":4", "nodes")
	prints("\x1b\\[34m#", "nodes", "--color=always")

	prints("", "hold", waiting.ID)
	assert.Contains(t, s.Cluster.Run("squeue", "--noheader", "--format=%r", "--jobs="+waiting.NativeID), "JobHeld")
	prints("", "signal", whole.ID, "USR1")
	s.Sees(whole.ID, "GPU 0\n")
	prints("", "suspend", whole.ID)
	assert.Equal(t, []string{whole.NativeID}, s.Known("SUSPENDED"))
	prints("", "resume", whole.ID)
	assert.Equal(t, []string{whole.NativeID}, s.Known("RUNNING"))
	prints("", "cancel", whole.ID)
	assert.Equal(t, "cancelled", s.Wait(whole.ID).State)
	prints("", "release", waiting.ID)
	assert.Equal(t, "completed 0", s.Wait(waiting.ID).End())
	prints(`ok +run .*\nok +hold `, "check", "slurm", "--only=run,hold")
}

func TestSlurmIsDetected(t *testing.T) {
	s := slurmtest.Serve(t)
	added := s.Run("managers", "add", "found")
	assert.Zero(t, added.Code, added.Stderr)
	assert.Regexp(t, `(?m)^found +slurm `, s.Run("managers").Stdout)
	assert.Equal(t, "batch\n", s.Run("run", "-m", "found", "printenv", "SLURM_JOB_PARTITION").Stdout)
}
