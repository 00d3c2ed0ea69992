//go:build linux

package local

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestAJobTellsWhatItUsed(t *testing.T) {
	c := st.Serve(t)
	asked := M{"resources": M{"threads": 2, "walltime": "1h", "memory": "1GB"}}
	failed := c.Submit(st.Shell(st.Burn("")+"; "+st.Burn("exit 3"), asked))
	array := c.Submit(st.Shell(st.Burn(""), M{"array": "1-2"}))
	held := c.Submit(st.Shell("true", M{"hold": true}))

	used := st.UsageOnceKnown(c, failed.ID, st.HasCPUTime)
	assert.Equal(t, "failed 3", c.Wait(failed.ID).End())
	used.AssertTwoBurns(t)
	assert.InDelta(t, used.CPUTime/(2*used.Elapsed), used.CPUEfficiency, 0.001)
	assert.Equal(t, st.Usage{
		Elapsed: used.Elapsed, Walltime: 3600,
		CPUTime: used.CPUTime, Cores: 2, CPUEfficiency: used.CPUEfficiency,
		PeakMemory: used.PeakMemory, PeakOf: "process", Memory: 1 << 30, MemoryOf: "node",
	}, used)

	st.UsageOnceKnown(c, array.ID, func(used st.Usage) bool { return used.CPUTasks == 2 })
	shown := c.Run("jobs", array.ID).Stdout
	assert.Regexp(t, `(?m)^peak memory +[\d.]+ MiB in the largest process$`, shown)
	assert.Regexp(t, `(?m)^2 +completed +\S+ +\S+s +[\w ]+% +[\d.]+ MiB`, shown)

	c.Do("job/cancel", M{"id": held.ID})
	assert.Zero(t, st.UsageOf(c, held.ID))
}
