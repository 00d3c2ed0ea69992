//go:build unix

package jobscript

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/shell"
)

// startsAgent is a line of a profile. It notes each agent in ~/agents.
const startsAgent = `eval "$(ssh-agent -s)" >/dev/null; echo "$SSH_AUTH_SOCK $SSH_AGENT_PID" >>~/agents` + "\n"

// likeKeychain saves an agent for later logins.
const likeKeychain = `. ~/.keychain/host-sh; kill -0 "$SSH_AGENT_PID" || { ssh-agent -s >~/.keychain/host-sh; ` +
	`. ~/.keychain/host-sh; echo "$SSH_AUTH_SOCK $SSH_AGENT_PID" >>~/agents; }` + "\n"

const addsKey = "ssh-keygen -q -t ed25519 -N '' -C the-key -f ~/key && ssh-add -q ~/key\n"

// withAgents runs a test of a job whose login shell is given, and ends the agents that it leaves.
func withAgents(t *testing.T, loginShell string, test func(*testJob)) {
	t.Parallel()
	for _, program := range []string{"ssh-agent", loginShell} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("SLIPWAY_TEST_ALL") == "" {
			t.Skipf("%s is not installed", program)
		}
	}
	j := &testJob{T: t, shell: []string{"/bin/sh"}, id: "1"}
	j.Spec = Spec{Folder: "job.x", NativeID: `"$ID"`, Shell: loginShell, Setup: []string{"true"}}
	j.moveTo(t.TempDir())
	t.Cleanup(func() {
		for _, pid := range j.liveAgents() {
			_ = exec.Command("/bin/sh", "-c", `kill "$0"`, pid).Run()
		}
	})
	test(j)
}

// liveAgents returns the pids of those in ~/agents that have not removed their sockets.
func (j *testJob) liveAgents() (pids []string) {
	for line := range strings.Lines(j.read(j.root, "agents")) {
		socket, pid, _ := strings.Cut(strings.TrimSpace(line), " ")
		if _, err := os.Stat(socket); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (j *testJob) awaitAgents(started, left int) {
	j.Helper()
	require.Equal(j, started, strings.Count(j.read(j.root, "agents"), "\n"))
	require.Eventually(j, func() bool { return len(j.liveAgents()) == left }, time.Minute, 20*time.Millisecond)
}

// usersAgent runs code that starts an agent before the job, and returns that agent's variables.
func (j *testJob) usersAgent(code string) []string {
	login := exec.Command("bash", "-c", "{\n"+code+"} >/dev/null 2>&1; env | grep ^SSH_A")
	login.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + j.root}
	output, err := login.Output()
	require.NoError(j, err)
	return strings.Fields(string(output))
}

// awaitWatchers waits until nothing is left that could still end an agent.
func (j *testJob) awaitWatchers() {
	for line := range strings.Lines(j.read(j.root, "agents")) {
		pattern := "kill -0 " + strings.Fields(line)[1] + ";"
		require.Eventually(j, func() bool { return exec.Command("pgrep", "-f", pattern).Run() != nil },
			time.Minute, 50*time.Millisecond)
	}
}

func TestAProfilesAgentServesTheJobAndEndsWithIt(t *testing.T) {
	for loginShell, profile := range map[string]string{"bash": ".profile", "dash": ".profile", "zsh": ".zprofile"} {
		t.Run(loginShell, func(t *testing.T) {
			withAgents(t, loginShell, func(j *testJob) {
				j.write(filepath.Join(j.root, profile), startsAgent+addsKey)
				assert.Contains(j, j.run("ssh-add -l").stdout, "the-key")
				j.awaitAgents(1, 0)
			})
		})
	}
}

func TestTheAgentOfCshEndsWithTheJob(t *testing.T) {
	withAgents(t, "tcsh", func(j *testJob) {
		j.write(filepath.Join(j.root, ".cshrc"),
			"eval `ssh-agent -c` >/dev/null\necho \"$SSH_AUTH_SOCK $SSH_AGENT_PID\" >>~/agents\n")
		assert.Equal(j, "The agent has no identities.\n", j.run("ssh-add -l").stdout)
		j.awaitAgents(1, 0)
	})
}

func TestAgentsEndAfterASetupThatReadsTheProfileAgainAndFails(t *testing.T) {
	withAgents(t, "bash", func(j *testJob) {
		j.write(filepath.Join(j.root, ".profile"), startsAgent)
		j.Setup = []string{". ~/.profile; false"}
		assert.True(j, j.run("true").End.InSetup)
		j.awaitAgents(2, 0)
	})
}

func TestTheAgentEndsWithAJobWhoseGroupIsKilled(t *testing.T) {
	withAgents(t, "bash", func(j *testJob) {
		if _, err := exec.LookPath("setsid"); err != nil {
			t.Skip("setsid is not installed")
		}
		j.write(filepath.Join(j.root, ".profile"), startsAgent)
		j.Program = shell.Words("/bin/sh", "-c", "kill -s KILL 0")
		j.stage()
		j.start()
		j.awaitAgents(1, 0)
	})
}

func TestAnEmptyAgentOfTheProfileDoesNotHideTheUsers(t *testing.T) {
	withAgents(t, "bash", func(j *testJob) {
		j.env = j.usersAgent(startsAgent + addsKey)
		j.write(filepath.Join(j.root, ".profile"), startsAgent)
		assert.Contains(j, j.run("ssh-add -l").stdout, "the-key")
		j.awaitWatchers()
		j.awaitAgents(2, 1)
		assert.Contains(j, j.env, "SSH_AGENT_PID="+j.liveAgents()[0])
	})
}

func TestAnAgentThatIsSavedForOtherLoginsIsLeftAlone(t *testing.T) {
	withAgents(t, "bash", func(j *testJob) {
		j.write(filepath.Join(j.root, ".keychain/host-sh"), "")
		j.write(filepath.Join(j.root, ".profile"), likeKeychain)
		j.run("true")
		j.awaitWatchers()
		j.awaitAgents(1, 1)
	})
}

func TestAnAgentThatWasThereIsLeftAlone(t *testing.T) {
	withAgents(t, "bash", func(j *testJob) {
		j.write(filepath.Join(j.root, ".profile"), "export "+strings.Join(j.usersAgent(startsAgent), " "))
		assert.Equal(j, "The agent has no identities.\n", j.run("ssh-add -l").stdout)
		j.awaitWatchers()
		j.awaitAgents(1, 1)
	})
}

func TestTheCodeThatEndsAnAgentMeansTheSameToEveryShell(t *testing.T) {
	assert.NotRegexp(t, `['!\\\n]|ssh-agent`, EndAgentCode())
}
