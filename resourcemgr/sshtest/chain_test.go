package sshtest_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/sshtest"
)

func ssh(c *sshtest.Chain, command string) *exec.Cmd {
	return exec.Command("ssh", "-F", c.Config, "-o", "BatchMode=yes", "forge", command)
}

func TestShellsAreNoisyAndOnlyTheProfileExports(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "tcsh"} {
		t.Run(shell, func(t *testing.T) {
			env := map[string]string{"SITE": "a b", "PATH": "/site"}
			c := sshtest.Start(t, sshtest.Options{Gateways: 2, Shell: shell, Env: env})
			var noise strings.Builder
			cmd := ssh(c, "id -un; pwd; printenv SITE; true")
			cmd.Stderr = &noise
			output, err := cmd.Output()
			require.NoError(t, err, noise.String())
			assert.Equal(t, sshtest.Banner+"\n"+c.User+"\n"+c.Home+"\n", string(output))
			assert.Contains(t, noise.String(), sshtest.Noise)

			cmd = ssh(c, shell+" -l")
			cmd.Stdin = strings.NewReader("printenv SITE\nprintenv PATH\n")
			output, err = cmd.Output()
			require.NoError(t, err)
			assert.Contains(t, string(output), "a b\n/site:/")
			assert.Equal(t, 2, c.Logins())
			assert.Zero(t, c.FailedLogins())
		})
	}
}

func TestPrefixHoldsForTheLoginNode(t *testing.T) {
	c := sshtest.Start(t, sshtest.Options{Gateways: 1, Prefix: []string{"unshare", "--net"}})
	output, err := ssh(c, "readlink /proc/self/ns/net").Output()
	require.NoError(t, err)
	own, err := os.Readlink("/proc/self/ns/net")
	require.NoError(t, err)
	assert.Contains(t, string(output), "net:")
	assert.NotContains(t, string(output), own)
}

func TestCutAfterDeliversTheRequestButNotTheReply(t *testing.T) {
	c := sshtest.Start(t, sshtest.Options{})
	c.Delay(10 * time.Millisecond)
	// tee writes its output first, and the cut closes that.
	cmd := ssh(c, "trap '' PIPE; tee got")
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	output := bufio.NewReader(pipe)
	_, err = io.WriteString(input, "first\n")
	require.NoError(t, err)
	for line := ""; line != "first\n"; {
		line, err = output.ReadString('\n')
		require.NoError(t, err)
	}
	assert.Contains(t, c.Processes(), "tee got")
	assert.Positive(t, c.RoundTrips())

	c.CutAfter(1)
	_, err = io.WriteString(input, "second\n")
	require.NoError(t, err)
	rest, _ := io.ReadAll(output)
	assert.Empty(t, rest)
	require.Error(t, cmd.Wait())
	require.Eventually(t, func() bool { return len(c.Processes()) == 0 }, time.Minute, 10*time.Millisecond)
	got, err := os.ReadFile(c.Home + "/got")
	require.NoError(t, err)
	assert.Equal(t, "first\nsecond\n", string(got))

	c.Refuse(true)
	require.Error(t, ssh(c, "true").Run())
	c.Restore()
	require.NoError(t, ssh(c, "true").Run())
}

func TestFailuresAfterACountOfBytes(t *testing.T) {
	c := sshtest.StartAny(t, sshtest.Options{})
	const version = "SSH-2.0-test\r\n"
	greet := func() net.Conn {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", c.Hops[0].Port))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = bufio.NewReader(conn).ReadString('\n')
		require.NoError(t, err)
		_, err = io.WriteString(conn, version)
		require.NoError(t, err)
		return conn
	}
	c.CutAfterBytes(len(version) - 1)
	_, err := io.ReadAll(greet())
	require.ErrorIs(t, err, syscall.ECONNRESET)
	assert.False(t, c.Restore())

	// The server answers a whole version line with its algorithms, which must be swallowed.
	before := c.Chunks()
	c.FreezeAfterBytes(len(version))
	conn := greet()
	require.Eventually(t, func() bool { return c.Chunks() > before }, time.Minute, time.Millisecond)
	require.NoError(t, ssh(c, "true").Run(), "new connections work")
	c.Cut()
	rest, err := io.ReadAll(conn)
	require.ErrorIs(t, err, syscall.ECONNRESET)
	assert.Empty(t, rest)

	c.CutAfter(0)
	assert.True(t, c.Restore())
	require.NoError(t, ssh(c, "true").Run())
}
