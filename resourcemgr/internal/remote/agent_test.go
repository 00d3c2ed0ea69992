//go:build linux

package remote

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/resourcemgr/host"
	"slipway/resourcemgr/host/hosttest"
	"slipway/resourcemgr/sshtest"
)

func agents(chain *sshtest.Chain) []string {
	return slices.DeleteFunc(chain.Processes(), func(line string) bool { return !strings.HasPrefix(line, "ssh-agent") })
}

// daemon starts a program on this machine, and waits for its socket.
func daemon(t *testing.T, socket, program string, args ...string) {
	cmd := exec.Command(program, args...)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.FileExists(t, socket) }, time.Minute, 5*time.Millisecond)
}

// startMaster starts a ControlMaster that links will go through.
func startMaster(t *testing.T, chain *sshtest.Chain) {
	socket := filepath.Join(filepath.Dir(chain.Config), "master")
	chain.Prefer("ControlPath " + socket)
	daemon(t, socket, "ssh", "-F", chain.Config, "-M", "-N", "forge")
}

func TestTheSSHHostConformsThroughAControlMaster(t *testing.T) {
	t.Parallel()
	chain := sshtest.Start(t, sshtest.Options{})
	startMaster(t, chain)
	hosttest.Conform(t, openHost(t, chain), chain.Home)
	assert.Equal(t, 1, chain.Logins())
}

func TestTheAgentsOfStartUpFilesAreNotLeftBehind(t *testing.T) {
	t.Parallel()
	const inSh, inCsh = "eval \"$(ssh-agent -s)\"\n", "eval `ssh-agent -c`\n"
	for name, test := range map[string]struct{ rc, profile, line string }{
		"bash": {".bashrc", ".profile", inSh},
		"zsh":  {".zshenv", ".bash_profile", inSh},
		"tcsh": {".cshrc", ".bash_profile", inCsh},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chain := sshtest.Start(t, sshtest.Options{Shell: name})
			writeHomeFile(t, chain, test.rc, test.line)
			writeHomeFile(t, chain, test.profile, inSh)
			startMaster(t, chain)
			l := open(t, chain)
			h, err := l.Host(t.Context(), "", inSh)
			require.NoError(t, err)
			assert.Equal(t, "\n", output(t, h, sh("echo $SSH_AUTH_SOCK$SSH_AGENT_PID")))
			_, err = l.Host(t.Context(), "", "false")
			require.Error(t, err)
			require.Eventually(t, func() bool { return len(agents(chain)) == 0 }, time.Minute, 20*time.Millisecond)
		})
	}
}

func TestTheAgentOfASessionThatGetsNoScriptIsNotLeftBehind(t *testing.T) {
	t.Parallel()
	chain := sshtest.Start(t, sshtest.Options{})
	writeHomeFile(t, chain, ".bashrc", `eval "$(ssh-agent -s)"`)
	printed, _ := exec.Command("ssh", "-F", chain.Config, "forge", bootstrap).Output()
	require.Contains(t, string(printed), "Agent pid")
	require.Eventually(t, func() bool { return len(agents(chain)) == 0 }, time.Minute, 20*time.Millisecond)
}

func TestAnAgentThatTheUserHadIsKept(t *testing.T) {
	t.Parallel()
	chain := sshtest.Start(t, sshtest.Options{})
	require.NoError(t, exec.Command("ssh", "-F", chain.Config, "forge", "ssh-agent -s >agent.env").Run())
	writeHomeFile(t, chain, ".bashrc", ". ~/agent.env\n")
	writeHomeFile(t, chain, ".profile", ". ~/agent.env\n")
	h, err := open(t, chain).Host(t.Context(), "", "true")
	require.NoError(t, err)
	assert.Equal(t, "The agent has no identities.\n", output(t, h, sh("ssh-add -l")))
}

func TestOnlyWhatIsOfferedTheAgentLearnsOfIt(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"direct", "through a master"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			chain := sshtest.Start(t, sshtest.Options{})
			socket := filepath.Join(filepath.Dir(chain.Config), "agent")
			daemon(t, socket, "ssh-agent", "-D", "-a", socket)
			chain.Prefer("ForwardAgent yes", "IdentityAgent "+socket)
			if way != "direct" {
				startMaster(t, chain)
			}
			l := open(t, chain)
			h, err := l.Host(t.Context(), "", "")
			require.NoError(t, err)
			stream := func(script string, offer host.AgentOffer) string {
				var stdout strings.Builder
				_, err := h.Stream(t.Context(), script, offer, nil, &stdout)
				require.NoError(t, err)
				return stdout.String()
			}
			assert.Equal(t, "The agent has no identities.\n", stream("ssh-add -l", host.AgentOffer{Env: os.Environ()}))

			// From now on, sshd gives its socket to every session.
			assert.NotContains(t, stream("env", host.NoAgent), "/agent.")
			h, err = l.Host(t.Context(), "", "true")
			require.NoError(t, err)
			assert.NotContains(t, output(t, h, sh("env")), "/agent.")
		})
	}
}
