//go:build linux

package editors

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/google/go-dap"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// exampleText has characters of two, three and four bytes, and some that JSON escapes.
const exampleText = "größe ≈ 🚀 \"q\" \\ <&>\t\x01"

const exampleLaunches = `
[launch.fails]
program = "sh"
args = ["-c", 'echo "$TEXT"; echo "échec" >&2; exit 3']
env = { TEXT = "größe ≈ 🚀 \"q\" \\ <&>\t\u0001" }

[launch.live]
program = "sh"
args = ["-c", 'echo waits for go; until [ -e go ]; do sleep 0.1; done; printf "\377\n"; seq 50000']

[launch.builds]
program = "sh"
args = ["-c", 'echo waits for go; until [ -e go ]; do sleep 0.1; done; echo done']
build.command = 'echo waits for built; until [ -e built ]; do sleep 0.1; done'

[launch.broken]
program = "./broken"
build.command = "gcc -o broken broken.c"

[launch.resists]
program = "sh"
args = ["-c", 'trap "exit 0" TERM; echo waits for cancel; while :; do sleep 0.1; done']

[launch.nowhere]
manager = "atlantis"
program = "true"

[launch.far]
manager = "forge"
program = "sh"
args = ["-c", "cat note; exit 5"]
cwd = "project"
sync = {}

[launch.solve]
program = "./solve"
build.command = "gcc -g -o solve solve.c"
`

// exampleBlocks returns the fenced blocks of docs/clients.md that are in a language.
func exampleBlocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	page, err := os.ReadFile(st.Repository("docs/clients.md"))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// exampleUser has a project with exampleLaunches, and slipway in PATH.
type exampleUser struct {
	*st.Home
	t *testing.T
}

func newExampleUser(t *testing.T, programs ...string) exampleUser {
	t.Helper()
	t.Parallel()
	st.Need(t, programs...)
	u := exampleUser{st.NewHome(t), t}
	u.Write("slipway.toml", exampleLaunches)
	u.Write("note", "très loin\n")
	u.Env = []string{
		"PATH=" + filepath.Dir(st.Binary(t)) + ":" + os.Getenv("PATH"),
		"LC_ALL=C.UTF-8",
		"PYTHONDONTWRITEBYTECODE=1",
	}
	return u
}

// addForge adds a manager whose login wants a password.
func (u exampleUser) addForge() *sshtest.Chain {
	chain := sshtest.Start(u.t, sshtest.Options{Password: remotetest.Password})
	c := u.Serve()
	c.Do("manager/add", M{"name": "forge", "definition": "local", "host": "forge", "sshConfig": chain.Config})
	c.Close()
	return chain
}

func (u exampleUser) command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), st.Timeout)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.Dir, u.Command().Env, time.Minute
	return cmd
}

func (u exampleUser) wait(cmd *exec.Cmd) int {
	u.t.Helper()
	if err := cmd.Wait(); err != nil {
		_, exited := errors.AsType[*exec.ExitError](err)
		require.True(u.t, exited, err)
	}
	return cmd.ProcessState.ExitCode()
}

// run runs a client to its end. Once it has printed "waits for go", that file appears.
func (u exampleUser) run(argv ...string) st.Outcome {
	u.t.Helper()
	var stdout, stderr st.Screen
	cmd := u.command(argv...)
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, exampleWatcher(func() {
		if strings.HasPrefix(stdout.String(), "waits for go\n") {
			assert.NoError(u.t, os.WriteFile(u.Path("go"), nil, 0o600))
		}
	})), &stderr
	require.NoError(u.t, cmd.Start())
	code := u.wait(cmd)
	require.NotContains(u.t, stderr.String(), "DATA RACE")
	return st.Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

// exampleWatcher is called at each write.
type exampleWatcher func()

func (w exampleWatcher) Write(data []byte) (int, error) {
	w()
	return len(data), nil
}

// logsIn runs a client at a terminal, types the password when it asks, and returns what it showed.
func (u exampleUser) logsIn(argv ...string) (text string, code int) {
	u.t.Helper()
	cmd := u.command(argv...)
	terminal, err := pty.Start(cmd)
	require.NoError(u.t, err)
	defer terminal.Close()
	shown, copied := &st.Screen{}, make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(shown, terminal)
	}()
	st.Until(u.t, "the prompt", func() bool {
		select {
		case <-copied:
			require.Fail(u.t, "the client ended without asking", shown.String())
		default:
		}
		return strings.Contains(strings.ToLower(shown.String()), "password") && !st.Echoes(u.t, terminal)
	})
	_, err = terminal.WriteString(remotetest.Password + "\n")
	require.NoError(u.t, err)
	code = u.wait(cmd)
	<-copied
	assert.NotContains(u.t, shown.String(), remotetest.Password)
	return shown.String(), code
}

func (u exampleUser) ends(got st.Outcome, code int, stdout string, inStderr ...string) {
	u.t.Helper()
	assert.Equal(u.t, code, got.Code, got.Stderr)
	assert.Equal(u.t, stdout, got.Stdout, got.Stderr)
	for _, text := range inStderr {
		assert.Contains(u.t, got.Stderr, text)
	}
}

func (u exampleUser) seq(last string) string { return u.run("seq", last).Stdout }

func TestExampleShell(t *testing.T) {
	u := newExampleUser(t, "jq")
	script := u.Write("run.sh", exampleBlocks(t, "sh")[0])
	u.ends(u.run("sh", script, "local", "printf", "%s|", exampleText, "-n", ""), 0, exampleText+"|-n||")
	u.ends(u.run("sh", script, "local", "sh", "-c", "echo out; echo échec >&2; exit 3"), 3, "out\n", "échec\n", ": failed\n")
	u.ends(u.run("sh", script, "local", "sh", "-c", "kill -KILL $$"), 137, "", ": failed\n")
	u.ends(u.run("sh", script, "atlantis", "true"), 1, "", "atlantis")
	all := u.seq("50000")
	u.ends(u.run("sh", script, "local", "seq", "50000"), 0, all[len(all)-64<<10:], "output is cut")
}

func TestExamplePython(t *testing.T) {
	u := newExampleUser(t, "python3", "gcc")
	client := st.Repository("editors/examples/run_launch.py")
	u.ends(u.run("python3", client, "fails"), 3, exampleText+"\n", "échec\n", ": failed, exitCode 3\n")
	u.ends(u.run("python3", client, "live"), 0, "waits for go\n\xff\n"+u.seq("50000"))
	u.ends(u.run("python3", client, "nowhere"), 1, "", "atlantis")
	u.ends(u.run("python3", client, "éteint"), 1, "", "éteint")

	u.Write("broken.c", "int main(void) { return missing; }\n")
	broken := u.run("python3", client, "broken")
	assert.NotZero(t, broken.Code)
	assert.Regexp(t, `(?s)broken\.c:1:.*undeclared.*reason build`, broken.Stderr)

	u.Env = append(u.Env, "PYTHONPATH="+filepath.Dir(client))
	u.ends(u.run("python3", "-c", exampleBlocks(t, "python")[0]), 0, "1 completed 1\n2 completed 4\n3 completed 9\n")
}

func TestExamplePythonLogsIn(t *testing.T) {
	u := newExampleUser(t, "python3")
	u.addForge()
	shown, code := u.logsIn("python3", st.Repository("editors/examples/run_launch.py"), "far")
	assert.Equal(t, 5, code, shown)
	assert.Contains(t, shown, "très loin")
}

func TestExampleJava(t *testing.T) {
	u := newExampleUser(t, "java", "javac")
	plugIn := func(args ...string) st.Outcome {
		return u.run(append([]string{"java", st.Repository("editors/examples/PlugIn.java"), "here", "local"}, args...)...)
	}
	u.ends(plugIn("threads=2", "walltime=1h", "killWait=7", "--", "sh", "-c",
		`echo waits for go; until [ -e go ]; do sleep 0.1; done; printf '%s\n' "$OMP_NUM_THREADS $0"; seq 50000`, exampleText),
		0, "waits for go\n2 "+exampleText+"\n"+u.seq("50000"),
		"[7       ] Seconds from TERM to KILL\n", ": completed, exitCode 0\n")
	failed := plugIn("--", "sh", "-c", "echo échec >&2; exit 3")
	u.ends(failed, 3, "", "[5       ] Seconds", "échec\n", ": failed, exitCode 3\n")
	u.ends(plugIn("walltime=bientôt", "--", "true"), 1, "", "launch.resources.walltime: ", "bientôt")
}

func TestExampleJavaLogsIn(t *testing.T) {
	u := newExampleUser(t, "java", "javac")
	chain := sshtest.Start(t, sshtest.Options{Password: remotetest.Password})
	shown, code := u.logsIn("java", "-DsshConfig="+chain.Config, st.Repository("editors/examples/PlugIn.java"),
		"far", "local@forge", "--", "sh", "-c", "echo très loin; exit 5")
	assert.Equal(t, 5, code, shown)
	assert.Contains(t, shown, "très loin")
}

// The second request goes out while the example's other thread waits to read.
func TestExampleJavaReachesTheDebugSocket(t *testing.T) {
	u := newExampleUser(t, "java", "javac")
	address := st.Call[struct{ Address string }](u.Serve(), "debug/open", nil).Address
	ctx, stop := context.WithTimeout(t.Context(), 4*time.Minute)
	defer stop()
	java := exec.CommandContext(ctx, "java", st.Repository("editors/examples/DebugSocket.java"), address)
	stdin, err := java.StdinPipe()
	require.NoError(t, err)
	stdout, err := java.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, java.Start())
	responses := bufio.NewReader(stdout)
	for seq, command := range []string{"initialize", "threads", "disconnect"} {
		_, err := fmt.Fprintf(stdin, `{"seq": %d, "type": "request", "command": %q}`+"\n", seq+1, command)
		require.NoError(t, err)
		response, err := dap.ReadBaseMessage(responses)
		require.NoError(t, err)
		assert.Contains(t, string(response), fmt.Sprintf(`"command":%q`, command))
	}
	require.NoError(t, stdin.Close())
	require.NoError(t, java.Wait())
}

// neovimUser has the page's first lines in init.lua, and the repository in ~/slipway.
type neovimUser struct {
	exampleUser
	nvim string
}

// neovimSeen is what editors/neovim/test/drive.lua reports.
type neovimSeen struct{ Output, Notices, Quickfix, History string }

func newNeovimUser(t *testing.T, programs ...string) neovimUser {
	t.Helper()
	nvim := cmp.Or(os.Getenv("SLIPWAY_TEST_NVIM"), "nvim")
	u := neovimUser{newExampleUser(t, append(programs, nvim)...), nvim}
	home := filepath.Dir(u.Dir)
	u.Env = append(u.Env, "HOME="+home, "XDG_DATA_HOME="+home+"/data", "XDG_CACHE_HOME="+home+"/cache")
	if u.run(nvim, "--clean", "--headless", "+if !has('nvim-0.11') | cquit | endif", "+quit").Code != 0 {
		st.Missing(t, "%s is older than 0.11; name a newer one in SLIPWAY_TEST_NVIM", nvim)
	}
	require.NoError(t, os.Symlink(st.Repository(), filepath.Join(home, "slipway")))
	u.Write(u.initLua(), exampleBlocks(t, "lua")[0])
	return u
}

func (u neovimUser) initLua() string { return filepath.Join(filepath.Dir(u.Config), "nvim/init.lua") }

// types runs a command, and answers any prompt with keys.
func (u neovimUser) types(command, keys string) neovimSeen {
	u.t.Helper()
	require.NoError(u.t, os.RemoveAll(u.Path("seen.json")))
	ran := u.run("env", "COMMAND="+command, "KEYS="+keys,
		u.nvim, "--headless", "-n", "-i", "NONE", "-S", st.Repository("editors/neovim/test/drive.lua"))
	require.Zero(u.t, ran.Code, ran.Stderr)
	return st.Decode[neovimSeen](u.t, []byte(u.Read("seen.json")))
}

func TestExampleNeovim(t *testing.T) {
	u := newNeovimUser(t, "gcc")
	seen := u.types("SlipwayRun builds", "")
	assert.Equal(t, "waits for built\nwaits for go\ndone\n", seen.Output)
	assert.Regexp(t, "builds: completed, exitCode 0\n$", seen.Notices)

	seen = u.types("SlipwayRun fails", "")
	assert.ElementsMatch(t, []string{exampleText, "échec", ""}, strings.Split(seen.Output, "\n"))
	assert.Regexp(t, "fails: failed, exitCode 3\n$", seen.Notices)

	source := u.Write("broken.c", "\nint main(void) { return missing; }\n")
	seen = u.types("SlipwayRun broken", "")
	assert.Contains(t, seen.Quickfix, source+":2:e:‘missing’ undeclared")
	assert.Contains(t, seen.Notices, "reason build")

	assert.Contains(t, u.types("SlipwayRun resists", "").Notices, "resists: cancelled")
	assert.Regexp(t, "^slipway: .*atlantis", u.types("SlipwayRun nowhere", "").Notices)
}

func TestExampleNeovimLogsIn(t *testing.T) {
	u := newNeovimUser(t)
	chain := u.addForge()
	seen := u.types("SlipwayRun far", remotetest.Password+"<CR>")
	assert.Equal(t, "très loin\n", seen.Output)
	assert.Contains(t, seen.Notices, "far: failed, exitCode 5")
	assert.Empty(t, seen.History, "input() would have kept the password")
	assert.Equal(t, 1, chain.Logins())

	// The login needed an answer, so it is kept.
	require.Zero(t, u.Run("logout", "forge").Code)
	assert.Contains(t, u.types("SlipwayRun far", "<Esc>").Notices, "no answer was given")
}

func TestExampleNeovimDebugs(t *testing.T) {
	plugIn := os.Getenv("SLIPWAY_TEST_NVIM_DAP")
	if plugIn == "" {
		t.Skip("SLIPWAY_TEST_NVIM_DAP names no checkout of nvim-dap, which Debian 12 does not package")
	}
	u := newNeovimUser(t, "gcc", "gdb")
	const findPlugIn = "vim.opt.runtimepath:append(vim.env.SLIPWAY_TEST_NVIM_DAP)\n"
	u.Write(u.initLua(), findPlugIn+strings.Join(exampleBlocks(t, "lua"), ""))
	u.Write("solve.c", "int main(void) {\n  int answer = 42;\n  return answer;\n}\n")
	seen := u.types("edit solve.c | lua DebugTo(3)", "")
	assert.Equal(t, "line 3: 42", seen.Output, seen.Notices)
}
