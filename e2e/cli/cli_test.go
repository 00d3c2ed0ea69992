//go:build unix

package cli

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestRunExitsWithTheJobsCode(t *testing.T) {
	h := st.ParallelHome(t)
	out := h.Run("run", "-e", "A=x=y", "sh", "-c", `printf "$A \377\000"; echo oops >&2; exit 3`)
	require.Equal(t, 3, out.Code)
	require.Equal(t, "x=y \xff\x00", out.Stdout)
	require.Regexp(t, `(?m)^oops\n(.*\n)*slipway: job \w+ is failed \(exit code 3\)\n$`, out.Stderr)
	for code, args := range map[int][]string{
		0: {"true"}, 137: {"sh", "-c", "kill -9 $$"}, 124: {"-t", "1s", "sleep", "600"}, 127: {"--", "no-such-program"},
		1: {"-t", "1:30", "true"}, 2: {"--no-such-flag", "true"},
	} {
		require.Equal(t, code, h.Run(append([]string{"run"}, args...)...).Code, args)
	}
	require.Equal(t, "1\n2\n3\n", h.Run("run", "--array", "1-3", "sh", "-c", "echo $SLIPWAY_TASK").Stdout)
	ran := st.Decode[st.Ran](t, []byte(h.Run("run", "--json", "echo", "hi").Stdout))
	require.Equal(t, "completed 0", ran.Job.End())
	require.Equal(t, "hi\n", ran.Stdout)
	require.Contains(t, h.Run("run", "--dry-run", "touch", "two words").Stdout, "touch 'two words'")
	require.NoFileExists(t, h.Path("two words"))
}

func TestRunSaysWhatItWaitsForAndCtrlCCancels(t *testing.T) {
	h := st.ParallelHome(t)
	cmd := h.Command("run", "--id", "a", "--hold", "sh", "-c", "echo live >&2; sleep 600")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(stderr)
	expect := func(want string) {
		for lines.Text() != want {
			require.True(t, lines.Scan(), want)
		}
	}
	expect("slipway: job a is held")
	require.Zero(t, h.Run("release", "a").Code)
	expect("live")
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	expect("slipway: job a is cancelled (signal TERM)")
	require.EqualError(t, cmd.Wait(), "exit status 143")
}

func TestSubmitLogsAndJobs(t *testing.T) {
	h := st.ParallelHome(t)
	id := strings.TrimSpace(h.Run("submit", "--name", "evil\x1b[2J", "sh", "-c", st.UntilGo+"echo done; exit 5").Stdout)
	follow := h.Command("logs", "-f", id)
	stdout, err := follow.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, follow.Start())
	reader := bufio.NewReader(stdout)
	first, _ := reader.ReadString('\n')
	require.Equal(t, "ready\n", first)
	require.Regexp(t, id+` +local +\d+ +evil \[2J .* running`, h.Run("jobs").Stdout)
	require.Equal(t, "ready\n", h.Run("logs", id).Stdout)
	require.Regexp(t, `RANK +HOST +PID\n0 `, h.Run("processes", id).Stdout)
	require.Contains(t, h.Run("jobs", "--all-users").Stdout, id)
	h.Write("go", "")
	rest, _ := io.ReadAll(reader)
	require.NoError(t, follow.Wait())
	require.Equal(t, "done\n", string(rest))
	require.Equal(t, 5, h.Run("wait", id).Code)
	require.Equal(t, "failed 5", st.Decode[struct{ Jobs []st.Job }](t, []byte(h.Run("jobs", "--json").Stdout)).Jobs[0].End())
	require.Contains(t, h.Run("jobs", id).Stdout, "exit code 5")
	require.Contains(t, h.Run("__complete", "logs", "").Stdout, id)
	require.Equal(t, st.Outcome{}, h.Run("forget", id))
	require.Equal(t, 1, h.Run("logs", id).Code)
}

func TestRunLendsItsTerminal(t *testing.T) {
	h := st.ParallelHome(t)
	cmd := h.Command("run", "-i", "sh", "-c", `echo ready; read -r line; echo "got $line"; exit 7`)
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer terminal.Close()
	lines := bufio.NewScanner(terminal)
	for _, exchange := range [][2]string{{"ready", "é\r"}, {"got é", ""}} {
		for strings.TrimSpace(lines.Text()) != exchange[0] {
			require.True(t, lines.Scan())
		}
		_, _ = terminal.WriteString(exchange[1])
	}
	require.EqualError(t, cmd.Wait(), "exit status 7")
	require.Equal(t, 7, h.Pipe("piped", "run", "-i", "sh", "-c", `read -r line; [ "$line" = piped ] && cat && exit 7`).Code)
}

func TestCheckRunsOnlyTheChosenChecks(t *testing.T) {
	out := st.ParallelHome(t).Run("check", "local", "--only", "run,text")
	require.Zero(t, out.Code, out.Stderr)
	require.Regexp(t, `ok +run .*\nok +text`, out.Stdout)
	require.NotContains(t, out.Stdout, "cancel")
}
