package hosttest

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
)

func TestTheFakeConforms(t *testing.T) { Conform(t, New(t), Home) }

var submit = host.Command{Argv: []string{"sbatch", "job.sh"}, Timeout: time.Hour}

func TestOnlyCommandsThatStartAreRecorded(t *testing.T) {
	h := New(t)
	_, err := h.Run(t.Context(), submit, nil)
	require.ErrorAs(t, err, new(*host.NotInstalled))

	h.Install("sbatch", Fails(1, "no such queue"))
	result, err := h.Run(t.Context(), submit, nil)
	require.NoError(t, err)
	assert.Equal(t, host.Result{ExitCode: 1, Stderr: "no such queue"}, result)
	assert.Equal(t, []Call{{submit, Run}}, h.Calls())
	assert.Equal(t, [][]string{submit.Argv}, h.Ran("sbatch"))
	assert.Empty(t, h.Ran("squeue"))
}

func TestFailCoversTheNamedOperationsUntilItIsHealed(t *testing.T) {
	h := New(t)
	file := host.File{Path: Home + "/file"}
	heal := h.Fail(ErrFullDisk, Write)
	assert.True(t, fault.Is(h.Write(t.Context(), file), fault.Limit))
	assert.False(t, h.Disk.Exists(file.Path))
	assert.NoError(t, h.Remove(t.Context(), file.Path))
	heal()
	assert.NoError(t, h.Write(t.Context(), file))
	assert.True(t, h.Disk.Exists(file.Path))
}

func TestAFailureEndsAWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := New(t)
		time.AfterFunc(time.Hour, func() { h.Fail(ErrUnreachable) })
		assert.Equal(t, ErrUnreachable, h.Watch(t.Context(), Home, nil, nil))
	})
}

func TestAHangLastsUntilTheTimeoutOrTheRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := New(t)
		h.Install("sbatch", Prints("17\n"))
		time.AfterFunc(90*time.Minute, h.Hang(Run))
		start := time.Now()
		_, err := h.Run(t.Context(), submit, nil)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Empty(t, h.Calls())

		_, err = h.Run(t.Context(), submit, nil)
		require.NoError(t, err)
		assert.Equal(t, 90*time.Minute, time.Since(start))
	})
}

func TestACommandWhoseAnswerIsLostHasStillRun(t *testing.T) {
	h := New(t)
	h.Install("sbatch", func(_ context.Context, p *Process) int {
		p.Disk.Append("/tmp/queue", p.Argv[1])
		p.LoseAnswer(ErrUnreachable)
		return 0
	})
	_, err := h.Run(t.Context(), submit, nil)
	assert.Equal(t, ErrUnreachable, err)
	assert.Equal(t, "job.sh", h.Disk.Text("/tmp/queue"))
}

func TestProgramsEndWithTheTest(t *testing.T) {
	var read, waited bool
	synctest.Test(t, func(t *testing.T) {
		h := New(t)
		h.Install("cat", func(_ context.Context, p *Process) int {
			_, _ = io.Copy(p.Stdout, p.Stdin)
			read = true
			return 0
		})
		h.Install("sleep", func(ctx context.Context, _ *Process) int {
			<-ctx.Done()
			waited = true
			return Killed
		})
		_, err := h.Terminal(t.Context(), host.Command{Argv: []string{"cat"}})
		require.NoError(t, err)
		_, err = h.Detach(t.Context(), host.Command{Argv: []string{"sleep"}})
		require.NoError(t, err)
	})
	assert.True(t, read)
	assert.True(t, waited)
}
