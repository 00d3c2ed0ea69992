package records

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/lifecycle"
)

func TestOnlyRecordsThatAnOlderSlipwayWouldMisreadHaveTheNewFormat(t *testing.T) {
	p := open(t, t.TempDir())
	for want, records := range map[int][]*Record{
		1: {{ID: "plain"}},
		2: {{ID: "held", Allocation: &allocation.Holding{}}, {ID: "inside", Within: &Within{ID: "held"}}},
		3: {{ID: "checked", Traits: Traits{Checker: "asan"}}, {ID: "again", Rerun: Rerun{Of: "plain"}}},
	} {
		for _, r := range records {
			r.State, r.Submitted = lifecycle.Queued, Now()
			_, err := p.Create(r)
			require.NoError(t, err)
			p.update(r, func(r *Record) { r.State = lifecycle.Running })
			stored, err := p.Read(r.ID)
			require.NoError(t, err)
			assert.Equal(t, want, stored.Format, r.ID)
			assert.Equal(t, lifecycle.Running, stored.State)
		}
	}
}

func TestAJobIsExplainedByACauseThatCameAfterItsEnd(t *testing.T) {
	p := open(t, t.TempDir())
	held := &Record{ID: "held", Folder: "held.a", Allocation: &allocation.Holding{}}
	held.State, held.Submitted = lifecycle.Running, Now()
	_, err := p.Create(held)
	require.NoError(t, err)
	job := &Record{ID: "job", Within: &Within{ID: held.ID, Folder: held.Folder}}
	job.State, job.Reason = lifecycle.Failed, lifecycle.AllocationEnded
	assert.Contains(t, p.Explain(job, job.Job()).Explanation, "its own state says how")

	p.update(held, func(r *Record) { r.Enter(lifecycle.Failed, "nodeFailure", Now()) })
	assert.Equal(t, "The job never started in allocation held, which failed (nodeFailure).",
		p.Explain(job, job.Job()).Explanation)
}
