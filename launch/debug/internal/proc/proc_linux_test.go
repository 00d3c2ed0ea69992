package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProcessIsReadWhateverItsNameUntilItEnds(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	program, log := folder+"/a) Z 1 (b", folder+"/log"
	require.NoError(t, os.Symlink("/bin/sh", program))
	cmd := exec.Command(program, "-c", `exec 3>"$LOG"; echo; read -r _; exit 0`)
	cmd.Env = []string{"LOG=" + log, "SUM=a=b"}
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)
	pid := cmd.Process.Pid

	stat := ReadStat(pid)
	assert.False(t, stat.Ended())
	assert.Equal(t, os.Getpid(), stat.Parent)
	assert.Equal(t, "a=b", Environment(pid)["SUM"])
	assert.Contains(t, OpenFiles(pid), log)

	require.NoError(t, input.Close())
	require.NoError(t, cmd.Wait())
	assert.True(t, ReadStat(pid).Ended())
	assert.Empty(t, OpenFiles(pid))
}
