package slipwaytest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Usage is what a job has used.
type Usage struct {
	Elapsed, Walltime, CPUTime, CPUEfficiency float64
	Cores, CPUTasks                           int
	PeakMemory, Memory                        int64
	PeakOf, MemoryOf                          string
}

// Burn is shell code for one process that holds 100 MB, and uses half a second of CPU time however busy the machine is.
// It then runs further Perl code.
func Burn(then string) string {
	return `perl -e 'vec($block, 100e6, 8) = 1; 1 until (times)[0] + (times)[1] >= 0.5; ` + then + `'`
}

// AssertTwoBurns checks the figures of a job that has run Burn twice. In a virtual machine, the first touch of that
// memory alone can take seconds of CPU time. So only the job's time bounds that, which schedulers round to seconds.
func (u Usage) AssertTwoBurns(t testing.TB) {
	t.Helper()
	assert.Greater(t, u.CPUTime, 0.9)
	assert.Less(t, u.CPUTime, 2*(u.Elapsed+2))
	assert.InDelta(t, 140e6, u.PeakMemory, 45e6)
}

// UsageOf asks what a job has used, once it has ended.
func UsageOf(c *Client, id string) Usage {
	c.T.Helper()
	c.Wait(id)
	return Call[struct{ Usage Usage }](c, "job/get", M{"id": id, "usage": true}).Usage
}

// HasCPUTime is for UsageOnceKnown.
func HasCPUTime(used Usage) bool { return used.CPUTime > 0 }

// UsageOnceKnown is UsageOf for figures that come after the end, as both a job's own and its scheduler's do.
func UsageOnceKnown(c *Client, id string, isKnown func(Usage) bool) (used Usage) {
	c.T.Helper()
	Until(c.T, "the usage of job "+id, func() bool {
		used = UsageOf(c, id)
		return isKnown(used)
	})
	return used
}
