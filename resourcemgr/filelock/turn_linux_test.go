package filelock

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const turnFolderVariable = "FILELOCK_TEST_TURN"

// The test runs itself as the process that has the turn.
func TestAWaiterIsToldWhoHasTheTurn(t *testing.T) {
	if folder := os.Getenv(turnFolderVariable); folder != "" {
		_, err := In(folder).Turn(t.Context(), "a", "job one", func(string) {})
		require.NoError(t, err)
		fmt.Println("taken")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	folder := t.TempDir()
	holder := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), turnFolderVariable+"="+folder)
	_, err := holder.StdinPipe()
	require.NoError(t, err)
	output, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()
	line, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(t, "taken\n", line)

	var told []string
	signals := []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL}
	unlock, err := In(folder).Turn(t.Context(), "a", "job two", func(who string) {
		if len(told) < len(signals) {
			assert.NoError(t, holder.Process.Signal(signals[len(told)]))
			told = append(told, who)
		}
	})
	require.NoError(t, err)
	assert.Equal(t, []string{
		fmt.Sprintf("job one (process %d)", holder.Process.Pid),
		fmt.Sprintf("job one, whose process %d is stopped; resume that with fg or kill -CONT %[1]d", holder.Process.Pid),
	}, told)
	unlock()
	assert.NoFileExists(t, filepath.Join(folder, "a.holder"))
}

func TestAHolderWithoutACardOrOnAnotherMachine(t *testing.T) {
	f := In(t.TempDir())
	defer take(t, f, "a").Unlock()
	firstWords := func() (holder string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := f.Turn(ctx, "a", "job two", func(who string) {
			holder = who
			cancel()
		})
		require.ErrorIs(t, err, context.Canceled)
		return holder
	}
	assert.Equal(t, "another Slipway process", firstWords())
	foreign := fmt.Sprintf(`{"purpose":"job one","hostname":"login2","pid":7,"holder":%q}`, onAnotherMachine)
	require.NoError(t, os.WriteFile(filepath.Join(f.path, "a.holder"), []byte(foreign), 0o600))
	assert.Equal(t, "job one (process 7 on login2)", firstWords())
}
