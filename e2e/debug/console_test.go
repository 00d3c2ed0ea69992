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
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/debugtest"
	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/e2e/internal/slurmtest"
	"slipway/resourcemgr/sshtest"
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
info locals
stats cell.values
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
print/x i + rank + 9
[2] set var answer = 5
info breakpoints
down
finish
watch sum
dprintf twice,"twice %d\n",n
continue
delete 3
continue
`)
	said := c.Pipe(commands, debugRanks(t, 4, "fail")...)
	saysInOrder(t, said, "ranks.c",
		"ranks 0-3: main at ranks.c:",
		"breakpoint 1: ranks.c:@second\n",
		"ranks 0-3: breakpoint 1, main at ranks.c:@second\n",
		"0-2: 17\n3: 42\n",
		"@second >\t    printf(",
		"answer", "42", "1.5",
		"0: 0\n3: 6\n",
		"ranks 1-2: breakpoint 1, main at ranks.c:@second\n",
		"ranks 0-3: temporary breakpoint 2, twice at libtwice.c:4\n",
		"ranks 0-3:\n> #0  twice at libtwice.c:4\n  #1  main at ranks.c:@loop\n",
		"0: 0xa\n1: 0xb\n2: 0xc\n3: 0xd\n",
		"there are no breakpoints\n",
		"returned 2\n",
		"ranks 0-3: watchpoint 3, main", "sum changed from 0 to 2\n",
		"answer 5 sum 6\n")
	assert.Contains(t, said.Stdout+said.Stderr, "[3] twice 2\n")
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

func TestUntilStopsAtItsPlaceOrAtAReturn(t *testing.T) {
	c := st.Serve(t)
	commands := withLines(t, "ranks.c", "advance twice\nuntil ranks.c:@second\ninfo breakpoints\n")
	saysInOrder(t, c.Pipe(commands, debugRanks(t, 2)...), "ranks.c",
		"twice at libtwice.c:4\n", "ranks 0-1: main at ranks.c:@loop\n", "there are no breakpoints\n")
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

func TestAProgramThatWaitsForInputGetsTheNextLineOfThePipe(t *testing.T) {
	h := st.ParallelHome(t)
	st.Need(t, "gdb")
	program := st.Build(t, "prompts-in-the-console", "gcc", "-g", "-o", "OUT", debugtest.Source("prompts.c"))
	said := h.Pipe("input 30\ncontinue\n12\n", "debug", program)
	assert.Contains(t, said.Stdout, "total 42\n")
	assert.Zero(t, said.Code, said.Stderr)
}

func TestTheConsoleKeepsBreakpointsForAnotherRun(t *testing.T) {
	c := st.Serve(t)
	c.Write("again.gdb", "run\nreturn 50\nbacktrace\n")
	said := c.Pipe("break twice if n == 2\nkill\nsource again.gdb\ndetach\n", debugRanks(t, 1)...)
	saysInOrder(t, said, "ranks.c", "rank 0: breakpoint 1, twice", "rank 0:\n> #0  main at ranks.c:@loop\n")
	assert.Zero(t, said.Code, said.Stderr)
	assert.Equal(t, "cancelled", c.Wait("j").State)
	second := regexp.MustCompile(`job (\w+) goes on`).FindStringSubmatch(said.Stderr)
	require.NotNil(t, second, said.Stderr)
	c.Sees(second[1], "sum 52")
}

// typist is a user at a terminal.
type typist struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	shown    *st.Screen
	// read is how much of shown has been looked at.
	read int
	// closed is whether shown is complete.
	closed atomic.Bool
}

func sitDown(t *testing.T, cmd *exec.Cmd) *typist {
	cmd.Env = append(cmd.Env, "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	require.NoError(t, err)
	u := &typist{t: t, cmd: cmd, terminal: terminal, shown: &st.Screen{}}
	go func() {
		_, _ = io.Copy(u.shown, terminal)
		u.closed.Store(true)
	}()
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
		st.Until(u.t, text, func() bool { return u.closed.Load() || strings.Contains(u.shown.String()[u.read:], text) })
		require.Contains(u.t, u.shown.String()[u.read:], text)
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
	u.types("[0] p ans\t\r", "0: 17", "(0-1 stopped) ")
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

func TestTheConsoleAsksForAPasswordAgainWithinALine(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Password: remotetest.Password})
	l.Put("ranks", st.ReadFile(debugtest.Program(t, "mpich", "simple-comm.c")))
	require.NoError(t, os.Chmod(filepath.Join(l.Chain.Home, "ranks"), 0o755))
	u := sitDown(t, l.Command("debug", "-m", "forge", "./ranks"))
	u.types("", "assword: ")
	st.Until(t, "the terminal to be silent", func() bool { return !st.Echoes(t, u.terminal) })
	u.types(remotetest.Password+"\r", "(0 stopped) ")
	u.types("print 6", "print 6")
	l.Chain.Cut()
	u.types("", "assword: ")
	u.types(remotetest.Password+"\r", "print 6")
	u.types(" * 7\r", "42\r\n")
	u.types("quit\r", "(y or n) ")
	u.types("y\r")
	require.NoError(t, u.cmd.Wait())
	assert.NotContains(t, u.shown.String()+st.ReadFile(filepath.Join(l.State, "console-history")), remotetest.Password)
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
