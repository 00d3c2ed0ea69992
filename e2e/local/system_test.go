//go:build unix

package local

import (
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestThisMachineHasASystemView(t *testing.T) {
	c := st.Serve(t)
	began := time.Now()
	id := c.Submit(st.Shell(st.UntilGo, M{"resources": M{"walltime": "1h"}})).ID
	c.Sees(id, "ready")
	job := c.Changed(id, func(job st.Job) bool { return !job.Started.IsZero() })

	system := st.Call[st.System](c, "manager/watch", M{"name": "local"})
	require.Len(t, system.Jobs, 1)
	st.TakeTimes(t, system.Jobs[0], began, "submitted", "started")
	assert.Subset(t, system.Jobs[0], M{"key": job.NativeID, "walltime": "1h0m0s"})
	node := system.Nodes[0]
	assert.Equal(t, true, node["own"])
	if runtime.GOOS == "linux" {
		assert.Contains(t, node, "load")
		assert.Greater(t, node["memory"], node["memoryFree"])
	}

	details := st.JobDetails(c, "local", job.NativeID)
	assert.Equal(t, job.Directory, details["Folder"])
	assert.Contains(t, details, "Process "+job.NativeID)
	c.Fail("notFound", "manager/jobDetails", M{"name": "local", "job": strconv.Itoa(os.Getpid())})
	c.Fail("invalid", "manager/jobDetails", M{"name": "local", "job": "--all"})
}
