package gdb_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/gdb/mux"
	"slipway/launch/debug/internal/proc"
)

// node is a real gdb that ranks share.
type node struct {
	t      *testing.T
	ctx    context.Context
	gdb    *os.Process
	server *mux.Server
	ranks  int
}

// onEachGDB runs a test with the oldest gdb that can be shared, and with a new one.
func onEachGDB(t *testing.T, test func(t *testing.T, n *node)) {
	long(t)
	t.Parallel()
	t.Run("old", func(t *testing.T) { test(t, newNode(t, "gdb", time.Hour)) })
	t.Run("new", func(t *testing.T) { test(t, newNode(t, newGDB(), time.Hour)) })
}

func newGDB() string {
	return cmp.Or(os.Getenv("SLIPWAY_TEST_NEW_GDB"), "the gdb of SLIPWAY_TEST_NEW_GDB")
}

func newNode(t *testing.T, program string, holdLimit time.Duration) *node {
	t.Helper()
	need(t, program)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	command := exec.CommandContext(ctx, program, gdb.Arguments()...)
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	talk := &transcript{to: stdin, from: stdout}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(talk.end())
		}
		cancel()
		_ = command.Wait()
	})
	server, err := mux.New(talk, talk, mux.Options{Owns: true, HoldLimit: holdLimit})
	require.NoError(t, err)
	return &node{t: t, ctx: ctx, gdb: command.Process, server: server}
}

// rank loads neighbours.c for the next rank. Its process has the number 10 more than the rank, and ends with that.
func (n *node) rank(task string, commands ...string) *session {
	n.t.Helper()
	return n.rankOf(neighbours(n.t), task, commands...)
}

func neighbours(t *testing.T) string {
	t.Helper()
	return build(t, "gcc", "c/neighbours", "neighbours.c", "-pthread", "-ldl")
}

func (n *node) rankOf(program, task string, commands ...string) *session {
	n.t.Helper()
	s, process := n.join(program, task, commands...)
	require.NoError(n.t, s.LoadSpawned(s.ctx, program, func() (int, error) { return spawnStopped(process) }))
	return s
}

// attached is rank for a process that is running, and has come to its pipe.
func (n *node) attached(task string) (s *session, release func()) {
	n.t.Helper()
	s, process := n.join(neighbours(n.t), task)
	require.NoError(n.t, process.Start())
	s.pid, release = process.Process.Pid, s.blocked()
	_, err := s.Attach(s.ctx, s.pid, "")
	require.NoError(n.t, err)
	return s, release
}

// join returns the next rank's driver, and its process, which is yet to be started.
func (n *node) join(program, task string, commands ...string) (*session, *exec.Cmd) {
	t := n.t
	t.Helper()
	s := &session{
		t:      t,
		ctx:    n.ctx,
		events: make(chan gdb.Event, 1000),
		source: "neighbours.c",
		fifo:   filepath.Join(t.TempDir(), "fifo"),
	}
	require.NoError(t, syscall.Mkfifo(s.fifo, 0o600))
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, 0)
	require.NoError(t, err)
	conn := os.NewFile(uintptr(pair[0]), "rank")
	go n.server.Serve(os.NewFile(uintptr(pair[1]), "server"))
	s.stdin = conn
	s.Debugger = gdb.New(conn, conn, gdb.Options{Rank: n.ranks, Commands: commands}, func(e gdb.Event) { s.events <- e })

	// Addresses differ from rank to rank, as they do after an attach.
	process := exec.Command(program, task, strconv.Itoa(10+n.ranks), s.fifo)
	n.ranks++
	t.Cleanup(func() {
		_ = conn.Close()
		<-s.Done()
		if process.Process != nil {
			_ = process.Process.Kill()
			go func() { _ = process.Wait() }()
		}
	})
	return s, process
}

// spawnStopped does what a relay does. The process has a session of its own, since the kernel sends SIGHUP to a group
// that is orphaned while a member is stopped, and the tests of other packages share the test's group.
func spawnStopped(command *exec.Cmd) (int, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setsid: true}
	if err := command.Start(); err != nil {
		return 0, err
	}
	pid := command.Process.Pid
	if _, err := syscall.Wait4(pid, nil, 0, nil); err != nil {
		return 0, err
	}
	stop := uintptr(syscall.SIGSTOP)
	_, _, errno := syscall.Syscall6(syscall.SYS_PTRACE, syscall.PTRACE_DETACH, uintptr(pid), 0, stop, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return pid, nil
}

func TestSharingRanksHaveTheirOwnBreakpoints(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		a, b, c, none := n.rank(""), n.rank(""), n.rank(""), n.rank("")
		conditional := a.at(1, "lap")
		conditional.Condition = "lap == 3 + $rank"
		skipping := a.at(2, "lap")
		skipping.Skip = 7
		a.breakAt(conditional, skipping)
		b.breakAt(conditional, skipping)
		none.run().exits(gdb.Exit{Code: 13})
		require.NoError(t, c.Run(c.ctx, true))
		require.NotZero(t, c.event().Started)
		c.stops(gdb.AtEntry)
		a.run()
		b.run()
		for rank, s := range []*session{a, b} {
			require.Equal(t, []int{1}, s.stopsAt(gdb.AtBreakpoint, "lap").Hit)
			require.Equal(t, strconv.Itoa(3+rank), s.value("lap"))
		}
		for _, s := range []*session{a, b} {
			require.Equal(t, []int{2}, s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "lap").Hit)
			require.Equal(t, "7", s.value("lap"))
		}

		// What one rank removes stays in the other, and one that has passed a breakpoint by can still get it.
		a.breakAt()
		a.resume(gdb.Continue).exits(gdb.Exit{Code: 10})
		b.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "lap")
		c.breakAt(c.at(1, "begun"))
		c.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "begun")
		require.True(t, c.breakAt(conditional)[0].Verified)
		c.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "lap")
		require.Equal(t, "5", c.value("lap"))
	})
}

func TestAConditionHoldsInSharingRanksThatHaveStarted(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		ranks := []*session{n.rank(""), n.rank("")}
		for _, s := range ranks {
			s.runTo("begun")
		}
		for _, s := range ranks {
			good, bad := s.at(1, "lap"), s.at(2, "late")
			good.Condition, bad.Condition = "lap == own", "nothing"
			placed := s.breakAt(good, bad)
			require.True(t, placed[0].Verified)
			require.Contains(t, placed[1].Message, "nothing")
		}
		for rank, s := range ranks {
			require.Empty(t, s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "lap").Text)
			require.Equal(t, strconv.Itoa(10+rank), s.value("lap"))
		}
	})
}

func TestABreakpointAtAnAddressIsInOneSharingRank(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		a := n.rank("")
		a.runTo("lap")
		a.breakAt(gdb.Breakpoint{ID: 1, Address: a.frames()[0].Address})
		b := n.rank("")
		b.runTo("late")
		b.resume(gdb.Continue).exits(gdb.Exit{Code: 11})
		a.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "lap")
		require.Equal(t, "1", a.value("lap"))
	})
}

func TestSharingRanksHaveTheirOwnConsole(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		ranks := []*session{n.rank("", "set $start = 1"), n.rank("", "set $start = 1")}
		for _, s := range ranks {
			s.runTo("begun")
			s.console("set $kept = own + $start")
		}
		for rank, s := range ranks {
			for _, absent := range []string{"$", "$0", "$1", "$$"} {
				require.Equal(t, "void", s.console("output "+absent), absent)
			}
			require.Equal(t, fmt.Sprintf("$1 = %d\n", 11+rank), s.console("print $kept"))
		}
		for rank, s := range ranks {
			require.Equal(t, fmt.Sprintf("$2 = %d\n", 22+3*rank), s.console("print $1 + $ + $rank"))
			require.Equal(t, 1, strings.Count(s.console("thread apply all backtrace"), " main ("))
		}
		a, b := ranks[0], ranks[1]
		a.console("watch own")
		b.console(fmt.Sprint("break ", line(t, b.source, "lap"), " if lap == 5 + $rank"))
		require.Contains(t, a.resume(gdb.Continue).event().Stopped.Text, "110")
		a.console("delete")
		b.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "lap")
		require.Equal(t, "6", b.value("lap"))
		b.console(fmt.Sprint("advance ", line(t, b.source, "end")))
		require.True(t, b.event().Running)
		b.stopsAt(gdb.Stepped, "end")
	})
}

func TestAWatchpointTooManyHoldsUpNoOtherRank(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		watching, other := n.rank(""), n.rank("")
		watching.runTo("begun")
		other.runTo("begun")
		var err error
		for i := 0; err == nil; i++ {
			require.Less(t, i, 20, "no processor has so many registers")
			_, err = watching.Console(watching.ctx, gdb.Place{}, fmt.Sprintf("awatch *((long *) $sp + %d)", i))
		}
		other.resume(gdb.Continue).exits(gdb.Exit{Code: 11})
	})
}

func TestConsoleCommandsForAllSpareTheOtherSharingRanks(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		a, b := n.rank(""), n.rank("")
		a.runTo("lap")
		b.runTo("lap")
		for _, command := range []string{"continue -a", "delete 1-9", "disable $bpnum", "enable once 1", "clear"} {
			_, err := a.Console(a.ctx, gdb.Place{}, command)
			require.ErrorContains(t, err, "other ranks", command)
		}
		a.console("disable pretty-printer")
		a.console("disable breakpoints")
		a.console("delete breakpoints")
		a.resume(gdb.Continue).exits(gdb.Exit{Code: 10})
		b.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "lap")
		require.Equal(t, "1", b.value("lap"))
	})
}

func TestStrippedSharingRanksStopAtTheirStart(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		program := build(t, "gcc", "c/neighbours-stripped", "neighbours.c", "-pthread", "-ldl", "-s")
		for rank, s := range []*session{n.rankOf(program, ""), n.rankOf(program, "")} {
			require.NoError(t, s.Run(s.ctx, true))
			s.stopsWithoutMain()
			s.resume(gdb.Continue).exits(gdb.Exit{Code: 10 + rank})
		}
	})
}

func TestANextLineHidesNoWatchOfASharingRanksConsole(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		logging, other := n.rank(""), n.rank("")
		logging.runTo("late")
		other.runTo("late")
		log := logging.at(2, "end")
		log.Log = "ending"
		logging.breakAt(log)
		for _, s := range []*session{logging, other} {
			s.console("watch own")
			require.Regexp(t, "^own (has )?changed", s.resume(gdb.Continue).stopsAt(gdb.AtData, "end").Text)
		}
	})
}

func TestASharingRankThatWaitsDuringUntilHoldsUpNoOther(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		waiting, other := n.rank("wait"), n.rank("")
		waiting.runTo("begun")
		other.runTo("begun")
		waiting.console("until")
		require.True(t, waiting.event().Running)
		release := waiting.blocked()
		other.resume(gdb.Continue).exits(gdb.Exit{Code: 11})
		release()
		require.Equal(t, line(t, waiting.source, "begun")+1, waiting.stops(gdb.Stepped).Top.Frames[0].Line)
	})
}

func TestASharingRankJumps(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		a, b := n.rank(""), n.rank("")
		a.runTo("late")
		b.runTo("late")
		_, err := a.Console(a.ctx, gdb.Place{}, "jump absent.c:1")
		require.ErrorContains(t, err, "absent.c")
		// Each leaves out the addition of 100, and an exit code has eight bits.
		a.console(fmt.Sprint("jump ", line(t, a.source, "end")))
		require.True(t, a.event().Running)
		a.exits(gdb.Exit{Code: 256 + 10 - 100})
		b.console("jump +1")
		require.True(t, b.event().Running)
		b.exits(gdb.Exit{Code: 256 + 11 - 100})
	})
}

func TestASharingRanksThreadsStopTogether(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		waiting, spinning, working := n.rank("wait").run(), n.rank("spin"), n.rank("threads")
		release := waiting.blocked()
		stop := spinning.runTo("late")
		require.Equal(t, []int{1, 2}, []int{stop.Threads[0].ID, stop.Threads[1].ID})
		require.Equal(t, "tt", proc.ThreadStates(spinning.pid))
		spinning.resume(gdb.Next).stopsAt(gdb.Stepped, "end")
		require.Equal(t, "tt", proc.ThreadStates(spinning.pid))

		// Each hit is seen, also of threads that come at the same time.
		working.runTo("twice")
		for range 4*5 - 1 {
			working.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "twice")
		}
		working.resume(gdb.Continue).exits(gdb.Exit{Code: 12})
		release()
		waiting.exits(gdb.Exit{Code: 10})
	})
}

func TestSharingRanksWithThreadsRunCommandsAtOnce(t *testing.T) {
	onEachGDB(t, func(_ *testing.T, n *node) {
		ranks := []*session{n.rank("commands"), n.rank("commands"), n.rank("commands")}
		for _, s := range ranks {
			s.runTo("begun")
		}
		for _, s := range ranks {
			s.resume(gdb.Continue)
		}
		for rank, s := range ranks {
			s.exits(gdb.Exit{Code: 10 + rank})
		}
	})
}

func TestCommandsOutliveASharingRanksBreakpointsInTheCLibrary(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		stepping, running := n.rank("commands"), n.rank("commands")
		inChild, atEnd := gdb.Breakpoint{ID: 2, Function: "execve"}, gdb.Breakpoint{ID: 3, Function: "_exit"}
		stepping.runTo("commands")
		stepping.breakAt(inChild, atEnd)
		running.breakAt(inChild, atEnd)
		running.run()
		stepping.resume(gdb.Next).stopsAt(gdb.Stepped, "commanded")
		stepping.resume(gdb.Continue)
		for rank, s := range []*session{stepping, running} {
			require.Equal(t, []int{3}, s.stops(gdb.AtBreakpoint).Hit)
			s.resume(gdb.Continue).exits(gdb.Exit{Code: 10 + rank})
		}
	})
}

func TestASharingRankLeavesItsBreakpointAfterAnotherWasLookedAt(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		a, b := n.rank(""), n.rank("")
		a.runTo("begun")
		b.runTo("begun")
		b.console("info frame")
		require.Equal(t, "0", a.value("$rank"))
		b.resume(gdb.Continue).exits(gdb.Exit{Code: 11})
	})
}

func TestSharingRanksEndEachInItsOwnWay(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		crashing, terminated := n.rank("crash"), n.rank("term")
		killed, left, detached := n.rank(""), n.rank(""), n.rank("wait")
		require.Equal(t, "SIGSEGV", crashing.run().stops(gdb.Crashed).Cause)
		for _, s := range []*session{killed, left, detached} {
			s.runTo("begun")
		}
		terminated.run()
		crashing.resume(gdb.Continue).exits(gdb.Exit{Signal: int(syscall.SIGSEGV)})
		terminated.exits(gdb.Exit{Signal: int(syscall.SIGTERM)})
		require.NoError(t, syscall.Kill(killed.pid, syscall.SIGKILL))
		require.NoError(t, left.stdin.Close())
		require.Equal(t, syscall.SIGKILL, awaitEnd(t, left.pid).Signal())

		last := n.rank("")
		last.runTo("late")
		require.NoError(t, detached.Detach(detached.ctx))
		detached.blocked()()
		require.Equal(t, 14, awaitEnd(t, detached.pid).ExitStatus())
		last.resume(gdb.Continue).exits(gdb.Exit{Code: 15})
	})
}

func awaitEnd(t *testing.T, pid int) (status syscall.WaitStatus) {
	t.Helper()
	_, err := syscall.Wait4(pid, &status, 0, nil)
	require.NoError(t, err)
	return status
}

func TestAStuckRankHoldsUpNoOther(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		stuck, other := n.rank("stuck"), n.rank("")
		other.runTo("begun")
		release := stuck.run().blocked()
		require.NoError(t, stuck.Pause(stuck.ctx))
		other.breakAt(other.at(1, "late"))
		other.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "late")
		other.resume(gdb.Next).stopsAt(gdb.Stepped, "end")
		other.resume(gdb.Continue).exits(gdb.Exit{Code: 11})
		release()
		stuck.stops(gdb.Paused)
	})
}

func TestTheEndOfASharedGDBReachesEveryRank(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		stopped, running := n.rank(""), n.rank("wait").run()
		stopped.runTo("late")
		require.NoError(t, n.gdb.Kill())
		for _, s := range []*session{stopped, running} {
			<-s.Done()
			require.ErrorIs(t, s.Resume(context.Background(), gdb.Continue, 0), gdb.ErrEnded)
		}
	})
}

func TestAJobOutlivesASharedGDBThatHasOnlyLookedAtIt(t *testing.T) {
	onEachGDB(t, func(t *testing.T, n *node) {
		a, releaseA := n.attached("load")
		b, releaseB := n.attached("load")
		for rank, s := range []*session{a, b} {
			_, err := s.Stacks(s.ctx)
			require.NoError(t, err)
			require.Equal(t, strconv.Itoa(10+rank), s.value("own"))
		}
		require.NoError(t, n.gdb.Kill())
		releaseA()
		releaseB()
		require.Equal(t, 10, awaitEnd(t, a.pid).ExitStatus())
		require.Equal(t, 11, awaitEnd(t, b.pid).ExitStatus())
	})
}

func TestCallsAmongRanksThatRun(t *testing.T) {
	long(t)
	t.Parallel()
	n := newNode(t, callingGDB(), time.Hour)
	caller := n.rank("")
	caller.runTo("begun")
	var others []*session
	for range 3 {
		s := n.rank("")
		log, calling := s.at(1, "lap"), s.at(2, "lap")
		log.Log, calling.Condition = "{twice(lap)}", "is_lap(15 + $rank)"
		s.breakAt(log, calling)
		others = append(others, s)
	}
	for _, s := range others {
		s.run()
	}
	for i := range 10 {
		require.Equal(t, strconv.Itoa(2*i), caller.value(fmt.Sprintf("twice(%d)", i)))
	}
	for i, s := range others {
		require.Empty(t, s.stopsAt(gdb.AtBreakpoint, "lap").Text)
		require.Equal(t, strconv.Itoa(16+i), s.value("laps"))
		require.Len(t, s.output, 18+i)
		for lap, output := range s.output {
			require.Equal(t, strconv.Itoa(2*lap), output)
		}
	}
}

func TestACallThatKeepsOtherRanksWaitingIsInterrupted(t *testing.T) {
	long(t)
	t.Parallel()
	n := newNode(t, callingGDB(), time.Millisecond)
	caller, other := n.rank(""), n.rank("")
	caller.runTo("begun")
	other.runTo("begun")
	failure := make(chan error, 1)
	go func() {
		_, err := caller.Evaluate(caller.ctx, gdb.Place{}, "await()", true)
		failure <- err
	}()
	caller.blocked()
	require.Equal(t, "11", other.value("own"))
	require.ErrorContains(t, <-failure, "other ranks")
	caller.resume(gdb.Continue).exits(gdb.Exit{Code: 10})
}
