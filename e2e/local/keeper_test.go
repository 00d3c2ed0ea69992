//go:build linux

package local

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestJobsSideBySideInAnAllocationRunOnDifferentCPUs(t *testing.T) {
	st.Need(t, "taskset", "mpiexec.openmpi")
	if runtime.NumCPU() < 2 {
		t.Skip("this machine has one CPU")
	}
	c := st.Serve(t)
	held := c.Submit(M{"allocation": M{}, "resources": M{"ranks": 2}})
	within := M{"within": held.ID, "resources": M{"ranks": 1}}
	const showCPUs = `sed -n 's/^Cpus_allowed_list://p' /proc/self/status | tr , '\n' |
		awk -F - '{ for (cpu = $1 + 0; cpu <= $NF + 0; cpu++) print cpu }'; `
	plain := c.Submit(st.Shell(showCPUs+st.UntilGo, within))
	// Left to itself, Open MPI would bind its rank to the first core.
	launched := c.Submit(st.Shell(showCPUs+st.UntilGo, within, M{"launcher": "openmpi", "attributes": M{"allowRoot": true}}))

	var cpus []string
	for _, job := range []st.Job{plain, launched} {
		own := strings.Fields(strings.TrimSuffix(c.Sees(job.ID, "ready\n"), "ready\n"))
		assert.NotEmpty(t, own)
		cpus = append(cpus, own...)
	}
	assert.Len(t, cpus, runtime.NumCPU())
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(cpus))), len(cpus), "no CPU is in both jobs")
}
