package relay

import (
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

	assert.NoError(t, Opening{PID: pid, Started: proc.ReadStat(pid).Started}.verify())
	assert.NoError(t, Opening{PID: pid, Job: "a.token@3", Rank: new(1)}.verify())
	assert.ErrorIs(t, Opening{PID: pid, Started: "1"}.verify(), ErrStranger)
	assert.ErrorIs(t, Opening{PID: pid, Job: "a.token@3", Rank: new(0)}.verify(), ErrStranger)
	assert.ErrorIs(t, Opening{PID: pid, Job: "a.token@4", Rank: new(1)}.verify(), ErrStranger)

	require.NoError(t, input.Close())
	require.NoError(t, cmd.Wait())
	assert.ErrorIs(t, Opening{PID: pid, Job: "a.token@3"}.verify(), ErrGone)
}
