package sshlink

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/sshtest"
)

func TestJumps(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Gateways: 3})
	original := read(t, l.Config)
	for name, lines := range map[string]string{
		"listed": "",
		"nested": "Host forge\nProxyJump gw3\nHost gw3\nProxyJump gw2\nHost gw2\nProxyJump gw1",
		"mixed": fmt.Sprintf("Host forge\nProxyJump gw2,ssh://%s@127.0.0.1:%d\nHost gw2\nProxyJump gw1",
			l.User, l.Hops[2].Port),
		// Only the first of a list has a way of its own.
		"overruled": "Host gw2\nProxyCommand false\nHost gw3\nProxyJump forge",
	} {
		t.Log(name)
		write(t, l.Config, original)
		l.prefer("%s", lines)
		link := l.logsIn()
		assert.Len(t, link.connections, 4)
	}
}

func TestCircularJumps(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Gateways: 2})
	original := read(t, l.Config)
	for _, lines := range []string{
		"Host gw1\nProxyJump forge",
		"Host gw1\nProxyJump gw2\nHost gw2\nProxyJump gw1",
		"ProxyJump gw1",
		"ProxyJump x%n",
	} {
		write(t, l.Config, original)
		l.prefer("%s", lines)
		l.fails(fault.Invalid, "loop")
	}
	assert.Zero(t, l.Chunks(), "nothing was contacted")
}

func TestErrorsNameTheHop(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Gateways: 2})
	l.prefer("Host forge\nUser stranger")
	l.fails(fault.Auth, "^cannot log in to forge .* as stranger")
	l.prefer("Host forge\nPort %d", l.Hops[0].Port)
	l.fails(fault.Unreachable, "^gw2 .* does not allow jumps to forge")
	l.prefer("Host gw2\nUser stranger")
	l.fails(fault.Auth, "^cannot log in to gw2 .* as stranger")
	l.Refuse(true)
	l.fails(fault.Unreachable, "connection to gw1")
}

// relayScript is a ProxyCommand that notes its arguments.
const relayScript = `echo "$*" >"$0.args"
exec 3<>"/dev/tcp/$1/$2"
cat <&3 &
exec cat >&3
`

func TestProxyCommand(t *testing.T) {
	l := start(t, sshtest.Options{Gateways: 1})
	write(t, l.path("relay"), relayScript)
	l.prefer("Host gw1\nProxyCommand bash %s %%h %%p %%r %%n 100%%%%", l.path("relay"))
	link := l.logsIn()
	assert.Equal(t, fmt.Sprintf("127.0.0.1 %d %s gw1 100%%\n", l.Hops[0].Port, l.User), read(t, l.path("relay.args")))
	pid := link.root.(*proxy).cmd.Process.Pid
	// With the link frozen, the command's child would never see an end of input.
	l.Freeze()
	require.NoError(t, link.Close())
	sessionEnds(t, fmt.Sprint(pid))
	l.Cut()
	l.leavesNothing()
}

// sessionEnds waits until a process and all that it started are gone.
func sessionEnds(t *testing.T, pid string) {
	t.Helper()
	sshtest.Need(t, "ps")
	eventually(t, func() bool {
		states, _ := exec.Command("ps", "-o", "state=", "--sid", pid).Output()
		return strings.Trim(string(states), "Z\n") == ""
	})
}

func TestFailingProxyCommand(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Gateways: 1})
	l.prefer("Host forge\nProxyCommand sh -c 'echo no tunnel >&2' %s", wrong)
	l.fails(fault.Unreachable, "ProxyCommand of forge .*no tunnel")
	l.prefer("Host forge\nProxyCommand ssh -F %s -l stranger -W %%h:%%p gw1", l.Config)
	l.fails(fault.Auth, "ProxyCommand of forge .*Permission denied")
	l.prefer("Host forge\nProxyCommand ssh -F %s -o BatchMode=yes -W %%h:%%p gw1", l.Config)
	l.logsIn()
}

func TestProxyCommandWithTwoTargetsIsNoJump(t *testing.T) {
	assert.Equal(t, "gate", jumpOfProxy("ssh -W %h:%p gate", ""))
	assert.Empty(t, jumpOfProxy("ssh -W $(target) -W %h:%p gate", ""))
}

func TestProxyCommandThatIsAJumpCanPrompt(t *testing.T) {
	t.Parallel()
	l := start(t, sshtest.Options{Gateways: 1})
	write(t, l.KnownHosts, "")
	l.prefer("Host forge\nProxyCommand ssh -q -F %s -W %%h:%%p gw1", l.Config)
	l.logsIn("yes", "yes")
	assert.Contains(t, l.prompts[0].Message, "gw1")
}
