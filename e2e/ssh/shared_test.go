//go:build linux

package ssh

import (
	"fmt"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

type loginStatus struct {
	Processes, Holder int
	Until             string
}

// loginOf returns nil if there is none.
func loginOf(c *st.Client) *loginStatus {
	type listing struct {
		Managers []struct{ Login *loginStatus }
	}
	return st.Call[listing](c, "manager/list", M{"name": "forge"}).Managers[0].Login
}

func prompts(editors ...*st.Client) (count int) {
	for _, editor := range editors {
		count += len(st.Notifications[st.Prompt](editor, "auth/prompt"))
	}
	return count
}

func TestOneLoginServesEditorsCommandsAndTheAdapter(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Code: oneTimeCode})
	debugged := M{"manager": "forge", "program": "true", "build": M{"command": "touch ~/built; exit 1"}}
	assert.Contains(t, l.Adapter().Fail("launch", debugged), `run "slipway login forge"`)

	first, second := l.Serve(), l.Client
	first.Answers(rightAnswer)
	// An editor that initializes may want the login at once, so the second waits until the first has made it.
	first.Do("manager/start", M{"name": "forge"})
	second.Answers(rightAnswer)
	l.Put("made/source", "")
	first.Send("job/run", M{"launch": remotetest.Shell("true", M{"cwd": "made", "build": M{"command": "sleep 971"}})})
	st.Until(t, "the build", func() bool { return l.Runs("sleep 971") })
	typed := l.Running(remotetest.Shell("echo ready; read -r line; echo got $line", M{"interactive": true}))
	assert.Contains(t, l.Run("managers").Stdout, "used by 3", "the adapter still runs")

	// The first editor has made the login.
	first.Kill()
	st.Until(t, "the end of its build", func() bool { return !l.Runs("sleep 971") })
	second.Do("job/input", M{"id": typed, "text": "this\n"})
	second.Sees(typed, "got this")
	assert.Equal(t, "completed 0", second.Wait(typed).End())

	l.Do("manager/add", M{"name": "other", "definition": "local", "host": "forge", "sshConfig": l.Chain.Config})
	assert.Equal(t, "far\n", l.Run("run", "-m", "other", "echo", "far").Stdout)
	l.Adapter().Fail("launch", debugged)
	assert.True(t, l.Exists("built"))
	assert.Equal(t, 1, l.Chain.Logins())
	assert.Equal(t, []int{1, 0}, []int{prompts(first), prompts(second)})
}

func TestAKilledHolderCostsOneLoginAndALogoutAllowsNone(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Code: oneTimeCode})
	l.Answers(rightAnswer)
	id := l.Running(remotetest.Shell(st.UntilGo))
	second := l.Serve()
	second.Answers(rightAnswer)
	second.Do("manager/start", M{"name": "forge"})

	require.Equal(t, []int{loginOf(second).Holder}, l.Holders())
	l.SignalHolders(syscall.SIGKILL)
	st.Until(t, "both editors to be back", func() bool {
		login := loginOf(second)
		return login != nil && login.Processes == 2
	})
	assert.Equal(t, 2, prompts(l.Client, second))

	second.Do("manager/logout", M{"name": "forge"})
	assert.Nil(t, loginOf(second))
	untilManager(l, func(m managerState) bool { return m.ErrorKind == "auth" })
	l.Put("go", "")
	for _, editor := range []*st.Client{l.Client, second} {
		assert.True(t, editor.Do("job/wait", M{"id": id, "timeout": "1s"}).Stale)
		editor.Fail("auth", "job/output", M{"id": id})
	}
	assert.Equal(t, 2, prompts(l.Client, second))
	assert.Equal(t, 2, l.Chain.Logins())

	// Once the user has logged in anywhere, the first editor goes on by itself.
	second.Do("manager/start", M{"name": "forge"})
	second.Close()
	untilManager(l, func(m managerState) bool { return m.State == "running" })
	assert.Equal(t, "completed 0", l.Wait(id).End())
	assert.Equal(t, 3, l.Chain.Logins())
}

func TestCommandsShareAKeptLoginWithinTheServersSessions(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{MaxSessions: 4})
	assert.Contains(t, l.Run("login", "forge").Stdout, "the login is not kept")
	st.Until(t, "the holder's end", func() bool { return len(l.Holders()) == 0 })

	added := l.Run("managers", "add", "forge", "local", "--replace", "--host", "forge", "--ssh-config", l.Chain.Config,
		"--keep-login", "1h", "--setup", ". ~/site")
	require.Zero(t, added.Code, added.Stderr)
	l.Put("site", "export SITE=old\n")
	assert.Contains(t, l.Run("login", "forge").Stdout, "logged in to forge until")
	l.Put("site", "export SITE=new\n")
	var commands sync.WaitGroup
	for i := range 12 {
		commands.Go(func() {
			ran := l.Run("run", "-m", "forge", "sh", "-c", fmt.Sprint("echo $SITE ", i))
			assert.Equal(t, fmt.Sprintln("new", i), ran.Stdout, ran.Stderr)
		})
	}
	commands.Wait()
	assert.Equal(t, 2, l.Chain.Logins())
	assert.NotEmpty(t, loginOf(l.Client).Until)

	require.Zero(t, l.Run("managers", "remove", "forge").Code)
	st.Until(t, "the holder's end", func() bool { return len(l.Holders()) == 0 })
}

func TestAKeptLoginDoesNotHoldOnToAProfileThatWasMended(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{}, M{"keepLogin": "1h", "setup": ". ~/site", "directory": "${SITE}/jobs"})
	const site = "export SITE=$HOME\n"
	l.Put("site", site)
	id := l.RunJob(remotetest.Shell("echo kept")).Job.ID
	l.Close()

	l.Put("site", ":\n")
	require.Contains(t, l.Run("managers", "start", "forge").Stderr, "SITE")
	l.Put("site", site)
	assert.Equal(t, "kept\n", st.Call[st.Page](l.Serve(), "job/output", M{"id": id}).Text)
	assert.Equal(t, 1, l.Chain.Logins())
}
