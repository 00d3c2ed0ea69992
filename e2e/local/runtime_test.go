//go:build linux

package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/prunetest"
	st "slipway/e2e/internal/slipwaytest"
)

// onlyRuntime returns the path of the one runtime that the local manager has.
func onlyRuntime(t *testing.T, c *st.Client) string {
	runtimes, err := filepath.Glob(c.State + "/files/*/runtime.sh")
	require.NoError(t, err)
	require.Len(t, runtimes, 1)
	return runtimes[0]
}

func TestAJobWhoseRuntimeIsGoneFailsAndTheNextBringsItBack(t *testing.T) {
	c := st.Serve(t)
	held := c.Submit(M{"program": "true", "hold": true})
	runtime := onlyRuntime(t, c)
	require.NoError(t, os.Remove(runtime))
	c.Do("job/release", M{"id": held.ID})
	assert.Equal(t, "failed 127 runtime", c.Wait(held.ID).End())
	assert.Contains(t, st.Call[st.Page](c, "job/output", M{"id": held.ID, "stream": "stderr"}).Text, runtime)

	assert.Equal(t, "ran\n", c.RunJob(st.Shell("echo ran")).Stdout)
}

func TestPruneKeepsAnOldRuntimeWhileAJobMayNeedIt(t *testing.T) {
	c := st.Serve(t)
	held := c.Submit(M{"program": "true", "hold": true})
	present := onlyRuntime(t, c)
	const older = "0123456789ab"
	c.Write(filepath.Join(c.State, "files", older, "runtime.sh"), "an older version")
	prunetest.Backdate(t, c.State+"/files")
	assert.Contains(t, prunetest.Prune(c, nil).Kept[older], "may use it")

	c.Do("job/release", M{"id": held.ID})
	c.Wait(held.ID)
	prunetest.Backdate(t, c.State+"/files")
	assert.Equal(t, []string{older}, prunetest.Prune(c, nil).Removed)
	assert.FileExists(t, present)
}

func TestALaunchersOwnVariableGivesTheRank(t *testing.T) {
	c := st.Serve(t)
	c.Define("site", "kind = 'launcher'\n"+
		"run = { program = ['env'], options.rank = ['SITE_RANK=1', 'PMI_RANK=0'], rankVariables = ['SITE_RANK'] }")
	ran := c.RunJob(st.Shell("echo $SLIPWAY_RANK", M{"launcher": "site", "resources": M{"ranks": 2}}))
	assert.Equal(t, "1\n", ran.Stdout)
}
