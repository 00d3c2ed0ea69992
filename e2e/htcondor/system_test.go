//go:build linux

package htcondor

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func theSystemViewHasTimesMemoryAndDetails(t *testing.T, u user) {
	began := time.Now()
	id := u.submitOwn("until [ -e go ]; do sleep 1; done", "request_cpus=2", "request_memory=256",
		"periodic_remove=JobStatus == 2 && time() - JobCurrentStartDate > 3600")
	var job, node M
	// The node reports its claim some seconds after the job has started.
	st.Until(t, "the job to run, and the node to tell", func() bool {
		jobs := st.Call[st.System](u.Client, "manager/jobs", M{"name": "pool"}).Jobs
		job = jobs[slices.IndexFunc(jobs, func(job M) bool { return job["key"] == id })]
		node = st.Call[st.System](u.Client, "manager/nodes", M{"name": "pool"}).Nodes[0]
		return job["started"] != nil && node["memoryUsed"].(float64) >= 256<<20
	})
	st.TakeTimes(t, job, began, "submitted", "started")
	assert.Equal(t, "1h0m0s", job["walltime"])
	assert.Greater(t, node["memory"], node["memoryUsed"])
	assert.Contains(t, node, "load")
	assert.Contains(t, node["shares"], M{"job": id, "cores": 2.0, "user": account, "own": true})

	require.Subset(t, st.JobDetails(u.Client, "pool", id), map[string]string{"RequestCpus": "2", "Owner": `"nobody"`})
	u.Fail("notFound", "manager/jobDetails", M{"name": "pool", "job": "999999"})
	u.Write("own/go", "")
}
