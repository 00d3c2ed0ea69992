package relay

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/debug/internal/proc"
)

func TestOnlyTheProcessThatIsMeantPasses(t *testing.T) {
	cmd := exec.Command("cat")
	cmd.Env = []string{"SLIPWAY_JOB=a.token@3", "SLIPWAY_RANK=1"}
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	// Its environment shows once it runs.
	_, err = input.Write([]byte("x"))
	require.NoError(t, err)
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)
	pid := cmd.Process.Pid

	assert.NoError(t, Target{PID: pid, Started: proc.ReadStat(pid).Started}.verify())
	assert.NoError(t, Target{PID: pid, Job: "a.token@3", Rank: new(1)}.verify())
	assert.ErrorIs(t, Target{PID: pid, Started: "1"}.verify(), ErrOtherProcess)
	assert.ErrorIs(t, Target{PID: pid, Job: "a.token@3", Rank: new(0)}.verify(), ErrOtherProcess)
	assert.ErrorIs(t, Target{PID: pid, Job: "a.token@4", Rank: new(1)}.verify(), ErrOtherProcess)

	require.NoError(t, input.Close())
	require.NoError(t, cmd.Wait())
	assert.ErrorIs(t, Target{PID: pid, Job: "a.token@3"}.verify(), ErrGone)
}

func TestAJobsShellIsKnownByTheFilesThatItHolds(t *testing.T) {
	task := Target{Job: "a.token@3"}
	assert.True(t, task.isHeldByScript("/jobs/a.token/job.sh"))
	assert.True(t, task.isHeldByScript("/jobs/a.token/journal.3"))
	assert.False(t, task.isHeldByScript("/jobs/a.token/journal.4"))
	assert.False(t, task.isHeldByScript("/jobs/b.token/job.sh"))
}

func TestAProcessWithoutTheVariablesIsKnownByItsAncestors(t *testing.T) {
	parent := exec.CommandContext(t.Context(), "/bin/sh", "-c", `env -i /bin/sh -c 'echo $$; read -r _'; exit 0`)
	parent.Env = []string{"SLIPWAY_JOB=a.token", "SLIPWAY_RANK=1"}
	input, err := parent.StdinPipe()
	require.NoError(t, err)
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var pid int
	_, err = fmt.Fscan(output, &pid)
	require.NoError(t, err)

	assert.NoError(t, Target{PID: pid, Job: "a.token", Rank: new(1)}.verify())
	assert.ErrorIs(t, Target{PID: pid, Job: "a.token", Rank: new(0)}.verify(), ErrOtherProcess)
	assert.ErrorIs(t, Target{PID: pid, Job: "b.token"}.verify(), ErrOtherProcess)
	require.NoError(t, input.Close())
	require.NoError(t, parent.Wait())
}
