//go:build linux

package debug

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
)

var sourceMark = regexp.MustCompile(`@\w+`)

// withLines replaces each @mark of a source by the number of its line.
func withLines(t *testing.T, source, text string) string {
	return sourceMark.ReplaceAllStringFunc(text, func(mark string) string {
		return fmt.Sprint(debugtest.Line(t, debugtest.Source(source), mark[1:]))
	})
}

// saysInOrder expects each of some texts after the one before.
func saysInOrder(t *testing.T, said st.Outcome, source string, texts ...string) {
	t.Helper()
	rest := said.Stdout
	for _, text := range texts {
		_, after, found := strings.Cut(rest, withLines(t, source, text))
		require.True(t, found, "%q is not in its place in\n%s\n%s", withLines(t, source, text), said.Stdout, said.Stderr)
		rest = after
	}
}

func debugRanks(t *testing.T, ranks int, more ...string) []string {
	args := []string{"debug", "--id", "j", "--launcher", "mpich", "-n", fmt.Sprint(ranks)}
	return append(append(args, debugtest.Program(t, "mpich", "ranks.c")), more...)
}

func TestTheConsoleTakesCommandsFromAPipe(t *testing.T) {
	c := st.Serve(t)
	commands := withLines(t, "ranks.c", `break @second
continue
print answer
list
focus 0,3
next
print rank * 2
info ranks
focus all
delete
tbreak twice if n == 1
continue
backtrace
up
print i + rank
[2] set var answer = 5
info breakpoints
continue
`)
	said := c.Pipe(commands, debugRanks(t, 4, "fail")...)
	saysInOrder(t, said, "ranks.c",
		"ranks 0-3: main at ranks.c:",
		"breakpoint 1: ranks.c:@second\n",
		"ranks 0-3: breakpoint 1, main at ranks.c:@second\n",
		"0-2: 17\n3: 42\n",
		"@second >\t    printf(",
		"0: 0\n3: 6\n",
		"ranks 1-2: breakpoint 1, main at ranks.c:@second\n",
		"ranks 0-3: temporary breakpoint 2, twice at libtwice.c:4\n",
		"ranks 0-3:\n> #0  twice at libtwice.c:4\n  #1  main at ranks.c:@loop\n",
		"0: 1\n1: 2\n2: 3\n3: 4\n",
		"there are no breakpoints\n",
		"answer 5 sum 6\n")
	assert.Equal(t, 3, said.Code, said.Stderr)
	assert.NotContains(t, said.Stdout+said.Stderr, "stopped) ", "a pipe gets no prompt")
	debugtest.UntilNoProcessIsLeft(c)
}

func TestTheConsoleShowsACrashWhileOtherRanksWait(t *testing.T) {
	c := st.Serve(t)
	commands := "catch mpi off\ncatch\ncontinue\n[1] wait\n[1] print how\n[1] up\n[1] print rank\nprint absent\n"
	said := c.Pipe(commands, debugRanks(t, 2, "crash")...)
	saysInOrder(t, said, "ranks.c", "rank 1: crashed with SIGSEGV, spoil at ranks.c:@crash\n", `"crash"`, "1: 1\n")
	assert.Regexp(t, `\nmpi +off .*\nfortran +on `, said.Stdout)
	assert.Contains(t, said.Stderr, "still running, and perhaps waiting for rank 1")
	assert.Contains(t, said.Stderr, `No symbol "absent"`)
	assert.Equal(t, 1, said.Code, "a command has failed")
	assert.Equal(t, "cancelled", c.Wait("j").State, "the end of the commands is quit")
}

func TestABreakpointsCommandsRunAtEachHit(t *testing.T) {
	c := st.Serve(t)
	// Rank 0 waits in MPI for rank 1, so the commands must not wait for it to stop.
	commands := "break twice ranks 1\ncommands\nprint 100 + n\ncontinue\nprint 7777\nend\ncontinue\ninfo breakpoints\n"
	said := c.Pipe(commands, debugRanks(t, 2)...)
	saysInOrder(t, said, "ranks.c", "1: 100\n", "1: 101\n", "1: 102\n", "answer 17", "hit 3 times\n  print 100 + n\n")
	assert.NotContains(t, said.Stdout, "1: 7777")
	assert.Zero(t, said.Code, said.Stderr)
}

// typist is a user at a terminal.
type typist struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	shown    *st.Screen
	// read is how much of shown has been looked at.
	read int
}

func sitDown(t *testing.T, cmd *exec.Cmd) *typist {
	cmd.Env = append(cmd.Env, "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	require.NoError(t, err)
	u := &typist{t: t, cmd: cmd, terminal: terminal, shown: &st.Screen{}}
	go func() { _, _ = io.Copy(u.shown, terminal) }()
	t.Cleanup(func() {
		_ = terminal.Close()
		_ = cmd.Process.Kill()
		if t.Failed() {
			t.Log(u.shown)
		}
	})
	return u
}

// types presses keys, and waits for texts, each after the one before.
func (u *typist) types(keys string, texts ...string) {
	u.t.Helper()
	_, err := u.terminal.WriteString(keys)
	require.NoError(u.t, err)
	for _, text := range texts {
		st.Until(u.t, text, func() bool { return strings.Contains(u.shown.String()[u.read:], text) })
		u.read += strings.Index(u.shown.String()[u.read:], text) + len(text)
	}
}

func TestTheConsoleAtATerminal(t *testing.T) {
	c := st.Serve(t)
	u := sitDown(t, c.Command(debugRanks(t, 2, "hang")...))
	u.types("", "(0-1 stopped) ")
	u.types("tbr\tlinger\r", "temporary breakpoint 1: linger")
	u.types("c\r", "rank 1: temporary breakpoint 1, linger", "(1 stopped, 0 running) ")
	u.types("\x03", "rank 0: paused", "(0-1 stopped) ")
	u.types("[1] p 6 * 7\r", "1: 42", "(0-1 stopped) ")
	u.types("\x1b[A + 1\r", "1: 43", "(0-1 stopped) ")
	u.types("c &\r", "(0-1 running) ")
	u.types("quit\r", "(y or n) ")
	u.types("n\r", "not confirmed", "(0-1 running) ")
	c.Write("go", "")
	u.types("", "answer 17", "(ended) ")

	require.NoError(t, os.Remove(c.Path("go")))
	u.types("start\r", "ranks 0-1: main", "(0-1 stopped) ")
	u.types("continue\r", "continue")
	u.types("", "rank 1 of 2")
	u.types("\x03", "paused", "(0-1 stopped) ")
	u.types("\x04", "(y or n) ")
	u.types("y\r", "is cancelled")
	require.NoError(t, u.cmd.Wait())
	assert.True(t, st.Echoes(t, u.terminal))
	assert.Contains(t, st.ReadFile(filepath.Join(c.State, "console-history")), "tbreak linger\nc\n")
	debugtest.UntilNoProcessIsLeft(c)
}

func TestTheConsoleLeavesNoJobWhenItsTerminalCloses(t *testing.T) {
	c := st.Serve(t)
	u := sitDown(t, c.Command(debugRanks(t, 1)...))
	u.types("", "(0 stopped) ")
	require.NoError(t, u.cmd.Process.Signal(syscall.SIGHUP))
	assert.EqualError(t, u.cmd.Wait(), "exit status 129")
	assert.Equal(t, "cancelled", c.Wait("j").State)
}

func TestTheConsoleAttachesOnTwoSlurmNodes(t *testing.T) {
	site := slurmtest.Serve(t)
	resources := M{"manager": "slurm", "resources": M{"nodes": 2, "ranksPerNode": 1}}
	id := submitWaiting(site.Client, debugtest.Launch(t, "mpich", "simple-comm.c", 2, resources), 2)
	commands := withLines(t, "simple-comm.c", `frame main
print wait_for_dbx
set var wait_for_dbx = 0
break @released
continue
print rank
`)
	said := site.Pipe(commands, "attach", id)
	saysInOrder(t, said, "simple-comm.c",
		"paused", "0-1: 1\n", "ranks 0-1: breakpoint 1, main at simple-comm.c:@released\n", "0: 0\n1: 1\n")
	assert.Zero(t, said.Code, said.Stderr)
	assert.Equal(t, "completed 0", site.Wait(id).End(), "the ranks run on")
}
