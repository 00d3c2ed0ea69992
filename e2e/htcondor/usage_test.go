//go:build linux

package htcondor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

// An adopted job has no figures of its own. HTCondor samples CPU time and memory too seldom for this job.
func theHistoryTellsWhatAJobUsed(t *testing.T, u user) {
	native := u.submitOwn("sleep 2", "request_memory=300")
	job := u.Do("job/adopt", M{"manager": "pool", "nativeId": native})
	used := st.UsageOnceKnown(u.Client, job.ID, func(used st.Usage) bool { return used.Elapsed > 0 })
	assert.GreaterOrEqual(t, used.Elapsed, 2.0)
	assert.Equal(t, []any{1, int64(300 << 20), "job"}, []any{used.Cores, used.Memory, used.MemoryOf})
}
