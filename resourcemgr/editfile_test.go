package resourcemgr_test

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/simtest"
)

func TestAnEditKeepsAFilesModeAndSparesOneThatIsReadOnly(t *testing.T) {
	simtest.Test(t, func(t *testing.T, w *simtest.World) {
		file := w.Path("slipway.toml")
		addLine := func(text []byte) ([]byte, error) { return append(text, "line\n"...), nil }
		require.NoError(t, w.EditFile(file, addLine))
		require.NoError(t, os.Chmod(file, 0o640))
		before, err := os.Stat(file)
		require.NoError(t, err)
		require.NoError(t, w.EditFile(file, addLine))
		after, err := os.Stat(file)
		require.NoError(t, err)
		assert.Equal(t, before.Mode(), after.Mode())

		require.ErrorIs(t, w.EditFile(file, func([]byte) ([]byte, error) { return nil, io.EOF }), io.EOF)
		require.NoError(t, os.Chmod(file, 0o440))
		w.Fails(w.EditFile(file, addLine), fault.Conflict, "is read-only")
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, "line\nline\n", string(text))
	})
}
