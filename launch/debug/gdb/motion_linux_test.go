package gdb_test

import (
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

func TestStepsToTheExit(t *testing.T) {
	s := launch(t, "loop")
	require.NoError(t, s.Run(s.ctx, true))
	require.NotZero(t, s.event().Started)
	s.breakAt(s.at(1, "loop"))
	s.stops(gdb.AtEntry)
	stop := s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "loop")
	require.Equal(t, []int{1}, stop.Hit)
	require.Equal(t, []gdb.Thread{{ID: 1, Name: "serial"}}, stop.Threads)
	require.True(t, stop.Top.Frames[0].Own)
	s.resume(gdb.Step).stopsAt(gdb.Stepped, "square")
	require.Equal(t, "returned 0", s.resume(gdb.Finish).stopsAt(gdb.Stepped, "loop").Text)
	for _, motion := range []gdb.Motion{gdb.StepInstruction, gdb.NextInstruction} {
		before := s.frames()[0].Address
		require.NotEqual(t, before, s.resume(motion).stops(gdb.Stepped).Top.Frames[0].Address)
	}
	s.breakAt(s.at(2, "print"))
	s.resume(gdb.Continue).stopsAt(gdb.AtBreakpoint, "print")
	s.resume(gdb.Step).stopsAt(gdb.Stepped, "twice")
	top := s.resume(gdb.Step).stops(gdb.Stepped).Top.Frames[0]
	require.Equal(t, "twice", top.Function)
	require.True(t, top.Own)
	s.resume(gdb.Finish).stops(gdb.Stepped)
	s.resume(gdb.Next).stopsAt(gdb.Stepped, "return")
	s.resume(gdb.Next).stopsAt(gdb.Stepped, "end")
	s.resume(gdb.Next).exits(gdb.Exit{Code: 60})
	require.Error(t, s.Resume(s.ctx, gdb.Continue, 0))
}

func TestFinishInMainContinues(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("print")
	s.resume(gdb.Finish).exits(gdb.Exit{Code: 60})
}

func TestStepOutOfCallback(t *testing.T) {
	long(t)
	s := launch(t, "sort")
	s.runTo("compare")
	s.resume(gdb.Next).stopsAt(gdb.Stepped, "compared")
	s.resume(gdb.Next).stopsAt(gdb.Stepped, "sorted")
}

func TestFinishFromAnOuterFrameOutlastsUnseenStops(t *testing.T) {
	long(t)
	s := launch(t, "sort")
	s.runTo("compare")
	log := s.at(2, "compared")
	log.Log = "compared"
	s.breakAt(log)
	caller := slices.IndexFunc(s.frames(), func(f gdb.Frame) bool { return f.Function == "main" })
	_, err := s.Console(s.ctx, gdb.Place{Frame: caller - 1}, "finish")
	require.NoError(t, err)
	require.True(t, s.event().Running)
	require.Equal(t, "main", s.stops(gdb.Stepped).Top.Frames[0].Function)
}

func TestTypedMotionsDoNotRunAwayAfterUnseenStops(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("loop")
	log := s.at(2, "square")
	log.Log = "{n}"
	s.breakAt(log)
	typed := func(command string) *session {
		s.console(command)
		require.True(t, s.event().Running)
		return s
	}
	require.Contains(t, typed("advance twice").stopsAt(gdb.Paused, "square").Text, `given up "advance twice"`)
	s.resume(gdb.Finish).stopsAt(gdb.Stepped, "loop")
	s.resume(gdb.Next).stops(gdb.Stepped)
	typed("until").stopsAt(gdb.Stepped, "print")
	require.Equal(t, []string{"0", "1", "2", "3", "4"}, s.output)
	typed("until").stopsAt(gdb.Stepped, "twice")
}

func TestStepOutlastsUnseenStops(t *testing.T) {
	s := launch(t, "block")
	s.runTo("block")
	release := s.resume(gdb.Next).blocked()
	_, err := s.Stack(s.ctx, 0, 0, 0)
	require.ErrorIs(t, err, gdb.ErrRunning)
	_, stop := s.State()
	require.Nil(t, stop)
	threads, err := s.Threads(s.ctx)
	require.NoError(t, err)
	require.Len(t, threads, 1)
	s.resume(gdb.Continue)

	log := s.at(2, "unblocked")
	log.Log = "got {got} in rank {$rank}"
	require.True(t, s.breakAt(log)[0].Verified)
	stacks, err := s.Stacks(s.ctx)
	require.NoError(t, err)
	require.Equal(t, "main", stacks[0].Frames[len(stacks[0].Frames)-1].Function)
	// This is how Slurm suspends a job and resumes it.
	for _, signal := range []syscall.Signal{syscall.SIGTSTP, syscall.SIGSTOP, syscall.SIGCONT} {
		require.NoError(t, syscall.Kill(s.pid, signal))
	}
	release()
	s.stopsAt(gdb.Stepped, "after")
	require.Equal(t, []string{"got 0 in rank 3"}, s.output)
	// The program has counted its own four signals, and no others.
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 4})
}

func TestPauseWithInterruptBlocked(t *testing.T) {
	long(t)
	s := launch(t, "block")
	release := s.run().blocked()
	for range 5 {
		require.NoError(t, s.Pause(s.ctx))
		s.stops(gdb.Paused)
		require.NoError(t, s.Pause(s.ctx))
		s.resume(gdb.Continue)
	}
	release()
	s.exits(gdb.Exit{Code: 4})
}

func TestNextComesBackFromLibrary(t *testing.T) {
	long(t)
	s := launch(t, "block")
	s.breakAt(gdb.Breakpoint{ID: 1, Function: "block"})
	s.run().stops(gdb.AtBreakpoint)
	require.True(t, s.breakAt(gdb.Breakpoint{ID: 2, Function: "read"})[0].Verified)
	s.resume(gdb.Continue).blocked()()
	s.stops(gdb.AtBreakpoint)
	require.False(t, s.frames()[0].Own)
	s.resume(gdb.Next).stopsAt(gdb.Stepped, "unblocked")
}

func TestStepWhileOtherThreadsLog(t *testing.T) {
	long(t)
	s := launch(t, "threads")
	log := s.at(2, "square")
	log.Log = "{n}"
	s.breakAt(s.at(1, "create"), log)
	s.run().stops(gdb.AtBreakpoint)
	s.breakAt(log)
	for s.frames()[0].Line != line(t, s.source, "joined") {
		require.Equal(t, 1, s.resume(gdb.Next).stops(gdb.Stepped).Thread)
		require.Len(t, s.frames(), 1)
	}
	s.resume(gdb.Continue).exits(gdb.Exit{})
	require.NotEmpty(t, s.output)
}

func TestNextOverDlopen(t *testing.T) {
	long(t)
	t.Parallel()
	plugin := build(t, "gcc", "odd [a]+ é.d/plugin.so", "plugin.c", "-shared", "-fPIC")
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, syscall.Symlink(filepath.Dir(plugin), link))
	s := open(t, gdb.Options{Own: []string{link}}).load(serial(t), "plugin", plugin)
	s.runTo("dlopen")
	s.resume(gdb.Next).stopsAt(gdb.Stepped, "dlsym")
	s.resume(gdb.Next).stopsAt(gdb.Stepped, "enter")
	s.source = "plugin.c"
	require.True(t, s.resume(gdb.Step).stopsAt(gdb.Stepped, "body").Top.Frames[0].Own)
}

func TestCrashInThread(t *testing.T) {
	long(t)
	s := launch(t, "crash")
	stop := s.run().stopsAt(gdb.Crashed, "crash")
	require.Equal(t, "SIGSEGV", stop.Cause)
	stacks, err := s.Stacks(s.ctx)
	require.NoError(t, err)
	require.Equal(t, []int{2, 1}, []int{stacks[0].Thread, stacks[1].Thread})
	require.True(t, slices.ContainsFunc(stacks[1].Frames, func(f gdb.Frame) bool { return f.Function == "main" }))
	s.resume(gdb.Continue).exits(gdb.Exit{Signal: 11})
}

func TestStackOverflow(t *testing.T) {
	long(t)
	s := launch(t, "overflow")
	require.True(t, s.run().stops(gdb.Crashed).Top.More)
	require.Len(t, s.frames(), 1000)
	stack, err := s.Stack(s.ctx, 1, 1500, 10)
	require.NoError(t, err)
	require.Len(t, stack.Frames, 10)
	s.resume(gdb.Next).exits(gdb.Exit{Signal: 11})
}

func TestAbortingFunction(t *testing.T) {
	long(t)
	t.Parallel()
	aborts := []gdb.Exception{{Cause: "abort", Functions: []string{"MPI_Abort", "abort"}}}
	s := open(t, gdb.Options{Catching: gdb.Catching{Exceptions: aborts}}).load(serial(t), "abort")
	require.Equal(t, "abort", s.run().stops(gdb.Crashed).Cause)
	require.Equal(t, "SIGABRT", s.resume(gdb.Continue).stops(gdb.Crashed).Cause)
	s.resume(gdb.Continue).exits(gdb.Exit{Signal: 6})
}

func TestOtherSignalsPass(t *testing.T) {
	long(t)
	launch(t, "term").run().exits(gdb.Exit{Signal: 15})
}

func TestExecIsFollowed(t *testing.T) {
	long(t)
	s := launch(t, "exec")
	s.source = "libtwice.c"
	s.runTo("body")
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
}
