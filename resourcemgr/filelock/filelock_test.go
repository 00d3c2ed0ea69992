package filelock

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withoutFlock(path string) *Folder {
	f := In(path)
	f.refusal = syscall.ENOLCK
	return f
}

func take(t *testing.T, f *Folder, name string) *Lock {
	t.Helper()
	l, err := f.Lock(t.Context(), name)
	require.NoError(t, err)
	return l
}

func requireBusy(t *testing.T, f *Folder, name string) {
	t.Helper()
	require.True(t, f.Held(name))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := f.Lock(ctx, name)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

// leave makes the lease of a holder that has been silent for some time, and returns the holder's file.
func leave(t *testing.T, f *Folder, name, holder string, silence time.Duration) string {
	file := filepath.Join(f.leasePath(name), holder)
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.NoError(t, os.Chtimes(file, time.Time{}, time.Now().Add(-silence)))
	return file
}

const onAnotherMachine = "0123.7.8.ABC"

func TestThereIsOneHolderAtATime(t *testing.T) {
	path := t.TempDir()
	// All of them try to break this one at once.
	leave(t, In(path), "a", onAnotherMachine, 2*lapse)
	var holders atomic.Int32
	var all sync.WaitGroup
	for _, open := range []func(string) *Folder{In, In, withoutFlock, withoutFlock, withoutFlock, withoutFlock} {
		all.Go(func() {
			for range 20 {
				l, err := open(path).Lock(t.Context(), "a")
				if !assert.NoError(t, err) {
					return
				}
				assert.EqualValues(t, 1, holders.Add(1))
				assert.False(t, l.Lost())
				holders.Add(-1)
				l.Unlock()
			}
		})
	}
	all.Wait()
	left, err := filepath.Glob(filepath.Join(path, "leases/*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(path, "leases/.clock")}, left)
}

func TestLeasesBeginOnlyWhenSomebodyNeedsThem(t *testing.T) {
	path := t.TempDir()
	working, lacking := In(path), withoutFlock(path)
	working.flockIsLocal = func() bool { return false }
	early := take(t, working, "early")
	defer early.Unlock()
	assert.NoDirExists(t, working.leases())

	defer take(t, lacking, "b").Unlock()
	requireBusy(t, working, "b")
	require.NoError(t, early.Renew(t.Context()))
	requireBusy(t, lacking, "early")
}

func TestAnFlockThatOtherMachinesCannotSeeIsNotEnough(t *testing.T) {
	f := In(t.TempDir())
	f.flockIsLocal = func() bool { return true }
	defer take(t, f, "a").Unlock()
	requireBusy(t, withoutFlock(f.path), "a")
}

func TestAnotherMachinesLeaseLastsWhileItBeats(t *testing.T) {
	f := withoutFlock(t.TempDir())
	file := leave(t, f, "a", onAnotherMachine, 2*lapse)
	assert.False(t, f.Held("a"))
	beat(file)
	requireBusy(t, f, "a")

	leave(t, f, "a", onAnotherMachine, 2*lapse)
	defer take(t, f, "a").Unlock()
	beat(file)
	assert.NoFileExists(t, file)
}

func TestThisMachinesLeaseLastsAsLongAsItsProcess(t *testing.T) {
	table, _ := self()
	if table == unknownTable {
		t.Skip("this system has no /proc")
	}
	process := exec.Command("sleep", "600")
	require.NoError(t, process.Start())
	defer func() { _, _ = process.Process.Kill(), process.Wait() }()
	pid := strconv.Itoa(process.Process.Pid)
	start, err := startOf(pid)
	require.NoError(t, err)

	f := withoutFlock(t.TempDir())
	leave(t, f, "reused", fmt.Sprintf("%s.%s.1%s.ABC", table, pid, start), 0)
	assert.False(t, f.Held("reused"))
	leave(t, f, "a", fmt.Sprintf("%s.%s.%s.ABC", table, pid, start), 2*lapse)
	requireBusy(t, f, "a")
	assert.NoDirExists(t, f.leasePath("reused"))

	// It stays a zombie, since nobody waits for it yet.
	require.NoError(t, process.Process.Kill())
	take(t, f, "a").Unlock()
}

func TestAHolderLearnsThatItsLeaseWasBroken(t *testing.T) {
	f := withoutFlock(t.TempDir())
	first := take(t, f, "a")
	require.NoError(t, os.Remove(first.lease.file))
	second := take(t, f, "a")
	defer second.Unlock()
	assert.True(t, first.Lost())
	first.Unlock()
	assert.False(t, second.Lost())
	requireBusy(t, f, "a")
}

func TestOtherFailuresAreErrors(t *testing.T) {
	_, err := In(filepath.Join(t.TempDir(), "absent")).Lock(t.Context(), "a")
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "cannot lock ")
}

func TestMountOptionsAreThoseOfTheDeepestMount(t *testing.T) {
	const mounts = `/dev/sda1 / ext4 rw,relatime 0 0
auto.home /home autofs rw,fd=7 0 0
filer:/home /home nfs rw,nolock,local_lock=all 0 0
10.0.0.1@tcp:/fs /home/the\040lab lustre rw,localflock 0 0
`
	for folder, want := range map[string]string{
		"/homework":       "relatime",
		"/home":           "nolock",
		"/home/the":       "nolock",
		"/home/the lab/a": "localflock",
	} {
		assert.Equal(t, want, mountOptions(mounts, folder)[1], folder)
	}
}
