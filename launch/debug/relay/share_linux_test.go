package relay

import (
	"encoding/json"
	"io"
	"maps"
	"net"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"slipway/launch/debug/internal/proc"
)

// sharingJob returns the plan and the start of a rank whose job has a debugger.
func sharingJob(t *testing.T, debugger ...string) (Plan, start) {
	need(t, "gdb")
	j := newFolder(t)
	plan := Plan{Mode: Session, Debugger: debugger}
	text, err := json.Marshal(plan)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(j.path(PlanFile), text, 0o600))
	return plan, start{Path: "/bin/sh", Place: jobRank{Directory: j.directory}}
}

// asNobody does something on a thread that has become another user, and that serves nothing else afterwards.
func asNobody(t *testing.T, action func() error) {
	if os.Geteuid() != 0 {
		t.Skip("only root can be another user")
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		const nobody = 65534
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, ^uintptr(0), nobody, ^uintptr(0)); errno != 0 {
			done <- errno
			return
		}
		err := action()
		_, _, _ = unix.RawSyscall(unix.SYS_SETRESUID, ^uintptr(0), 0, ^uintptr(0))
		done <- err
	}()
	require.NoError(t, <-done)
}

func TestOnlyAJobsOwnRanksJoinItsGDB(t *testing.T) {
	plan, s := sharingJob(t, "gdb")
	join := func(plan Plan, s start) int {
		part, sharer, err := joinSharedGDB(plan, s)
		require.NoError(t, err)
		go func() { _, _ = io.Copy(io.Discard, part.out) }()
		t.Cleanup(part.stop)
		return sharer
	}
	first := join(plan, s)
	require.Equal(t, first, join(plan, s))
	require.NotEqual(t, first, join(sharingJob(t, "gdb")))

	place, err := meetingPlace(plan, s)
	require.NoError(t, err)
	var stranger *net.UnixConn
	asNobody(t, func() (err error) {
		stranger, err = net.DialUnix("unix", nil, place)
		return err
	})
	defer stranger.Close()
	said, err := io.ReadAll(stranger)
	require.NoError(t, err)
	require.Empty(t, said)
}

func TestRanksThatFindAGDBFullStartAnother(t *testing.T) {
	plan, s := sharingJob(t, "gdb")
	sharers := make([]int, 2*ranksPerGDB+1)
	var ranks errgroup.Group
	for rank := range sharers {
		ranks.Go(func() error {
			part, sharer, err := joinSharedGDB(plan, s)
			if err != nil {
				return err
			}
			go func() { _, _ = io.Copy(io.Discard, part.out) }()
			t.Cleanup(part.stop)
			sharers[rank] = sharer
			return nil
		})
	}
	require.NoError(t, ranks.Wait())
	counts := map[int]int{}
	for _, sharer := range sharers {
		counts[sharer]++
	}
	require.Equal(t, []int{1, ranksPerGDB, ranksPerGDB}, slices.Sorted(maps.Values(counts)))

	attaching := &attachingGDBs{plan: plan}
	defer attaching.stop()
	first := attaching.share()
	for range ranksPerGDB - 1 {
		require.Same(t, first, attaching.share())
	}
	require.NotSame(t, first, attaching.share())
}

func TestARankSaysNothingToAnotherUserAtItsSocket(t *testing.T) {
	plan, s := sharingJob(t, "gdb")
	place, err := meetingPlace(plan, s)
	require.NoError(t, err)
	var listener *net.UnixListener
	asNobody(t, func() (err error) {
		listener, err = net.ListenUnix("unix", place)
		return err
	})
	defer listener.Close()
	_, _, err = joinSharedGDB(plan, s)
	require.ErrorIs(t, err, errNotShared)
	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	said, err := io.ReadAll(conn)
	require.NoError(t, err)
	require.Empty(t, said)
}

func TestASharedGDBThatIsStuckEndsAfterItsLastRank(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the time that gdb has to end")
	}
	part, sharer, err := joinSharedGDB(sharingJob(t, "gdb"))
	require.NoError(t, err)
	debugger := descendants(sharer)[0]
	require.NoError(t, unix.Kill(debugger, unix.SIGSTOP))
	_, err = io.WriteString(part.in, "1-gdb-version\n")
	require.NoError(t, err)
	require.NoError(t, part.kill())
	haveEnded := func() bool { return proc.ReadStat(sharer).Ended() && proc.ReadStat(debugger).Ended() }
	require.Eventually(t, haveEnded, 5*time.Minute, 50*time.Millisecond)
}

func TestAGDBThatIsAbsentOrLacksPythonIsNotShared(t *testing.T) {
	for _, debugger := range [][]string{{"/no/such/gdb"}, {"gdb", "--data-directory", t.TempDir()}} {
		_, _, err := joinSharedGDB(sharingJob(t, debugger...))
		require.ErrorIs(t, err, errNotShared, debugger)
	}
}
