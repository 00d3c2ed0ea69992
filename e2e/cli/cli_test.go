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

func TestRunASavedLaunch(t *testing.T) {
	h := st.ParallelHome(t)
	h.Env = []string{"HOME=" + h.Dir}
	h.Write("slipway.toml", `[launch.pwd]
program = 'sh'
args = ['-c', 'echo saved $A $B $PWD']
env = {A = '1', B = '2'}
`)
	h.Write("src/job.sh", "#!/bin/sh\necho imported\n")
	project := h.Dir
	h.Dir = h.Path("src")
	require.Equal(t, "saved 1 3 "+project+"\n", h.Run("run", "-e", "B=3", "pwd").Stdout)
	require.Equal(t, h.Dir+"\n", h.Run("run", "--", "pwd").Stdout)
	require.Contains(t, h.Run("run", "--launch", "pdw").Stderr, `the nearest is "pwd"`)
	require.Zero(t, h.Run("import", "--save", "old", "job.sh").Code)
	require.Equal(t, "imported\n", h.Run("run", "old").Stdout)
	require.Equal(t, "imported\n", h.Run("run", "--script", "job.sh").Stdout)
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

func TestTheOtherVerbs(t *testing.T) {
	h := st.ParallelHome(t)
	broken := h.Write("broken.toml", "kind = 'launcher'\ntitel = 'x'\n")
	for _, step := range []struct {
		args, want string
		code       int
	}{
		{"--version", `^slipway \S+\n$`, 0},
		{"--help", `serve +Speak JSON-RPC`, 0},
		{"completion bash", `__start_slipway`, 0},
		{"nonsense", `unknown command`, 2},
		{"managers nonsense", `unknown command`, 2},
		{"managers add box local -a killWait=2", `box +local +- +stopped`, 0},
		{"managers --json", `"killWait": 2`, 0},
		{"managers start box", `box +local +- +running`, 0},
		{"queues", `local \(default\) +open +0 +0`, 0},
		{"nodes --color always", "\x1b\\[3\\dm[.+#]\x1b\\[0m 1 (idle|mixed|busy)", 0},
		{"check box --only run,text", `ok +run .*\nok +text`, 0},
		{"managers remove box", `box`, 0},
		{"definitions --kind launcher", `mvapich2 +launcher +built-in`, 0},
		{"definitions describe local", `killWait +integer +5`, 0},
		{"definitions validate " + broken, `broken.toml:2: titel: unknown key; the nearest is "title"`, 1},
		{"definitions schema", `"title": "Slipway definition"`, 0},
		{"call initialize", `"protocol": 1`, 0},
		{`call job/get {"id":"x"}`, `"kind": "notFound"`, 1},
		{"call job/get {", `not JSON`, 1},
	} {
		out := h.Run(strings.Fields(step.args)...)
		require.Regexp(t, step.want, out.Stdout+out.Stderr, step.args)
		require.Equal(t, step.code, out.Code, step.args)
	}
}
