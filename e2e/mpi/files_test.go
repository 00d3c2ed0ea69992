//go:build linux

package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

// quotaFolder returns a file system that has so many inodes.
func quotaFolder(t *testing.T, inodes string) string {
	folder := t.TempDir()
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", "nr_inodes="+inodes, "tmpfs", folder).CombinedOutput()
	if err != nil {
		st.Missing(t, "cannot mount a small file system: %s", output)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
	return folder
}

// The ranks outnumber the inodes, so the job fails if each has a file at any moment. TMPDIR is under the quota too.
func TestAJobHasMoreRanksThanItsHomeHasRoomForFiles(t *testing.T) {
	t.Parallel()
	st.Need(t, "mpiexec.mpich")
	const ranks = 80
	const code = `trap '[ $SLIPWAY_RANK != 79 ] || kill -KILL $$; exit 0' USR1; echo ready; read -r _ <>go`
	folder := quotaFolder(t, "48")
	c := st.NewHome(t).Serve()
	c.Do("manager/add", M{"name": "quota", "definition": "local", "directory": folder})
	id := c.Submit(st.Shell(code, M{
		"manager":     "quota",
		"launcher":    "mpich",
		"resources":   M{"ranks": ranks},
		"labelOutput": true,
		"setup":       "mkfifo go",
		"env":         M{"TMPDIR": folder},
	})).ID
	st.Until(t, "all ranks", func() bool { return strings.Count(c.Sees(id, "ready"), "] ready\n") == ranks })
	listed := st.Call[struct{ Processes []struct{ Rank, PID int } }](c, "job/processes", M{"id": id})
	require.Len(t, listed.Processes, ranks)
	c.Do("job/signal", M{"id": id, "signal": "USR1"})
	assert.Equal(t, "failed KILL", c.Wait(id).End())
}

func TestADebuggedJobHasNoMoreFilesForMoreRanks(t *testing.T) {
	t.Parallel()
	st.Need(t, "mpiexec.mpich", "gdb")
	c := st.NewHome(t).Serve()
	filesOf := func(ranks int) (names []string) {
		job := c.Submit(st.Shell(`echo ready; until [ -e "$SLIPWAY_JOB_ID" ]; do sleep 0.1; done; kill -SEGV $$`, M{
			"launcher":    "mpich",
			"resources":   M{"ranks": ranks},
			"labelOutput": true,
			"debug":       M{"mode": "unattended"},
		}))
		list := func() {
			require.NoError(t, filepath.WalkDir(job.Directory, func(path string, _ os.DirEntry, err error) error {
				// The check of the debugger has a folder with a random name.
				if name := strings.TrimPrefix(path, job.Directory); !strings.HasPrefix(name, "/check.") {
					names = append(names, name)
				}
				return err
			}))
		}
		st.Until(t, "all ranks", func() bool { return strings.Count(c.Sees(job.ID, "ready"), "ready") == ranks })
		assert.Empty(t, st.Call[struct{ Missing string }](c, "debug/stacks", M{"id": job.ID}).Missing)
		list()
		c.Write(job.ID, "")
		assert.Equal(t, "failed SEGV", c.Wait(job.ID).End())
		assert.Empty(t, st.Call[struct{ Missing string }](c, "debug/stacks", M{"id": job.ID}).Missing)
		list()
		return names
	}
	assert.Equal(t, filesOf(1), filesOf(6))
}
