package records

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/lifecycle"
)

func TestAJobSaysItsStateAndWhatCanBeDoneWithIt(t *testing.T) {
	type status = lifecycle.Status
	type tasks = map[lifecycle.State]int
	for _, c := range []struct {
		job              Job
		summary, actions string
	}{
		{Job{Status: status{State: "queued", Reason: "resources"}}, "queued (resources)", "[cancel hold]"},
		{Job{Status: status{State: "queued", Reason: "resources"}, Within: "a"}, "queued (waits for room)", "[cancel hold]"},
		{Job{Status: status{State: "held", Stale: true}}, "stale: was held", "[cancel release]"},
		{Job{Status: status{State: "running"}, Allocation: &allocation.Summary{}}, "running", "[deallocate suspend signal]"},
		{Job{Status: status{State: "suspended"}}, "suspended", "[cancel resume signal]"},
		{
			Job{Status: status{State: "running"}, Tasks: tasks{"running": 1, "queued": 2}},
			"running (2 queued, 1 running)", "[cancel hold suspend signal stacks attach forward]",
		},
		{
			Job{Status: status{State: "completed", ExitCode: new(0), Started: Now()}, Cwd: "/w", Profiler: "perf"},
			"completed", "[profile rerun forget]",
		},
		{
			Job{Status: status{State: "failed", Reason: "build"}, Cwd: "/w", Profiler: "perf"},
			"failed (build)", "[rerun forget]",
		},
		{
			Job{Status: status{State: "failed", Signal: "SEGV", Rank: new(1)}, Debug: "unattended"},
			"failed (rank 1: signal SEGV)", "[stacks forget]",
		},
		{
			Job{Status: status{State: "failed"}, Cwd: "/w", Tasks: tasks{"failed": 1}},
			"failed (1 failed)", "[rerun rerunFailed forget]",
		},
		{Job{Status: status{State: "failed"}, Cwd: "/w", Task: new(3)}, "failed", "[rerun]"},
		{Job{Status: status{State: "cancelled"}, Cwd: "/w", Debug: "session"}, "cancelled", "[forget]"},
	} {
		c.job.Final = c.job.State.Final()
		c.job.Summarize(func(string) bool { return true })
		assert.Equal(t, c.summary, c.job.Summary)
		assert.Equal(t, c.actions, fmt.Sprint(c.job.Actions), c.summary)
	}
}

func TestNoActionNeedsACommandThatTheSchedulerLacks(t *testing.T) {
	job := Job{Status: lifecycle.Status{State: lifecycle.Queued}, Tasks: map[lifecycle.State]int{"queued": 1, "held": 1}}
	job.Summarize(func(string) bool { return false })
	assert.Equal(t, []JobAction{"cancel"}, job.Actions)
}
