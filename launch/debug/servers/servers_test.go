package servers_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/launch/activity"
	"slipway/launch/debug/editors"
	"slipway/launch/debug/servers"
	"slipway/launch/internal/launchtest"
	"slipway/launch/rankset"
)

func TestMain(m *testing.M) { launchtest.Main(m) }

func TestAnEditorsGDBReachesARemoteRank(t *testing.T) {
	launchtest.Need(t, "gdbserver")
	e := launchtest.NewDebugging(t)
	e.AddRemote()
	job := e.Submit(fmt.Sprintf("manager = 'remote'\nprogram = './main'\ncwd = %q\ndebug.mode = 'server'", e.Dir))

	request := servers.Request{ID: job.ID, Format: editors.GDB, Ranks: rankset.Of(1)}
	_, err := e.Servers.Configurations(t.Context(), request, activity.Ignore)
	require.ErrorContains(t, err, "has no gdbserver for rank 1")

	request.Ranks = nil
	found, err := e.Servers.Configurations(t.Context(), request, activity.Ignore)
	require.NoError(t, err)
	assert.NotEqual(t, filepath.Join(e.Dir, "main"), found.Program, "gdb reads a copy")
	require.Len(t, found.Files, 1)
	commands := e.Write("commands.gdb", found.Files[0].Text+"\nbreak main\ncontinue\nset var answer = 5\ncontinue\n")
	output, err := exec.CommandContext(t.Context(), "gdb", "-nx", "-batch", "-x", commands).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, new(5), e.Wait(job.ID).ExitCode, "%s", output)
}

func TestOnlyAJobInTheModeServerHasConfigurations(t *testing.T) {
	e := launchtest.New(t)
	request := servers.Request{ID: e.Run("program = 'true'").ID}
	_, err := e.Servers.Configurations(t.Context(), request, activity.Ignore)
	assert.Equal(t, []string{"format"}, launchtest.Keys(err))
	request.Format = editors.GDB
	_, err = e.Servers.Configurations(t.Context(), request, activity.Ignore)
	assert.ErrorContains(t, err, "has no gdbservers")
}
