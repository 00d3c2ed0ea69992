//go:build linux

package ssh

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

const oneTimeCode = "492817"

var twoFactors = sshtest.Options{Gateways: 1, Password: remotetest.Password, Code: oneTimeCode}

func rightAnswer(prompt st.Prompt) string {
	return map[string]string{"hostKey": "yes", "password": remotetest.Password, "challenge": oneTimeCode}[prompt.Kind]
}

type managerState struct{ Name, State, Error, ErrorKind string }

func untilManager(l *remotetest.Laptop, matches func(managerState) bool) managerState {
	var state managerState
	st.Until(l.T, "the manager's state", func() bool {
		state = st.Call[struct{ Managers []managerState }](l.Client, "manager/list", M{"name": "forge"}).Managers[0]
		return matches(state)
	})
	return state
}

func TestSSHAsksOnceForBothFactorsAndKeepsNeither(t *testing.T) {
	l := remotetest.OverSSH(t, twoFactors)
	require.NoError(t, os.Remove(l.Chain.KnownHosts))
	l.Answers(rightAnswer)
	var runs []int
	for range 5 {
		runs = append(runs, l.Send("job/run", M{"launch": remotetest.Shell("env")}))
	}
	for _, run := range runs {
		assert.Equal(t, "completed 0", st.Result[st.Ran](l.Client, run).Job.End())
	}
	l.Do("manager/add", M{
		"name":       "forge",
		"definition": "local",
		"host":       "forge",
		"sshConfig":  l.Chain.Config,
		"setup":      "export NEW=1",
		"replace":    true,
	})
	assert.Equal(t, "1\n", l.RunJob(remotetest.Shell("echo $NEW")).Stdout)

	var asked []string
	for _, prompt := range st.Notifications[st.Prompt](l.Client, "auth/prompt") {
		assert.Equal(t, "forge", prompt.Manager)
		assert.Equal(t, prompt.Kind == "hostKey", prompt.Echo)
		asked = append(asked, prompt.Kind)
	}
	assert.Equal(t, []string{"hostKey", "hostKey", "password", "challenge"}, asked)
	assert.Equal(t, 1, l.Chain.Logins())
	for _, folder := range []string{filepath.Dir(l.Dir), l.Chain.Home} {
		require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			text, _ := os.ReadFile(path)
			assert.NotContains(t, string(text), remotetest.Password, path)
			return nil
		}))
	}
}

func TestSSHGivesAClientThatCannotPromptAnError(t *testing.T) {
	l := remotetest.OverSSH(t, twoFactors)
	failure := l.Fail("auth", "job/submit", M{"id": "j", "launch": remotetest.Shell("echo ran")})
	assert.Contains(t, failure.Message, "forge")
	assert.Equal(t, "submitting interrupted", l.Wait("j").End())
	assert.Equal(t, "auth", untilManager(l, func(m managerState) bool { return m.State == "error" }).ErrorKind)

	l.Answers(rightAnswer)
	l.Do("manager/start", M{"name": "forge"})
	ran := st.Call[st.Ran](l.Client, "job/run", M{
		"id":     "j",
		"launch": remotetest.Shell("echo ran"),
	})
	assert.Equal(t, "ran\n", ran.Stdout)
}

func TestSSHNeverRetriesAFailedLoginByItself(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Password: remotetest.Password}, M{"pollInterval": "20ms"})
	var mistypes atomic.Bool
	l.Answers(func(st.Prompt) string {
		if mistypes.Load() {
			return "wrong"
		}
		return remotetest.Password
	})
	id := l.Running(remotetest.Shell(st.UntilGo + "echo more"))
	l.Do("job/output", M{"id": id, "follow": true})
	l.Do("manager/watch", M{"name": "forge"})
	mistypes.Store(true)
	l.Chain.Cut()
	untilManager(l, func(m managerState) bool { return m.ErrorKind == "auth" })
	failures := l.Chain.FailedLogins()

	l.Put("go", "")
	// This is longer than any pause before a second attempt.
	assert.True(t, l.Do("job/wait", M{"id": id, "timeout": "3s"}).Stale)
	l.Do("job/list", nil)
	l.Fail("auth", "job/output", M{"id": id})
	l.Fail("auth", "job/get", M{"id": id, "refresh": true})
	assert.Len(t, st.Notifications[st.Prompt](l.Client, "auth/prompt"), 2)
	assert.Equal(t, failures, l.Chain.FailedLogins())

	mistypes.Store(false)
	l.Do("manager/start", M{"name": "forge"})
	assert.Equal(t, "completed 0", l.Wait(id).End())
	st.Notified(l.Client, "job/outputted", func(page st.Page) bool { return page.Text == "more\n" })
}

func TestSSHDoesNotPesterTheUserOfAnAccountThatRunsNoShell(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Password: remotetest.Password})
	l.Answers(func(st.Prompt) string { return remotetest.Password })
	id := l.Running(remotetest.Shell(st.UntilGo))
	l.Put(".bashrc", "echo Your password has expired; exit 1\n")
	l.Chain.Cut()
	assert.Contains(t, untilManager(l, func(m managerState) bool { return m.ErrorKind == "auth" }).Error, "has expired")
	// This is longer than any pause before a second attempt.
	assert.True(t, l.Do("job/wait", M{"id": id, "timeout": "3s"}).Stale)
	assert.Len(t, st.Notifications[st.Prompt](l.Client, "auth/prompt"), 2)
}

func TestSSHStopsAManagerThatWaitsForAnAnswer(t *testing.T) {
	l := remotetest.OverSSH(t, twoFactors)
	never := make(chan struct{})
	t.Cleanup(func() { close(never) })
	l.Answers(func(st.Prompt) string { <-never; return "" })
	queues := l.Send("manager/queues", M{"name": "forge"})
	st.Notified(l.Client, "auth/prompt", func(st.Prompt) bool { return true })
	assert.Equal(t, "here\n", l.RunJob(st.Shell("echo here")).Stdout)
	l.Do("manager/stop", M{"name": "forge"})
	assert.Contains(t, l.Reply(queues).Error.Message, "was stopped")
}

func TestSSHRefusesAChangedHostKeyAndNamesTheHop(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Gateways: 2})
	known, err := os.ReadFile(l.Chain.KnownHosts)
	require.NoError(t, err)
	lines := strings.Split(string(known), "\n")
	l.Write(l.Chain.KnownHosts, strings.Replace(string(known), strings.Fields(lines[1])[2], strings.Fields(lines[0])[2], 1))
	l.Answers(rightAnswer)
	assert.Contains(t, l.Fail("auth", "manager/start", M{"name": "forge"}).Message, "gw2")
	assert.Empty(t, st.Notifications[st.Prompt](l.Client, "auth/prompt"))
}

func TestSSHPromptsAtTheTerminalOnTheCommandLine(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Password: remotetest.Password})
	cmd := l.Command("run", "-m", "forge", "sh", "-c", "echo far away; exit 5")
	var stdout strings.Builder
	cmd.Stdout = &stdout
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer terminal.Close()
	shown, copied := &st.Screen{}, make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(shown, terminal)
	}()
	st.Until(t, "the prompt", func() bool {
		return strings.Contains(strings.ToLower(shown.String()), "password") && !st.Echoes(t, terminal)
	})
	// This is what Ctrl-Z and fg leave behind.
	echo := exec.Command("stty", "echo")
	echo.Stdin = terminal
	require.NoError(t, echo.Run())
	require.NoError(t, cmd.Process.Signal(syscall.SIGCONT))
	st.Until(t, "the echo to go off again", func() bool { return !st.Echoes(t, terminal) })
	_, err = terminal.WriteString(remotetest.Password + "\n")
	require.NoError(t, err)
	require.Error(t, cmd.Wait())
	<-copied
	assert.Equal(t, 5, cmd.ProcessState.ExitCode())
	assert.Equal(t, "far away\n", stdout.String())
	assert.NotContains(t, shown.String(), remotetest.Password)
	assert.True(t, st.Echoes(t, terminal))

	l.Prefix = []string{"setsid", "--wait"}
	assert.Zero(t, l.Run("queues", "forge").Code, "the login is kept")
	assert.Equal(t, "logged out of forge\n", l.Run("logout", "forge").Stdout)
	without := l.Run("queues", "forge")
	assert.Equal(t, 1, without.Code)
	assert.Contains(t, without.Stderr, `no answer was given; run "slipway login forge"`)

	// There is no manager to log in to yet.
	adding := l.Run("managers", "add", "new", "--host", "forge", "--ssh-config", l.Chain.Config)
	assert.Equal(t, 1, adding.Code)
	assert.Contains(t, adding.Stderr, "no answer was given; add the manager in a terminal, or from an editor\n")
}

func TestSSHLeavesNoJobAfterCtrlCAtAPrompt(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Password: remotetest.Password})
	cmd := l.Command("run", "-m", "forge", "--id", "j", "true")
	terminal, err := pty.Start(cmd)
	require.NoError(t, err)
	defer terminal.Close()
	st.Until(t, "the prompt", func() bool { return !st.Echoes(t, terminal) })
	_, err = terminal.WriteString("\x03")
	require.NoError(t, err)
	require.Error(t, cmd.Wait())
	assert.True(t, st.Echoes(t, terminal))
	assert.Equal(t, "cancelled", l.Wait("j").End())
}
