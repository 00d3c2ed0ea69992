package check

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

func TestRanksMustUseTheJobsNodes(t *testing.T) {
	apart := []resourcemgr.Process{{Rank: 0, Host: "n1.example.org"}, {Rank: 1, Host: "n2.example.org"}}
	together := []resourcemgr.Process{{Rank: 0, Host: "n1"}, {Rank: 1, Host: "n1"}}

	assert.NoError(t, checkPlacement(apart, []string{"n1", "n2"}))
	assert.NoError(t, checkPlacement(together, []string{"n1"}))
	assert.ErrorContains(t, checkPlacement(together, []string{"n1", "n2"}), "nodes n1 and n2, but both ranks are on n1")
	assert.ErrorContains(t, checkPlacement(together[:1], []string{"n1"}), "ranks 0 and 1 should be listed")
}

func TestOnlyAJobThatWaitsForTheSchedulerIsReported(t *testing.T) {
	for _, test := range []struct {
		state        lifecycle.State
		reason, want string
	}{
		{lifecycle.Queued, "Not enough nodes", "job 7.head is still queued (Not enough nodes)"},
		{lifecycle.Queued, "", "job 7.head is still queued (the scheduler gives no reason)"},
		{lifecycle.Queued, lifecycle.Dependency, ""},
		{lifecycle.Held, "", ""},
		{lifecycle.Running, "", ""},
	} {
		job := resourcemgr.Job{Status: lifecycle.Status{NativeID: "7.head", State: test.state, Reason: test.reason}}
		assert.Equal(t, test.want, whyQueued(job))
	}
}
