//go:build linux

package debug

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestRanksThatGiveUpNeverEmptyTheReason(t *testing.T) {
	c := st.Serve(t)
	s := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2, M{"debug": M{"grace": "30s"}})
	// This leaves a longer line than the one that they write.
	s.Do("restart", nil)
	directory := c.Do("job/get", M{"id": s.Job}).Directory
	for _, name := range []string{"/round", "/ranks/table", "/stacks/marks"} {
		st.ForbidTruncation(t, directory+name)
	}
	s.RunTo("first")
	s.Stops("breakpoint", 0, 1)
	s.Kill()
	job := c.Wait(s.Job)
	assert.Equal(t, "cancelled", job.State)
	assert.Equal(t, "abandoned", job.Reason)
}

func TestASessionOutlastsTheLateEndOfAnEarlierOne(t *testing.T) {
	c := st.Serve(t)
	first := debugtest.BeginLaunch(c, "mpich", "ranks.c", 2)
	first.RunTo("first")
	first.Stops("breakpoint", 0, 1)
	endpoint := c.Do("job/get", M{"id": first.Job}).Directory + "/debug/door"
	st.ForbidTruncation(t, endpoint)
	opened := st.ReadFile(endpoint)
	first.Kill()
	st.Until(t, "the first hub's end", func() bool { return st.ReadFile(endpoint) != opened })
	closed := st.ReadFile(endpoint)
	require.NotContains(t, closed, "secret")

	for range 2 {
		later := debugtest.Begin(c.Open(), "attach", first.Source, M{"job": first.Job})
		later.RunTo("barrier")
		later.Stops("breakpoint", 0, 1)
		opened = st.ReadFile(endpoint)
		// As if the first hub had stalled since it found the endpoint to be its own.
		file, err := os.OpenFile(endpoint, os.O_WRONLY, 0)
		require.NoError(t, err)
		_, err = fmt.Fprintf(file, "%-*s", len(opened), closed)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		st.Until(t, "the endpoint to open again", func() bool { return st.ReadFile(endpoint) == opened })
		assert.Equal(t, "0-1: 2", later.Console("size"))
	}
}
