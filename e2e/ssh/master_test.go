//go:build linux

package ssh

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

// usersWork starts a ControlMaster that the manager will find, with a session of the user's own in it.
// It returns a check that this session still works.
func usersWork(l *remotetest.Laptop) (goesOn func()) {
	ssh := l.StartMaster()
	l.Write(l.Chain.Config, st.ReadFile(l.Chain.Config)+fmt.Sprintf("  ControlPath %q\n", filepath.Join(l.Dir, "master")))
	session := exec.Command("ssh", append(ssh, "forge", "cat")...)
	stdin, err := session.StdinPipe()
	require.NoError(l.T, err)
	stdout, err := session.StdoutPipe()
	require.NoError(l.T, err)
	require.NoError(l.T, session.Start())
	l.T.Cleanup(func() { _, _ = session.Process.Kill(), session.Wait() })
	lines := bufio.NewScanner(stdout)
	goesOn = func() {
		l.T.Helper()
		_, _ = io.WriteString(stdin, "still here\n")
		for lines.Scan() && lines.Text() != "still here" {
			continue
		}
		require.Equal(l.T, "still here", lines.Text(), "the user's own session has ended")
		assert.Equal(l.T, 1, l.Chain.Logins())
	}
	goesOn()
	return goesOn
}

func TestSSHLeavesTheUsersMasterAloneWithTwoEditorsAndACommand(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	goesOn := usersWork(l)
	second := l.Serve()
	assert.Equal(t, "first\n", l.RunJob(remotetest.Shell("echo first")).Stdout)
	assert.Equal(t, "second\n", second.RunJob(remotetest.Shell("echo second")).Stdout)
	assert.Equal(t, "third\n", l.Run("run", "-m", "forge", "echo", "third").Stdout)
	goesOn()
	second.Close()
	l.Close()
	goesOn()
}

func TestSSHLeavesTheUsersMasterAloneWhenKilledInMidOutput(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{})
	goesOn := usersWork(l)
	id := l.RunJob(remotetest.Shell("yes | head -c 30000000")).Job.ID
	var pages []int
	for i := range 30 {
		pages = append(pages, l.Send("job/output", M{"id": id, "offset": i << 20}))
	}
	l.Reply(pages[0])
	require.Len(t, l.Holders(), 1)
	l.SignalHolders(syscall.SIGKILL)
	l.Kill()
	st.Until(t, "the end of Slipway's shells", func() bool {
		return !strings.Contains(strings.Join(l.Chain.Processes(), "\n"), "slipway_code")
	})
	goesOn()
}
