//go:build linux

package profile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A shell cannot trap a signal that it inherits as ignored, as under nohup. One that is caught here is not inherited.
func TestMain(m *testing.M) {
	for _, ignorable := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignorable) {
			signal.Notify(make(chan os.Signal, 1), ignorable)
		}
	}
	os.Exit(m.Run())
}

// wrapped makes commands that run under a wrapper, as rank 3.
type wrapped struct {
	*testing.T
	tool, data string
	shell      []string
}

func (w wrapped) command(argv ...string) *exec.Cmd {
	words := []string{wrapper(w.T, w.tool), w.data, "3"}
	if w.tool == "perf" {
		words = []string{words[0], "record", w.data, "3", "-F", "99", "-e", "cpu-clock:u", "--"}
	}
	if w.tool == "py-spy" {
		words = []string{words[0], "record", w.data, "3", "50", "--native", "--subprocesses", "--"}
	}
	cmd := command(w.T, w.TempDir(), slices.Concat(w.shell, words, argv)...)
	cmd.Env = append(cmd.Env, "SLIPWAY_PY_SPY="+inPythonEnvironment("py-spy"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// start runs shell code, and returns when that has printed a line.
func (w wrapped) start(code string) (*exec.Cmd, io.Reader) {
	cmd := w.command("sh", "-c", code)
	pipe, err := cmd.StdoutPipe()
	require.NoError(w, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(w, cmd.Start())
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	require.NoError(w, err)
	return cmd, output
}

func inPythonEnvironment(program string) string {
	return filepath.Join(os.Getenv("SLIPWAY_TEST_PYTHON"), "bin", program)
}

func (w wrapped) text() string { return contents(w, filepath.Join(w.data, w.tool+".3.txt")) }

func eachWrapper(t *testing.T, shells []string, test func(wrapped)) {
	t.Parallel()
	for _, tool := range []string{"gprof", "perf", "py-spy"} {
		for _, shell := range shells {
			t.Run(tool+"-"+shell, func(t *testing.T) {
				t.Parallel()
				need(t, strings.Fields(shell)[0])
				if tool == "perf" {
					needPerf(t)
				}
				if tool == "py-spy" {
					need(t, inPythonEnvironment("py-spy"))
				}
				test(wrapped{t, tool, folderOf(t, "my data/other", "") + "/my data", strings.Fields(shell)})
			})
		}
	}
}

var anyShell = []string{"sh"}

func (w wrapped) assertTransparent(env ...string) {
	cmd := w.command("sh", "-c", `cat; printf '[%s]' "$@" "$data$status$rank"; echo error >&2
		for n in 3 4 5 6 7 8 9; do echo $n >&$n; done; exit 7`, "sh", "", "a  b", "--", "$x\n'")
	inherited, err := os.Create(filepath.Join(w.TempDir(), "inherited"))
	require.NoError(w, err)
	defer inherited.Close()
	for range 7 {
		cmd.ExtraFiles = append(cmd.ExtraFiles, inherited)
	}
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("input"), &stdout, &stderr
	cmd.Env = append(append(cmd.Env, "data=d", "status=s", "rank=r"), env...)
	assert.EqualError(w, cmd.Run(), "exit status 7")
	assert.Equal(w, "input[][a  b][--][$x\n'][dsr]", stdout.String())
	assert.Equal(w, "error\n", stderr.String())
	assert.Equal(w, "3\n4\n5\n6\n7\n8\n9\n", contents(w, inherited.Name()))
	assert.Contains(w, w.text(), "end\n")
	entries, _ := os.ReadDir(w.data)
	assert.Len(w, entries, 4, "other, raw, the text and the elapsed time")
}

func TestWrappersRecordTheProgramsElapsedTime(t *testing.T) {
	eachWrapper(t, []string{"dash", "busybox sh"}, func(w wrapped) {
		began := time.Now()
		require.NoError(w, w.command("sleep", "1").Run())
		elapsed, err := strconv.ParseFloat(strings.TrimSpace(contents(w, filepath.Join(w.data, "elapsed.3"))), 64)
		require.NoError(w, err)
		// Each reading of the clock is cut to a hundredth of a second.
		assert.GreaterOrEqual(w, elapsed, 0.99)
		assert.LessOrEqual(w, elapsed, time.Since(began).Seconds()+0.01)
	})
}

func TestWrappersAreTransparent(t *testing.T) {
	eachWrapper(t, []string{"dash", "bash --posix", "busybox sh"}, func(w wrapped) { w.assertTransparent() })
}

func TestWrappersWithoutBash(t *testing.T) {
	eachWrapper(t, []string{"dash"}, func(w wrapped) {
		bin := w.TempDir()
		const programs = "sh cat rm mkdir mkfifo mv awk cut sort paste grep uname head tail tr gzip sleep perf perl getconf"
		for name := range strings.FieldsSeq(programs) {
			if path, err := exec.LookPath(name); err == nil {
				require.NoError(w, os.Symlink(path, filepath.Join(bin, name)))
			}
		}
		w.assertTransparent("PATH=" + bin)
	})
}

func TestWrappersEndAsTheProgramDid(t *testing.T) {
	eachWrapper(t, anyShell, func(w wrapped) {
		endings := map[string]string{
			"kill -s KILL $$": "signal: killed",
			"kill -s TERM $$": "signal: terminated",
			"kill -s INT $$":  "signal: interrupt",
			"kill -s SEGV $$": "signal: segmentation fault",
			"exit 255":        "exit status 255",
		}
		if _, err := os.Stat("/bin/kill"); err == nil {
			endings["kill -s QUIT $$"] = "signal: quit"
		}
		for code, want := range endings {
			output, err := w.command("sh", "-c", "ulimit -c 0; "+code).CombinedOutput()
			assert.ErrorContains(w, err, want, code)
			assert.Empty(w, string(output), code)
			assert.Equal(w, code != "exit 255", strings.Contains(w.text(), "the program died of SIG"), code)
		}
		assert.EqualError(w, w.command("sh", "-c", "exit 137").Run(), "exit status 137")
		assert.EqualError(w, w.command("./absent").Run(), "exit status 127")
	})
}

func TestWrappersPassSignalsOn(t *testing.T) {
	eachWrapper(t, anyShell, func(w wrapped) {
		signals := []syscall.Signal{
			syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		}
		for _, signal := range signals {
			cmd, output := w.start(fmt.Sprintf("trap 'echo caught; exit 9' %d; echo; while :; do sleep 0.05; done", signal))
			require.NoError(w, cmd.Process.Signal(signal))
			text, _ := io.ReadAll(output)
			assert.Equal(w, "caught\n", string(text), signal)
			assert.EqualError(w, cmd.Wait(), "exit status 9", signal)
		}
		// Launchers signal the whole group.
		cmd, output := w.start("echo; exec sleep 100")
		require.NoError(w, syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM))
		text, _ := io.ReadAll(output)
		assert.Empty(w, string(text))
		assert.EqualError(w, cmd.Wait(), "signal: terminated")
		assert.Contains(w, w.text(), "died of SIGTERM")

		cmd, _ = w.start("trap 'exit 9' USR1; (echo; exec sleep 100) & wait")
		require.NoError(w, syscall.Kill(-cmd.Process.Pid, syscall.SIGUSR1))
		assert.EqualError(w, cmd.Wait(), "exit status 9")
	})
}

func TestWrappersUnderALauncherLeaveSignalsToTheProgram(t *testing.T) {
	eachWrapper(t, anyShell, func(w wrapped) {
		file, slot := filepath.Join(w.TempDir(), "table"), "@1              %d node7\n"
		require.NoError(w, os.WriteFile(file, fmt.Appendf(nil, "%-32s"+slot, fmt.Sprintf(slot, 0), 1), 0o600))
		w.shell = append([]string{"env", "SLIPWAY_RANK_FILE=" + file, "SLIPWAY_RANK_OFFSET=32"}, w.shell...)
		cmd, output := w.start(`trap 'echo USR1' USR1; trap 'echo USR2; exit 0' USR2
			until grep -q "@$$  *1 node7" "$SLIPWAY_RANK_FILE"; do sleep 0.05; done; echo; while :; do sleep 0.05; done`)
		var program int
		_, err := fmt.Sscanf(contents(w, file)[32:], "@%d", &program)
		require.NoError(w, err)
		// Until the wrapper waits for its program, it takes a signal for one that has come before that began.
		for state := ""; !strings.HasPrefix(state, "S"); {
			state = strings.TrimSpace(succeed(w.T, "", "ps", "-o", "stat=", "-p", fmt.Sprint(cmd.Process.Pid)))
		}
		require.NoError(w, cmd.Process.Signal(syscall.SIGUSR1))
		require.NoError(w, syscall.Kill(program, syscall.SIGUSR2))
		text, _ := io.ReadAll(output)
		assert.Equal(w, "USR2\n", string(text))
		assert.NoError(w, cmd.Wait())
	})
}

func TestGprofWrapperNamesTheCause(t *testing.T) {
	w := wrapped{t, "gprof", t.TempDir(), anyShell}
	require.NoError(t, w.command("true").Run())
	_, err := Read(t.Context(), Source{Folder: w.data})
	assert.ErrorContains(t, err,
		"rank 3: the program ended with status 0 and wrote no gmon.out; compile and link it with -pg")
}

func TestPerfCollectsAKilledRank(t *testing.T) {
	needPerf(t)
	t.Parallel()
	data := t.TempDir()
	// The program goes on until gzip has written more than perf's headers.
	const program = `until [ "$(wc -c <raw/0/perf.data.gz)" -gt 100000 ]; do
		i=0; while [ $((i += 1)) -lt 20000 ]; do :; done
	done; kill -s KILL 0`
	cmd := command(t, data, "sh", wrapper(t, "perf"), "record", ".", "0", unthinned,
		"--call-graph=dwarf", "-e", "cpu-clock:u", "--", "sh", "-c", program)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.EqualError(t, cmd.Run(), "signal: killed")
	require.NoFileExists(t, data+"/perf.0.txt")

	assert.Empty(t, succeed(t, "", "sh", wrapper(t, "perf"), "collect", data))
	got := reportOf(t, data)
	assert.Positive(t, got.Total)
	assert.Contains(t, warnings(got), "rank 0: the rank was killed while perf recorded")
	assert.Empty(t, succeed(t, "", "sh", wrapper(t, "perf"), "collect", t.TempDir()))
}

func TestPerfThatCannotRecord(t *testing.T) {
	need(t, "perf")
	data := t.TempDir()
	cmd := command(t, data, "sh", wrapper(t, "perf"), "record", data, "0", "-e", "no-such-event", "--", "touch", "ran")
	output, err := cmd.CombinedOutput()
	assert.EqualError(t, err, "exit status 125")
	assert.Contains(t, string(output), "no-such-event")
	assert.NoFileExists(t, data+"/ran")
	_, err = Read(t.Context(), Source{Folder: data})
	assert.ErrorContains(t, err, "no-such-event")
}

// ordinaryUser returns a folder that holds perf's wrapper, and a way to run commands there. Root runs them as uid.
func ordinaryUser(t *testing.T, uid uint32) (folder string, run func(argv ...string) ([]byte, error)) {
	needPerf(t)
	folder, err := os.MkdirTemp("", "perf")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	require.NoError(t, os.Chmod(folder, 0o777))
	succeed(t, folder, "cp", wrapper(t, "perf"), wrapper(t, "foreground"), thinner(t), ".")
	succeed(t, folder, "chmod", "a+r", "perf.sh", "foreground.sh", "perf-thin.pl")
	run = func(argv ...string) ([]byte, error) {
		cmd := command(t, folder, argv...)
		cmd.Env = append(cmd.Env, "HOME="+folder)
		if os.Getuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		}
		return cmd.CombinedOutput()
	}
	if output, err := run("perf", "record", "-N", "-m", "1", "-e", "cpu-clock:u", "true"); err != nil {
		t.Skipf("the kernel forbids perf events to ordinary users: %v: %.300s", err, output)
	}
	return folder, run
}

// An ordinary user may not sample the kernel, and newer kernels then refuse call chains that would include it.
func TestPerfRecordsForAnOrdinaryUser(t *testing.T) {
	folder, asUser := ordinaryUser(t, 65534)
	output, err := asUser("sh", "./perf.sh", "record", folder, "0", "-e", "cpu-clock", "--", "touch", "ran")
	require.NoError(t, err, "%s", output)
	assert.FileExists(t, folder+"/ran")
	assert.FileExists(t, folder+"/perf.0.txt")
}

func TestPerfRecordsSeveralRanksThatMayLockLittleMemory(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("needs a user for whom no other perf runs")
	}
	folder, asUser := ordinaryUser(t, 65533)
	// Each rank's program is the next rank, so all three record at once.
	argv := []string{"sh", "-c", `ulimit -l 0 && exec "$@"`, "sh"}
	for rank := range 3 {
		argv = append(argv, "sh", "./perf.sh", "record", folder, fmt.Sprint(rank), "--node-ranks=3", "-e", "cpu-clock", "--")
	}
	output, err := asUser(append(argv, "touch", "ran")...)
	require.NoError(t, err, "%s", output)
	assert.FileExists(t, folder+"/ran")
}
