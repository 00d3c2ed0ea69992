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
