package sshlink

import (
	"bufio"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/sshtest"
)

// agentWith starts an agent, gives ssh-add the arguments, and returns the agent's socket.
func (l *laptop) agentWith(name string, arguments ...string) string {
	socket := l.path(name)
	l.daemon(socket, "ssh-agent", "-D", "-a", socket)
	eventually(l.t, func() bool {
		add := exec.Command("ssh-add", arguments...)
		add.Env = append(os.Environ(), "SSH_AUTH_SOCK="+socket)
		return add.Run() == nil
	})
	return socket
}

func TestWhichAgentIsForwarded(t *testing.T) {
	t.Parallel()
	sshtest.Need(t, "ssh")
	env := map[string]string{"SSH_AUTH_SOCK": "/usual", "OTHER": "/other"}
	for lines, want := range map[string]string{
		"":                                     "",
		"ForwardAgent no":                      "",
		"ForwardAgent yes":                     "/usual",
		"ForwardAgent /run/%h.sock":            "/run/forge.sock",
		"ForwardAgent $OTHER":                  "/other",
		"ForwardAgent $UNSET":                  "",
		"ForwardAgent yes\nIdentityAgent /id":  "/id",
		"ForwardAgent yes\nIdentityAgent none": "",
		"Host gw\nForwardAgent yes":            "",
	} {
		config := t.TempDir() + "/config"
		write(t, config, lines+"\n")
		h, err := resolve(t.Context(), config, route{{host: "forge"}})
		require.NoError(t, err)
		link := &Link{last: &connection{hop: h}}
		assert.Equal(t, want, link.AgentToForward(func(name string) string { return env[name] }), lines)
	}
}

func TestTheAgentServesOnlyWhileASessionThatWasLentItRuns(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{Gateways: 1})
	socket := l.agentWith("agent", l.keygen("git", "-C", "for-git"))
	link := l.logsIn()
	for range 2 {
		output, exit := l.output(link, Command{Line: "ssh-add -L | tee key.pub && ssh-add -T key.pub", Agent: socket})
		assert.Contains(t, output, "for-git")
		assert.Equal(t, Exit{}, exit)

		// sshd gives its socket to this session too.
		output, _ = l.output(link, Command{Line: `test -S "$SSH_AUTH_SOCK" && echo has a socket; ssh-add -L`})
		assert.Contains(t, output, "has a socket")
		assert.NotContains(t, output, "for-git")
	}
}

func TestTheAgentKnowsThatItIsForwarded(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{Gateways: 1})
	write(t, l.path("hosts"),
		"forge "+read(t, l.forge().HostKey+".pub")+"git "+read(t, l.Hops[0].HostKey+".pub"))
	limited := func(name string, limits ...string) string {
		return l.agentWith(name+".sock", append(limits, "-H", l.path("hosts"), l.keygen(name, "-C", name))...)
	}
	direct, onward := limited("from-here", "-h", "git"), limited("from-forge", "-h", "forge", "-h", "forge>git")
	original := read(t, l.Config)
	for _, exchange := range []string{"curve25519-sha256", "diffie-hellman-group-exchange-sha256"} {
		l.Configure("KexAlgorithms " + exchange)
		write(t, l.Config, original)
		link := l.logsIn()
		output, _ := l.output(link, Command{Line: "ssh-add -L", Agent: direct})
		assert.Contains(t, output, "no identities", exchange)
		output, _ = l.output(link, Command{Line: "ssh-add -L", Agent: onward})
		assert.Contains(t, output, "from-forge", exchange)
	}
}

func TestTheAgentOutlastsOneOfTwoLoans(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	socket := l.agentWith("agent", l.keygen("git", "-C", "for-git"))
	link := l.logsIn()
	first, err := link.Start(Command{Line: "cat; ssh-add -L", Agent: socket})
	require.NoError(t, err)
	l.output(link, Command{Line: "true", Agent: socket})
	require.NoError(t, first.Stdin().Close())
	readUntil(t, bufio.NewScanner(first.Stdout()), "for-git")
}

func TestControlMasterForwardsItsOwnAgent(t *testing.T) {
	t.Parallel()
	l := startReal(t, sshtest.Options{})
	l.prefer("ForwardAgent yes\nIdentityAgent %s", l.agentWith("agent", l.keygen("git", "-C", "for-git")))
	l.master("forge")
	link := l.logsIn()
	output, _ := l.output(link, Command{Line: "ssh-add -L", Agent: link.AgentToForward(os.Getenv)})
	assert.Contains(t, output, "for-git")
	assert.Equal(t, 1, l.Logins())
}
