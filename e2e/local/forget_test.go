//go:build linux

package local

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"slipway/e2e/internal/prunetest"
	st "slipway/e2e/internal/slipwaytest"
)

func TestForgetKeepsWhatPruneKeeps(t *testing.T) {
	prunetest.ForgetKeepsWhatPruneKeeps(t, st.Serve(t), "local")
}

func TestForgetSaysWhatItKeptEvenWithForce(t *testing.T) {
	c := st.Serve(t)
	parent := prunetest.EndedJob(c, "parent", st.Shell("true"))
	child := c.Submit(st.Shell("true", M{"hold": true, "after": []M{{"id": "parent"}}}))
	said := "slipway: job parent is forgotten, but " + parent.Directory + " " +
		"is kept: the live job " + child.ID + " depends on it\n"
	assert.Equal(t, st.Outcome{Stderr: said}, c.Run("forget", "--force", "parent"))
	assert.DirExists(t, parent.Directory)
}
