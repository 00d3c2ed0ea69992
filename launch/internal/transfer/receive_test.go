package transfer

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhatIsReceivedJoinsAnEarlierCopyOnlyWhenItIsWhole(t *testing.T) {
	parent := t.TempDir()
	to := filepath.Join(parent, "profile")
	receive := func(name string, failure error) error {
		return Receive(to, func(folder string) error {
			require.NoError(t, os.Mkdir(filepath.Join(folder, "ranks"), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(folder, "ranks", name), nil, 0o600))
			return failure
		})
	}
	require.NoError(t, receive("0", nil))
	require.ErrorIs(t, receive("1", io.ErrUnexpectedEOF), io.ErrUnexpectedEOF)
	require.NoError(t, receive("2", nil))

	names, err := fs.Glob(os.DirFS(parent), "*/*/*")
	require.NoError(t, err)
	require.Equal(t, []string{"profile/ranks/0", "profile/ranks/2"}, names)
}
