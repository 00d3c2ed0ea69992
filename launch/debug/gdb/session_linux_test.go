package gdb_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
)

// built is the folder of the programs, and sources that of their sources.
var built, sources string

func TestMain(m *testing.M) {
	var err error
	if built, err = os.MkdirTemp("", "gdb-test"); err != nil {
		panic(err)
	}
	if sources, err = filepath.Abs("../../../testdata/programs/debug"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(built)
	m.Run()
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
			t.Skipf("%s is not installed", program)
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

// long skips a test under -short, which has time to start only a few gdbs.
func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test is not among the few that start gdb under -short")
	}
}

var builds sync.Map

// build compiles a file of the sources once.
func build(t *testing.T, compiler, output, source string, options ...string) string {
	t.Helper()
	need(t, compiler)
	output = filepath.Join(built, output)
	once, _ := builds.LoadOrStore(output, sync.OnceValue(func() error {
		if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
			return err
		}
		args := []string{"-gdwarf-4", "-O0", "-o", output, filepath.Join(sources, source)}
		command := exec.Command(compiler, append(args, options...)...)
		command.Dir = built
		if said, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		return nil
	}))
	require.NoError(t, once.(func() error)())
	return output
}

func serialAs(t *testing.T, output string, options ...string) string {
	t.Helper()
	library := build(t, "gcc", "c/libtwice.so", "libtwice.c", "-shared", "-fPIC")
	return build(t, "gcc", output, "serial.c", append(options, library, "-pthread", "-ldl")...)
}

func serial(t *testing.T) string { return serialAs(t, "c/serial") }

// line finds the line of a source that is marked with @ and a word.
func line(t *testing.T, source, mark string) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(sources, source))
	require.NoError(t, err)
	for i, line := range strings.Split(string(text), "\n") {
		if strings.Contains(line+" ", "@"+mark+" ") {
			return i + 1
		}
	}
	t.Fatalf("%s has no @%s", source, mark)
	return 0
}

// session is a real gdb. Its deadline only ends a test that hangs.
type session struct {
	*gdb.Debugger
	t      *testing.T
	ctx    context.Context
	gdb    *os.Process
	stdin  io.Closer
	events chan gdb.Event
	source string
	fifo   string

	pid    int
	output []string
	placed []gdb.Placed
}

func hasAMX() bool {
	processor, _ := os.ReadFile("/proc/cpuinfo")
	return strings.Contains(string(processor), "amx_tile")
}

// callingGDB can call a program's functions, which that of Debian 12 cannot on a processor with AMX.
func callingGDB() string {
	if hasAMX() {
		return cmp.Or(os.Getenv("SLIPWAY_TEST_NEW_GDB"), "the gdb of SLIPWAY_TEST_NEW_GDB")
	}
	return "gdb"
}

func open(t *testing.T, options gdb.Options) *session {
	t.Helper()
	return openWith(t, "gdb", options)
}

func openWith(t *testing.T, program string, options gdb.Options) *session {
	t.Helper()
	need(t, program)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	s := &session{
		t:      t,
		ctx:    ctx,
		events: make(chan gdb.Event, 1000),
		source: "serial.c",
		fifo:   filepath.Join(t.TempDir(), "fifo"),
	}
	require.NoError(t, syscall.Mkfifo(s.fifo, 0o600))
	command := exec.CommandContext(ctx, program, gdb.Arguments()...)
	command.Env = append(os.Environ(), "SHELL=/bin/sh", "LC_ALL=C")
	command.Dir = t.TempDir()
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	s.gdb, s.stdin = command.Process, stdin
	talk := &transcript{to: stdin, from: stdout}
	s.Debugger = gdb.New(talk, talk, options, func(e gdb.Event) { s.events <- e })
	t.Cleanup(func() {
		defer cancel()
		if t.Failed() {
			t.Log(talk.end())
		}
		require.NoError(t, s.Kill(ctx))
		<-s.Done()
		_ = command.Wait()
	})
	return s
}

// load gives the program its arguments by a wrapper, as the relay does. The last is the pipe.
func (s *session) load(program string, arguments ...string) *session {
	s.t.Helper()
	command := shellescape.QuoteCommand(slices.Concat([]string{program}, arguments, []string{s.fifo}))
	wrapper := []string{"/bin/sh", "-c", "ulimit -c 0; ulimit -s 8192; exec " + command + " </dev/null >/dev/null 2>&1"}
	require.NoError(s.t, s.Load(s.ctx, program, wrapper))
	return s
}

func launch(t *testing.T, arguments ...string) *session {
	t.Helper()
	t.Parallel()
	return open(t, gdb.Options{Rank: 3}).load(serial(t), arguments...)
}

func (s *session) at(id int, mark string) gdb.Breakpoint {
	return gdb.Breakpoint{ID: id, Files: []string{filepath.Join(sources, s.source)}, Line: line(s.t, s.source, mark)}
}

func (s *session) breakAt(all ...gdb.Breakpoint) []gdb.Placed {
	s.t.Helper()
	placed, err := s.SetBreakpoints(s.ctx, all)
	require.NoError(s.t, err)
	return placed
}

func (s *session) run() *session {
	s.t.Helper()
	require.NoError(s.t, s.Run(s.ctx, false))
	s.pid = s.event().Started
	require.NotZero(s.t, s.pid)
	return s
}

func (s *session) runTo(mark string) gdb.Stop {
	s.t.Helper()
	s.breakAt(s.at(1, mark))
	return s.run().stopsAt(gdb.AtBreakpoint, mark)
}

func (s *session) resume(motion gdb.Motion) *session {
	s.t.Helper()
	require.NoError(s.t, s.Resume(s.ctx, motion, 0))
	return s
}

// event returns the next that tells of the process, and keeps the others.
func (s *session) event() gdb.Event {
	s.t.Helper()
	for {
		select {
		case e := <-s.events:
			if e.Placed != nil {
				s.placed = append(s.placed, *e.Placed)
			} else if e.Output != "" {
				s.output = append(s.output, e.Output)
			} else {
				return e
			}
		case <-s.ctx.Done():
			s.t.Fatal("no event has come")
		}
	}
}

func (s *session) stops(reason gdb.Reason) gdb.Stop {
	s.t.Helper()
	e := s.event()
	require.NotNil(s.t, e.Stopped, "%+v, exit %+v", e, e.Exited)
	require.Equal(s.t, reason, e.Stopped.Reason, "%+v", e.Stopped)
	return *e.Stopped
}

func (s *session) stopsAt(reason gdb.Reason, mark string) gdb.Stop {
	s.t.Helper()
	stop := s.stops(reason)
	top := s.frames()[0]
	want := fmt.Sprint(s.source, ":", line(s.t, s.source, mark))
	require.Equal(s.t, want, fmt.Sprint(filepath.Base(top.File), ":", top.Line), mark)
	return stop
}

func (s *session) exits(want gdb.Exit) {
	s.t.Helper()
	e := s.event()
	require.Equal(s.t, &want, e.Exited, "stop %+v", e.Stopped)
}

func (s *session) frames() []gdb.Frame {
	s.t.Helper()
	stack, err := s.Stack(s.ctx, 0, 0, 0)
	require.NoError(s.t, err)
	return stack.Frames
}

func (s *session) value(expression string) string {
	s.t.Helper()
	v, err := s.Evaluate(s.ctx, gdb.Place{}, expression, true)
	require.NoError(s.t, err)
	return v.Value
}

func (s *session) console(command string) string {
	s.t.Helper()
	output, err := s.Console(s.ctx, gdb.Place{}, command)
	require.NoError(s.t, err)
	return output
}

// blocked waits until the program has come to the pipe, where it stays until it is released.
func (s *session) blocked() (release func()) {
	s.t.Helper()
	opened := make(chan *os.File, 1)
	go func() {
		pipe, _ := os.OpenFile(s.fifo, os.O_WRONLY, 0)
		opened <- pipe
	}()
	select {
	case pipe := <-opened:
		s.t.Cleanup(func() { pipe.Close() })
		return func() { pipe.Close() }
	case <-s.ctx.Done():
		s.t.Fatal("the program has not opened the pipe")
		return nil
	}
}

// transcript keeps what was said to gdb and by it, for a test that fails.
type transcript struct {
	to   io.Writer
	from io.Reader
	mu   sync.Mutex
	text []byte
}

func (t *transcript) keep(p []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
}

func (t *transcript) Write(p []byte) (int, error) {
	t.keep(p)
	return t.to.Write(p)
}

func (t *transcript) Read(p []byte) (int, error) {
	n, err := t.from.Read(p)
	t.keep(p[:n])
	return n, err
}

func (t *transcript) end() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ReplaceAll(string(t.text[max(0, len(t.text)-4000):]), "(gdb) \n", "")
}
