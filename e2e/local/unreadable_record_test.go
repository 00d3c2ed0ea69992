//go:build linux

package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	st "slipway/e2e/internal/slipwaytest"
)

// A folder in a file's place stands for any error that may pass, such as too many open files.
func TestAJobStaysWatchedWhileItsRecordCannotBeRead(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"records/job.json", "live/*.job"} {
		c := st.NewHome(t).Serve()
		c.Do("job/submit", M{"id": "job", "launch": st.Shell(st.UntilGo)})
		c.Changed("job", func(job st.Job) bool { return job.State == "running" })
		waiting := c.Send("job/wait", M{"id": "job"})
		files, _ := filepath.Glob(filepath.Join(c.State, pattern))
		require.NoError(t, os.Mkdir(c.Path("aside"), 0o700))
		swap := func() {
			require.NoError(t, unix.Renameat2(unix.AT_FDCWD, files[0], unix.AT_FDCWD, c.Path("aside"), unix.RENAME_EXCHANGE))
		}
		swap()
		assert.NotNil(t, c.Reply(c.Send("job/get", M{"id": "job"})).Error, pattern)
		swap()
		c.Write("go", "")
		assert.Equal(t, "completed 0", st.Result[st.Job](c, waiting).End(), pattern)
	}
}
