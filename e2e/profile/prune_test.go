//go:build linux

package profile

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/prunetest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

func TestPruneTakesAProfileAndWhatKilledProcessesLeft(t *testing.T) {
	st.Need(t, "valgrind")
	l := remotetest.OverSSH(t, sshtest.Options{})
	job := prunetest.EndedJob(l.Client, "measured", M{
		"manager": "forge",
		"program": "true",
		"profile": M{"tool": "callgrind"},
	})
	l.Do("profile/report", M{"id": job.ID})
	require.DirExists(t, filepath.Join(l.State, "kept/measured"))
	l.Write(filepath.Join(l.State, "kept/gone/gone.abcdefghij/profile/x"), "")
	l.Write(filepath.Join(l.State, "records/.new-abcdefghij"), "{")
	prunetest.Backdate(t, l.State)
	l.Write(filepath.Join(l.State, "records/.new-beingwrote"), "{")
	outcome := prunetest.Prune(l.Client, M{"olderThan": "0s"})
	assert.Equal(t, []string{"measured", ".new-abcdefghij", "gone"}, outcome.Removed, outcome.Kept)
	left, _ := filepath.Glob(l.State + "/[kr]*/*")
	assert.Equal(t, []string{filepath.Join(l.State, "records/.new-beingwrote")}, left)
}

func TestPruneKnowsTheFilesOfTools(t *testing.T) {
	c := st.Serve(t)
	c.Do("manager/add", M{"name": "site", "definition": "local", "setup": standInTAU(c.Home)})
	c.Do("definition/choices", M{"name": "tau", "manager": "site"})
	// The first release left a tool's scripts here, to list its choices.
	const older = "0123456789ab"
	c.Write(filepath.Join(c.State, "files", older, "tau.sh"), "an older version")
	prunetest.Backdate(t, c.State+"/files")

	assert.Equal(t, prunetest.Outcome{Removed: []string{older}, Kept: map[string]string{}}, prunetest.Prune(c, nil))
	left, _ := filepath.Glob(c.State + "/files/*/tau.sh")
	assert.Empty(t, left)
}
