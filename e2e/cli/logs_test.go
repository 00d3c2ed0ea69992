//go:build unix

package cli

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "slipway/e2e/internal/slipwaytest"
)

func TestLogsWaitsForItsReaderButNotAtCtrlC(t *testing.T) {
	h := st.ParallelHome(t)
	ran := h.Run("run", "--id", "a", "seq", "500000")
	require.Zero(t, ran.Code)
	assert.Len(t, ran.Stdout, 3_388_895)
	assert.Contains(t, h.Run("call", "job/follow", `{"id": "a"}`).Stdout, `"state": "completed"`)

	logs := h.Command("logs", "a")
	pager, err := logs.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, logs.Start())
	_, err = io.ReadFull(pager, make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, logs.Process.Signal(os.Interrupt))
	require.Error(t, logs.Wait())
	assert.Equal(t, 130, logs.ProcessState.ExitCode())
}
