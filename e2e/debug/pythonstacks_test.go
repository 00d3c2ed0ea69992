//go:build linux

package debug

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
)

// deadlockLaunch returns a launch of deadlock.py, in an environment that only the interpreter's path names.
func deadlockLaunch(t *testing.T, ranks int, args ...string) M {
	folder := filepath.Join(os.Getenv("SLIPWAY_TEST_PYTHON"), "bin")
	st.Need(t, "gdb", "mpiexec.mpich", filepath.Join(folder, "py-spy"))
	return M{
		"program":   filepath.Join(folder, "python"),
		"args":      append([]string{debugtest.Source("deadlock.py")}, args...),
		"launcher":  "mpich",
		"resources": M{"ranks": ranks},
	}
}

// inDeadlock returns what brief gives for a frame at a mark of deadlock.py.
func inDeadlock(t *testing.T, function, mark string) string {
	return fmt.Sprintf(" %s:%d", function, debugtest.Line(t, debugtest.Source("deadlock.py"), mark))
}

func TestStacksGroupPythonRanksByTheirLines(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(deadlockLaunch(t, 3)).ID
	c.Sees(id, "rank 1 is ready")
	want := []string{
		"0,2 barrier" + inDeadlock(t, "<module>", "barrier"),
		"1" + inDeadlock(t, "read_mesh", "receive") + inDeadlock(t, "<module>", "read"),
	}
	st.Until(t, "the ranks to hang", func() bool {
		stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": id})
		return assert.ObjectsAreEqual(want, stacks.brief(debugtest.Source("deadlock.py"))) && len(stacks.Warnings) == 0
	})

	stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": id, "ranks": "0", "debug": M{"pySpy": "no-such-spy"}})
	require.Len(t, stacks.Warnings, 1)
	assert.Regexp(t, "^rank 0: .* no-such-spy is not found. .*pip install py-spy", stacks.Warnings[0])
	c.Do("job/cancel", M{"id": id})
	c.Wait(id)
}

func TestUnattendedRecordsPythonFrames(t *testing.T) {
	c := st.Serve(t)
	id := c.Submit(st.With(deadlockLaunch(t, 2, "crash"), M{"debug": M{"mode": "unattended", "ranks": "1"}})).ID
	c.Wait(id)
	stacks := st.Call[jobStacks](c, "debug/stacks", M{"id": id})
	want := "1 SIGSEGV" + inDeadlock(t, "read_mesh", "crash") + inDeadlock(t, "<module>", "read")
	assert.Equal(t, []string{want}, stacks.brief(debugtest.Source("deadlock.py")))
	assert.Empty(t, stacks.Warnings)
}
