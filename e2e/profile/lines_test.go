//go:build linux

package profile

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

func TestTheLinesOfARemoteJobAreThoseOfTheLocalSource(t *testing.T) {
	t.Parallel()
	needProfiler(t, "callgrind")
	l := remotetest.NewLaptop(t, sshtest.Start(t, sshtest.Options{}), M{"definition": "local"})
	source := l.Write("project/spin.c", "int main(void) {\n\tfor (volatile int i = 0; i < 1000000; i++);\n}\n")
	id := st.Completes(l.Client, M{
		"manager": "forge",
		"cwd":     "my spin",
		"sync":    M{"from": "project"},
		"program": "./spin",
		"build":   M{"command": "make spin"},
		"profile": M{"tool": "callgrind"},
	}).Job.ID

	const loop = `(?m)^ *9\d\.\d% .* 2 +for \(volatile`
	listed := l.Run("report", id, "--lines", filepath.Base(source))
	require.Zero(t, listed.Code, listed.Stderr)
	assert.Regexp(t, loop, listed.Stdout)
	assert.NotContains(t, listed.Stderr, "has changed")

	l.Do("manager/stop", M{"name": "forge"})
	assert.Regexp(t, loop, l.Run("report", id, "--lines", source).Stdout)
}
