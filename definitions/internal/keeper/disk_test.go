//go:build linux

package keeper_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// noRoomFor makes each write to one of a job's files fail, as on a full disk.
func (a *allocation) noRoomFor(job, name string) {
	folder := filepath.Join(a.root, job+a.token)
	require.NoError(a.t, os.MkdirAll(folder, 0o700))
	require.NoError(a.t, os.Symlink("/dev/full", filepath.Join(folder, name)))
}

func TestAJobThatFindsNoRoomSaysSo(t *testing.T) {
	a := newAllocation(t)
	a.start()
	a.noRoomFor("unsent", "keeper.request")
	assert.Regexp(t, `^cannot write .*: is the disk full\?\n$`, a.trySubmit("unsent", "true", "ranks=1"))
	a.submit("unsent", "true", "ranks=1")
	a.await("unsent", "completed 0 n1")

	for _, name := range []string{"share", "hosts"} {
		a.noRoomFor(name, "keeper."+name)
		a.submit(name, "true", "ranks=1")
		a.await(name, "failed diskFull n1")
	}

	// Nothing can be written to a folder, or read from it.
	a.submit("ended", "mkdir keeper.exit", "ranks=1")
	a.await("ended", "completed 0 n1")
}

func TestAJobThatDoesNotStartIsToldWhyOrBlamesTheDisk(t *testing.T) {
	a := newAllocation(t)
	a.start()
	const failsSilently = "rm started; exit 125"
	a.submit("told", failsSilently, "ranks=1")
	a.await("told", "failed launchFailed n1")
	assert.Equal(t, "slipway: the job's step has ended before the job could start", a.read("told", "scheduler"))

	a.noRoomFor("untold", "scheduler")
	a.submit("untold", failsSilently, "ranks=1")
	a.await("untold", "failed diskFull n1")
}

func TestAJobBlamesTheDiskIfItsNodeCannotBeDescribed(t *testing.T) {
	a := newAllocation(t)
	// This awk finds no room for what it prints about a node.
	a.replace("awk", "case $2 in host=*) exec >/dev/full ;; esac")
	a.start()
	a.submit("a", "true", "ranks=1")
	a.await("a", "failed diskFull n1")
}

func TestAKeeperWhoseLogIsFullLosesNoJobAndStillCancels(t *testing.T) {
	a := newAllocation(t)
	a.start()
	log := filepath.Join(a.root, a.folder, "keeper/log")
	require.NoError(t, os.Rename(log, log+".aside"))
	require.NoError(t, os.Mkdir(log, 0o700))
	a.submit("a", "echo run >>runs; echo $$ >pid; exec sleep 600", "ranks=1")
	pid := a.pid("a", "pid")
	a.do("cancel", "a")
	a.until("the job's end", func() bool { return !lives(pid) })
	assert.FileExists(t, filepath.Join(a.root, a.folder, "keeper/requests/run+a"+a.token))

	require.NoError(t, os.Remove(log))
	a.until("the cancel", func() bool { return strings.HasPrefix(a.status("a", "-"), "cancelled") })
	assert.Equal(t, "run", a.read("a", "runs"))
}
