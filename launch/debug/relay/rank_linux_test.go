package relay

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/gdb"
	"slipway/launch/debug/internal/channel"
	"slipway/resourcemgr/jobscript"
)

// slots reads a file of the stacks folder.
func (j *testJob) slots(name string) [][]string {
	data, err := os.ReadFile(j.path("stacks/" + name))
	require.NoError(j.t, err)
	return jobscript.Slots(data)
}

func TestASessionDrivesARankAcrossALostHubAndLetsItGo(t *testing.T) {
	j := newJob(t, Session, "gdb")
	wait := j.startRank("one", "not UTF-8: \xff $HOME")
	stream := channel.NewStream()
	first := j.startHub(HubConfig{Session: "a"})
	hello := first.accept(stream)
	s := newSession(t, stream)

	_, err := try(s, Stack, PageParams{})
	require.ErrorContains(t, err, "has not started")
	_, err = try(s, Call[Nothing, Nothing]{name: "nonsense"}, Nothing{})
	require.ErrorContains(t, err, `no request "nonsense"`)
	assert.Equal(t, version, hello.Version)
	assert.False(t, call(s, Open, Target{}).Started)
	placed := call(s, SetBreakpoints, []gdb.Breakpoint{{ID: 1, Files: []string{j.program + ".c"}, Line: returnLine}})
	assert.True(t, placed[0].Verified)
	call(s, Run, false)
	assert.Equal(t, []int{1}, s.nextStop().Hit)

	first.stop()
	assert.Equal(t, hello, j.startHub(HubConfig{Session: "a", Resume: true}).accept(stream))
	assert.Contains(t, call(s, Evaluate, EvaluateParams{Text: "argv[2]"}).Value, `not UTF-8: \377 $HOME`)
	assert.Equal(t, "main", call(s, Stack, PageParams{}).Frames[0].Function)
	assert.Equal(t, source, call(s, ReadSource, j.program+".c"))
	_, err = try(s, ReadSource, j.directory)
	assert.ErrorContains(t, err, "sourceMap")
	call(s, Assign, Assignment{Container: gdb.Container{Scope: gdb.Locals}, Name: "answer", Value: "40 + answer"})

	call(s, Detach, Nothing{})
	assert.Equal(t, gdb.Exit{Code: 42}, wait())
	assert.Equal(t, [][]string{{"0", onStart, OnFree, OnExit}}, j.slots(MarksFile))
}

func TestASessionLooksIntoACrashAndKillsTheRank(t *testing.T) {
	j := newJob(t, Session, "gdb")
	wait := j.startRank("crash")
	stream := channel.NewStream()
	j.startHub(HubConfig{Session: "a"}).accept(stream)
	s := newSession(t, stream)
	call(s, Open, Target{})
	call(s, Run, true)
	assert.Equal(t, gdb.AtEntry, s.nextStop().Reason)
	call(s, Resume, ResumeParams{Motion: gdb.Continue})
	stop := s.nextStop()
	assert.Equal(t, gdb.Crashed, stop.Reason)

	call(s, Set, Assignment{Name: "answer", Value: "17"})
	assert.Contains(t, call(s, Console, EvaluateParams{Text: "print answer", Function: "main"}), "= 17")
	locals := call(s, Variables, PageParams{Container: gdb.Container{Scope: gdb.Locals}})
	assert.Contains(t, locals, gdb.Variable{Name: "answer", Value: "17", Type: "int", Expression: "answer"})
	code := call(s, Disassemble, DisassembleParams{Address: stop.Top.Frames[0].Address, Count: 1})
	assert.Equal(t, "main", code[0].Symbol)
	assert.Equal(t, "SIGSEGV", call(s, TakeSample, Target{}).Cause)

	call(s, Kill, Nothing{})
	assert.Equal(t, gdb.Exit{Signal: int(syscall.SIGKILL)}, wait())
	_, err := try(s, Pause, Nothing{})
	assert.ErrorIs(t, err, ErrGone)
}

func TestAnUnattendedRankRecordsItsCrashAndDiesOfIt(t *testing.T) {
	j := newJob(t, Unattended, "gdb")
	assert.Equal(t, gdb.Exit{Signal: int(syscall.SIGSEGV)}, j.startRank("crash")())
	text, err := UnpackSample(j.slots(OnCrash)[0][1])
	require.NoError(t, err)
	var sample Sample
	require.NoError(t, json.Unmarshal(text, &sample))
	assert.Equal(t, "SIGSEGV", sample.Cause)
	assert.Equal(t, "main", sample.Stacks[0].Frames[0].Function)
}

// exchange sends a packet of gdb's remote protocol, and returns and acknowledges the reply.
func exchange(t *testing.T, conn *channel.Conn, packet string) string {
	var sum byte
	for _, c := range []byte(packet) {
		sum += c
	}
	_, err := fmt.Fprintf(conn, "$%s#%02x", packet, sum)
	require.NoError(t, err)
	_, err = conn.ReadString('$')
	require.NoError(t, err)
	reply, err := conn.ReadString('#')
	require.NoError(t, err)
	_, _ = io.WriteString(conn, "+")
	return strings.TrimSuffix(reply, "#")
}

func TestARankUnderGdbserverEndsAsItsProgramDoes(t *testing.T) {
	for name, test := range map[string]struct {
		packet, reply string
		want          gdb.Exit
	}{
		"continued": {"c", "^W0?3", gdb.Exit{Code: 3}},
		"detached":  {"D", "^OK$", gdb.Exit{Code: 3}},
		"abandoned": {"?", "^T05", gdb.Exit{Signal: int(syscall.SIGKILL)}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, Server, "gdbserver")
			wait := j.startRank("one", "two", "three")
			stream := channel.NewStream()
			j.startHub(HubConfig{Session: "a"}).accept(stream)
			assert.Regexp(t, test.reply, exchange(t, channel.NewConn(stream, stream), test.packet))
			require.NoError(t, stream.Close())
			assert.Equal(t, test.want, wait())
		})
	}
}

func TestAnAttachFindsTheProgramUnderItsScriptAndLeavesItRunning(t *testing.T) {
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); strings.ContainsAny(string(scope), "23") {
		t.Skip("this kernel lets no one attach")
	}
	j := newJob(t, Session, "gdb")
	script := exec.CommandContext(t.Context(), "/bin/sh", "-c", `env -i "$0" wait; exit $?`, j.program)
	script.Env = []string{"SLIPWAY_JOB=a.token"}
	input, err := script.StdinPipe()
	require.NoError(t, err)
	defer input.Close()
	output, err := script.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, script.Start())
	_, err = bufio.NewReader(output).ReadByte()
	require.NoError(t, err)

	hub := j.startHub(HubConfig{Session: "a"})
	t.Setenv(RanksVariable, "3")
	ended := make(chan error, 1)
	go func() { ended <- runAttached(j.directory) }()
	stream := channel.NewStream()
	assert.Equal(t, 3, hub.accept(stream).Rank)
	s := newSession(t, stream)

	_, err = try(s, TakeSample, Target{PID: script.Process.Pid, OfJob: true, Job: "another.token"})
	require.ErrorIs(t, err, ErrOtherProcess)
	sample := call(s, TakeSample, Target{PID: script.Process.Pid, OfJob: true, Job: "a.token"})
	frames := sample.Stacks[0].Frames
	assert.Equal(t, j.program+".c", frames[len(frames)-1].File)

	require.NoError(t, stream.Close())
	require.NoError(t, <-ended)
	require.NoError(t, input.Close())
	assert.EqualError(t, script.Wait(), "exit status 1")
}

func TestARankGivesUpWhenNoSessionComes(t *testing.T) {
	j := newFolder(t)
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		abandoned, leave := newUplink(jobRank{Directory: j.directory}, nil).keepInBackground(time.Minute)
		defer leave()
		<-abandoned
		assert.WithinRange(t, time.Now(), start.Add(time.Minute), start.Add(time.Minute+time.Second))
	})
	assert.Equal(t, jobscript.Abandoned, readRound(j.directory))
}
