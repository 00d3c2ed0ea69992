package slipwaytest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// FarEast is a manager's setup for a cluster whose clocks are nine hours ahead of UTC.
const FarEast = "export TZ=JST-9"

// TakeTimes removes a job's times, each of which must lie between since and now.
func TakeTimes(t testing.TB, job M, since time.Time, keys ...string) {
	t.Helper()
	for _, key := range keys {
		written, _ := job[key].(string)
		moment, err := time.Parse(time.RFC3339, written)
		require.NoError(t, err, "%s of %v", key, job)
		// A daemon may read a coarser clock, and cuts it to seconds.
		assert.WithinRange(t, moment, since.Add(-2*time.Second), time.Now(), key)
		delete(job, key)
	}
}

// WithoutMeasures removes from nodes what depends on the machine and the moment.
func WithoutMeasures(nodes ...M) []M {
	for _, node := range nodes {
		delete(node, "load")
		delete(node, "memoryFree")
		delete(node, "description")
	}
	return nodes
}

// JobDetails returns the result of manager/jobDetails, by name.
func JobDetails(c *Client, manager, key string) map[string]string {
	c.T.Helper()
	details := map[string]string{}
	result := Call[struct {
		Details []struct{ Name, Value string }
	}](c, "manager/jobDetails", M{"name": manager, "job": key})
	for _, detail := range result.Details {
		details[detail.Name] = detail.Value
	}
	return details
}
