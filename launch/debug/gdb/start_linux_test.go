package gdb_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

func TestLoadExplainsItsFailures(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{Commands: []string{"set $mine = 5", "nonsense"}})
	script := filepath.Join(t.TempDir(), "run.sh")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700))
	require.ErrorContains(t, s.Load(s.ctx, script, nil), "is a script")
	require.ErrorIs(t, s.Load(s.ctx, script+"x", nil), os.ErrNotExist)
	s.load(serialAs(t, "c/stripped", "-s"), "loop")
	require.Contains(t, s.console("p $mine"), "5")
	require.NoError(t, s.Run(s.ctx, true))
	s.stopsWithoutMain()
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
	require.Contains(t, s.output[0], "nonsense")
	require.Contains(t, s.output[1], "-g")
}

// stopsWithoutMain expects a stripped program to stand at its start, from where a breakpoint in a library is reached.
func (s *session) stopsWithoutMain() {
	s.t.Helper()
	require.NotZero(s.t, s.event().Started)
	require.Contains(s.t, s.stops(gdb.AtEntry).Text, "no symbol for main")
	s.breakAt(gdb.Breakpoint{ID: 1, Function: "exit"})
	require.Equal(s.t, []int{1}, s.resume(gdb.Continue).stops(gdb.AtBreakpoint).Hit)
}

func TestWrapperThatFails(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{})
	require.NoError(t, s.Load(s.ctx, serial(t), []string{"false"}))
	require.ErrorContains(t, s.Run(s.ctx, false), "exited with code 1")
}

func TestOddPath(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{}).load(serialAs(t, "a 'b' \"c\" \\ $d é\n-gdb-exit\n/serial"), "loop")
	s.runTo("print")
	s.resume(gdb.Continue).exits(gdb.Exit{Code: 60})
}

// spinner starts a program outside gdb, and waits until it has allowed any process to attach.
func (s *session) spinner() *exec.Cmd {
	s.t.Helper()
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if strings.ContainsAny(string(scope), "23") {
		s.t.Skip("this kernel lets no one attach")
	}
	command := exec.CommandContext(s.ctx, serial(s.t), "spin", s.fifo)
	require.NoError(s.t, command.Start())
	s.blocked()()
	return command
}

func TestAttachSetAndDetach(t *testing.T) {
	t.Parallel()
	s := open(t, gdb.Options{})
	spinner := s.spinner()
	stop, err := s.Attach(s.ctx, spinner.Process.Pid, "")
	require.NoError(t, err)
	require.Equal(t, gdb.Paused, stop.Reason)
	second := open(t, gdb.Options{})
	_, err = second.Attach(s.ctx, spinner.Process.Pid, "")
	require.ErrorContains(t, err, "tracing it already")

	require.ErrorContains(t, s.Set(s.ctx, "nothing", "0"), "neither")
	require.NoError(t, s.Set(s.ctx, "counter", "0"))
	require.NoError(t, s.Set(s.ctx, "wait_for_dbx", "0"))
	s.breakAt(gdb.Breakpoint{ID: 1, Function: "exit"})
	// This stands for an interrupt that has come too late.
	require.NoError(t, spinner.Process.Signal(syscall.SIGSTOP))
	require.NoError(t, s.Detach(s.ctx))
	<-s.Done()
	require.EqualError(t, spinner.Wait(), "exit status 42")
	require.Empty(t, s.events)
	_, err = second.Attach(s.ctx, 1<<30, "")
	require.ErrorContains(t, err, "has ended")
}

func TestDetachWhileRunning(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{})
	spinner := s.spinner()
	_, err := s.Attach(s.ctx, spinner.Process.Pid, serial(t))
	require.NoError(t, err)
	require.NoError(t, s.resume(gdb.Continue).Detach(s.ctx))
	<-s.Done()
	// A process that was left stopped would not act on this.
	require.NoError(t, spinner.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, spinner.Wait(), "signal: terminated")
}

// On a busy node gdb takes an interrupt for the SIGSTOP that it has sent to a thread, which then stays pending.
func TestAnInterruptLeftWithAThreadStopsNothing(t *testing.T) {
	long(t)
	t.Parallel()
	for name, leave := range map[string]func(*session){
		"detach":       func(s *session) { require.NoError(s.t, s.Detach(s.ctx)) },
		"end of input": func(s *session) { require.NoError(s.t, s.stdin.Close()) },
	} {
		t.Run(name, func(t *testing.T) {
			s := openWith(t, callingGDB(), gdb.Options{})
			spinner := s.spinner()
			pid := spinner.Process.Pid
			_, err := s.Attach(s.ctx, pid, "")
			require.NoError(t, err)
			require.NoError(t, syscall.Tgkill(pid, pid, syscall.SIGSTOP))
			answer, err := s.Evaluate(s.ctx, gdb.Place{}, "(int) getpid()", true)
			require.NoError(t, err)
			require.Equal(t, strconv.Itoa(pid), answer.Value)

			require.NoError(t, s.Set(s.ctx, "wait_for_dbx", "0"))
			require.NoError(t, syscall.Tgkill(pid, pid, syscall.SIGSTOP))
			leave(s)
			require.EqualError(t, spinner.Wait(), "exit status 42")
		})
	}
}

func TestASuspendedProcessStaysSo(t *testing.T) {
	long(t)
	t.Parallel()
	s := open(t, gdb.Options{})
	spinner := s.spinner()
	stopped := func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", spinner.Process.Pid))
		return strings.Contains(string(status), "T (stopped)")
	}
	require.NoError(t, spinner.Process.Signal(syscall.SIGSTOP))
	require.Eventually(t, stopped, time.Minute, time.Millisecond)
	_, err := s.Attach(s.ctx, spinner.Process.Pid, "")
	require.NoError(t, err)
	require.NoError(t, s.Detach(s.ctx))
	<-s.Done()
	require.Eventually(t, stopped, time.Minute, time.Millisecond)
	require.NoError(t, spinner.Process.Kill())
	require.EqualError(t, spinner.Wait(), "signal: killed")
}

func TestCore(t *testing.T) {
	s := launch(t, "abort")
	s.run().stops(gdb.Crashed)
	saved, core := filepath.Join(t.TempDir(), "core"), filepath.Join(t.TempDir(), "a core")
	s.console("gcore " + saved)
	require.NoError(t, os.Rename(saved, core))
	s = open(t, gdb.Options{})
	stop, err := s.OpenCore(s.ctx, serial(t), core)
	require.NoError(t, err)
	require.Equal(t, "SIGABRT", stop.Cause)
	frames := s.frames()
	require.Equal(t, "main", frames[len(frames)-1].Function)
	require.Equal(t, "7", s.value("counter"))
	require.Error(t, s.Resume(s.ctx, gdb.Continue, 0))
}

func TestKill(t *testing.T) {
	long(t)
	s := launch(t, "block")
	s.run().blocked()
	require.NoError(t, s.Kill(s.ctx))
	s.exits(gdb.Exit{Signal: 9})
	<-s.Done()
	_, err := s.Threads(s.ctx)
	require.ErrorIs(t, err, gdb.ErrEnded)
}

func TestKilledWhileStopped(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	s.runTo("loop")
	require.NoError(t, syscall.Kill(s.pid, syscall.SIGKILL))
	_ = s.Resume(s.ctx, gdb.Next, 0)
	s.exits(gdb.Exit{Signal: 9})
}

func TestEndOfGdb(t *testing.T) {
	long(t)
	s := launch(t, "loop")
	require.NoError(t, s.gdb.Kill())
	<-s.Done()
	require.ErrorIs(t, s.Run(s.ctx, false), gdb.ErrEnded)
}
