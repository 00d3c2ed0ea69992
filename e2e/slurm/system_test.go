//go:build linux

package slurm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

func TestSlurmSystemView(t *testing.T) {
	s := slurmtest.Serve(t)
	look := func(method string) st.System { return st.Call[st.System](s.Client, method, M{"name": "slurm"}) }
	job := s.Running(slurmtest.Shell(st.UntilGo, M{
		"name":       "a|b",
		"resources":  M{"threads": 3},
		"attributes": M{"nodelist": "n1"},
	}))
	array := s.Submit(slurmtest.Shell("true", M{"array": "1-5%2", "hold": true}))

	assert.Equal(t, []M{
		{"name": "batch", "state": "open", "nativeState": "up", "default": true, "running": 1.0, "queued": 5.0},
		{"name": "short-1.q", "state": "open", "nativeState": "up", "running": 0.0, "queued": 0.0, "maxWalltime": "10m0s"},
	}, look("manager/queues").Queues)
	assert.Equal(t, []M{
		{
			"name":        "n1",
			"state":       "mixed",
			"nativeState": "mixed",
			"cores":       4.0,
			"coresUsed":   3.0,
			"jobs":        []any{job.NativeID},
			"queues":      []any{"batch"},
		},
		{
			"name":        "n2",
			"state":       "idle",
			"nativeState": "idle",
			"cores":       4.0,
			"coresUsed":   0.0,
			"gpus":        2.0,
			"gpusUsed":    0.0,
			"queues":      []any{"batch", "short-1.q"},
		},
	}, look("manager/nodes").Nodes)
	assert.ElementsMatch(t, []M{
		{
			"id":          job.ID,
			"nativeId":    job.NativeID,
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
	}, look("manager/jobs").Jobs)
	params := M{"name": "slurm", "manager": "slurm"}
	choices := st.Call[struct{ Choices map[string][]string }](s.Client, "definition/choices", params).Choices
	assert.Equal(t, []string{"batch", "short-1.q"}, choices["resources.queue"])

	first := look("manager/watch")
	assert.Len(t, first.Queues, 2)
	assert.Len(t, first.Nodes, 2)
	assert.Len(t, first.Jobs, 2)
	s.Cluster.Run("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=new fan")
	drained, _ := st.Notified(s.Client, "manager/updated", func(change st.System) bool { return len(change.Nodes) == 1 })
	assert.Equal(t, st.System{Nodes: []M{{
		"name":        "n2",
		"state":       "offline",
		"nativeState": "idle+drain",
		"reason":      "new fan",
		"cores":       4.0,
		"coresUsed":   0.0,
		"gpus":        2.0,
		"gpusUsed":    0.0,
		"queues":      []any{"batch", "short-1.q"},
	}}}, drained)
	s.Write("go", "")
	ended, _ := st.Notified(s.Client, "manager/updated", func(change st.System) bool {
		return slices.Contains(change.Removed.Jobs, job.NativeID)
	})
	assert.Empty(t, ended.Jobs)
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
	prints(`(?s)^n1 \.#\n.*4 of 8 cores in use.*n2 +busy +4/4 +1/2 +`+whole.NativeID, "nodes")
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
