//go:build linux

package ssh

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/e2e/internal/remotetest"
	st "slipway/e2e/internal/slipwaytest"
	"slipway/resourcemgr/sshtest"
)

func TestSSHForwardsTheAgentToBuildsAndInteractiveJobsAndLeavesNoOther(t *testing.T) {
	l := remotetest.OverSSH(t, sshtest.Options{Gateways: 1}, M{"setup": "export SITE=1"})
	socket := filepath.Join(filepath.Dir(l.Chain.Config), "agent")
	agent := exec.Command("ssh-agent", "-D", "-a", socket)
	require.NoError(t, agent.Start())
	t.Cleanup(func() { _, _ = agent.Process.Kill(), agent.Wait() })
	st.Until(t, "the agent", func() bool {
		add := exec.Command("ssh-add", l.Chain.Key)
		add.Env = append(os.Environ(), "SSH_AUTH_SOCK="+socket)
		return add.Run() == nil
	})
	l.Chain.Prefer("ForwardAgent " + socket)
	l.Put(".profile", `eval "$(ssh-agent -s)"`+"\n")

	build := M{"build": M{"command": `ssh-add -l >built && echo "$SSH_AUTH_SOCK" >socket`}}
	batch := l.RunJob(remotetest.Shell("env; SSH_AUTH_SOCK=$(cat socket) ssh-add -l", build))
	require.Contains(t, l.Get("built"), "sshtest")
	assert.NotContains(t, batch.Stdout, "sshtest (ED25519)")
	assert.NotContains(t, batch.Stdout, filepath.Dir(l.Get("socket")))

	id := l.Submit(remotetest.Shell("ssh-add -l", M{"interactive": true})).ID
	assert.Equal(t, "completed 0", l.Wait(id).End())
	l.Sees(id, "sshtest (ED25519)")
	st.Until(t, "the end of the profile's agents", func() bool { return !l.Runs("ssh-agent") })
}
