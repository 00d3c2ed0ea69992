//go:build linux

package clustertest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	st "slipway/e2e/internal/slipwaytest"
)

func TestMain(m *testing.M) { st.Main(m) }

func TestAUserOnANodeReachesItAndTheOther(t *testing.T) {
	c := StartNodes(t).HomeOn(t, "n1").Serve()
	ran := c.RunJob(st.Shell("pwd; uname -n; ssh localhost uname -n; ssh n2 uname -n"))
	assert.Equal(t, c.Dir+"\nn1\nn1\nn2\n", ran.Stdout, ran.Stderr)
}
