//go:build linux

package main

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	st "slipway/cmd/slipway/internal/slipwaytest"
)

// neverEmptied has the kernel refuse to shorten a file. Its writer could be killed, or its
// reader come, while it is empty, which is otherwise seen only on a busy disk, and rarely.
func neverEmptied(t *testing.T, path string) {
	t.Helper()
	// It is never closed, or the link would lead to whatever got its number next.
	fd, err := unix.MemfdCreate("file", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	require.NoError(t, err)
	_, err = unix.Write(fd, []byte(read(path)))
	require.NoError(t, err)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	require.NoError(t, err)
	require.NoError(t, os.Symlink(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd), path+".link"))
	require.NoError(t, os.Rename(path+".link", path))
}

func TestRanksThatGiveUpNeverEmptyTheReason(t *testing.T) {
	c := serve(t)
	s := dapLaunch(c, "mpich", "ranks.c", 2, M{"debug": M{"grace": "30s"}})
	// This leaves a longer line than the one that they write.
	s.Do("restart", nil)
	directory := c.Do("job/get", M{"id": s.job}).Directory
	for _, name := range []string{"/round", "/ranks/0", "/ranks/1"} {
		neverEmptied(t, directory+name)
	}
	s.runTo("first")
	s.stops("breakpoint", 0, 1)
	s.Kill()
	job := c.Wait(s.job)
	assert.Equal(t, []string{"cancelled", "abandoned"}, []string{job.State, job.Reason})
}

func TestASessionOutlastsTheLateEndOfAnEarlierOne(t *testing.T) {
	c := serve(t)
	first := dapLaunch(c, "mpich", "ranks.c", 2)
	first.runTo("first")
	first.stops("breakpoint", 0, 1)
	door := c.Do("job/get", M{"id": first.job}).Directory + "/debug/door"
	neverEmptied(t, door)
	opened := read(door)
	first.Kill()
	st.Until(t, "the first hub's end", func() bool { return read(door) != opened })
	closed := read(door)
	require.NotContains(t, closed, "secret")

	for range 2 {
		later := dapBegin(c.Open(), "attach", first.source, M{"job": first.job})
		later.runTo("barrier")
		later.stops("breakpoint", 0, 1)
		opened = read(door)
		// As if the first hub had stalled since it found the door to be its own.
		file, err := os.OpenFile(door, os.O_WRONLY, 0)
		require.NoError(t, err)
		_, err = fmt.Fprintf(file, "%-*s", len(opened), closed)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		st.Until(t, "the door to open again", func() bool { return read(door) == opened })
		assert.Equal(t, "0-1: 2", later.console("size"))
	}
}

func TestARequeueNeverEmptiesTheClaim(t *testing.T) {
	p := newPuppet(t)
	p.submits(`echo "job $id"`)
	job := p.Do("job/submit", once)
	p.start(job, "1")
	neverEmptied(t, job.Directory+"/started")
	long := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(job.Directory+"/started", long, long))
	p.start(job, "1")
	claim, err := os.Stat(job.Directory + "/started")
	require.NoError(t, err)
	assert.True(t, claim.ModTime().After(job.Submitted.Add(-time.Minute)), "its time is the latest start")
	assert.Equal(t, "ran\nran\n", p.Read("runs"))
}

func TestSendingAgainNeverEmptiesTheScriptOfALateCopy(t *testing.T) {
	p := newPuppet(t)
	neverEmptied(t, p.interrupt(once).Directory+"/job.sh")
	p.submits(`echo "job $id"`)
	p.start(p.Do("job/submit", once), "1")
	assert.Equal(t, "ran\n", p.Read("runs"))
}
