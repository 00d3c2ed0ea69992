//go:build linux

package centres

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/mpitest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

// withoutFlock returns a user's folders as a process sees them whose every flock fails.
func withoutFlock(h *st.Home, refusal syscall.Errno) *st.Home {
	st.Need(h.T, "gcc")
	program := st.Build(h.T, "noflock", "gcc", "-o", "OUT", "e2e/centres/testdata/noflock.c")
	return withPrefix(h, program, fmt.Sprint(int(refusal)))
}

// onAnotherLoginNode returns a user's folders as a process sees them to which the user's other processes are invisible.
func onAnotherLoginNode(h *st.Home) *st.Home {
	return withPrefix(h, "unshare", "--pid", "--fork", "--kill-child", "--mount-proc")
}

func withPrefix(h *st.Home, words ...string) *st.Home {
	changed := *h
	changed.Prefix = slices.Concat(h.Prefix, words)
	return &changed
}

// countingUser returns a user on the login node, whose sbatch adds a line to the file sent and then runs code.
func countingUser(t *testing.T, cluster *slurmtest.Cluster, code string) *st.Home {
	h := cluster.Home(t)
	h.Env = append(h.Env, "PATH="+h.Path("bin")+":"+os.Getenv("PATH"), "XDG_CACHE_HOME="+h.Path("../cache"))
	h.Write("bin/sbatch", fmt.Sprintf("#!/bin/sh\n/usr/bin/sbatch \"$@\" || exit\ncd %s\necho >>sent\n%s\n", h.Dir, code))
	return h
}

func testProcessesShareWithoutFlock(t *testing.T, cluster *slurmtest.Cluster) {
	h := countingUser(t, cluster, "")
	lustre := withoutFlock(h, syscall.ENOSYS)
	succeeds(lustre, "managers", "add", "slurm", "slurm", "--poll-interval=300ms", "--launcher=mpich")
	require.DirExists(t, filepath.Join(h.State, "leases"))
	editor := lustre.Serve()

	// Each process submits each job. The flock of the last one works.
	ids := []string{"a", "b", "c"}
	var all sync.WaitGroup
	for _, process := range []*st.Home{
		withoutFlock(h, syscall.ENOLCK), onAnotherLoginNode(withoutFlock(h, syscall.EOPNOTSUPP)), h,
	} {
		for _, id := range ids {
			all.Go(func() {
				ran := process.Run("submit", "-m", "slurm", "--id", id, "sh", "-c", "echo "+id+" >>runs")
				assert.Zero(t, ran.Code, ran.Stderr)
			})
		}
	}
	all.Wait()
	for _, id := range ids {
		assert.Equal(t, "completed 0", editor.Wait(id).End())
	}
	assert.Equal(t, []string{"a\n", "b\n", "c\n"}, st.SortedLines(h.Read("runs")))
	assert.Len(t, h.Read("sent"), len(ids))

	succeeds(lustre, "check", "slurm", "--only=run,cancel")
	pi, _ := mpitest.Pi(t, "mpich")
	h.Write("source/pi.new", st.ReadFile(pi))
	ran := st.Completes(editor, M{
		"manager": "slurm", "program": "./pi", "cwd": h.Path("copy"), "resources": M{"ranks": 2, "nodes": 2},
		"sync": M{"from": "source"}, "build": M{"command": "cp pi.new pi"},
	})
	assert.Contains(t, ran.Stdout, "pi is about 3.14159265")
	editor.Close()
	left, _ := filepath.Glob(filepath.Join(h.State, "leases/*/*"))
	assert.Empty(t, left)
}

func testAKilledSenderWithoutFlock(t *testing.T, cluster *slurmtest.Cluster) {
	// Slurm has the job, and the sender has yet to learn that.
	h := withoutFlock(countingUser(t, cluster, "while [ -e stall ]; do sleep 0.1; done"), syscall.ENOSYS)
	succeeds(h, "managers", "add", "slurm", "slurm", "--poll-interval=300ms", "--command-timeout=4m")
	editor := h.Serve()
	reason := func(id string) string { return editor.Do("job/get", M{"id": id}).Reason }

	for i, senders := range []*st.Home{h, onAnotherLoginNode(h)} {
		id := fmt.Sprint("job", i)
		request := M{"id": id, "launch": slurmtest.Shell("echo "+id+" >>runs", M{"hold": true})}
		h.Write("stall", "")
		sender := senders.Serve()
		sender.Send("job/submit", request)
		st.Until(t, "sbatch", func() bool { return len(h.Read("sent")) > i })
		assert.Empty(t, reason(id))
		sender.Kill()
		require.NoError(t, os.Remove(h.Path("stall")))
		if senders != h {
			assert.Empty(t, reason(id), "only silence tells of a death on another machine")
			silence(t, h)
		}
		assert.Equal(t, "interrupted", reason(id))

		assert.Equal(t, "held", editor.Do("job/submit", request).State)
		editor.Do("job/release", M{"id": id})
		assert.Equal(t, "completed 0", editor.Wait(id).End())
	}
	assert.Equal(t, []string{"job0", "job1"}, strings.Fields(h.Read("runs")))
	assert.Len(t, h.Read("sent"), 2)
}

// silence makes it an hour since any process has renewed a lease.
func silence(t *testing.T, h *st.Home) {
	files, _ := filepath.Glob(filepath.Join(h.State, "leases/owners*/*"))
	require.NotEmpty(t, files)
	for _, file := range files {
		require.NoError(t, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
	}
}
