//go:build unix

package private

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASocketIsPrivateAndGoesWithItsFolder(t *testing.T) {
	// No socket's path could be this long.
	deep := filepath.Join(t.TempDir(), strings.Repeat("x", 120))
	require.NoError(t, os.Mkdir(deep, 0o700))
	t.Setenv("XDG_RUNTIME_DIR", deep)
	listener, err := Listen("rank0")
	require.NoError(t, err)
	conn, err := net.Dial("unix", listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()

	folder := filepath.Dir(listener.Addr().String())
	info, err := os.Stat(folder)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
	require.NoError(t, listener.Close())
	assert.NoDirExists(t, folder)
}

// scriptedListener gives each of its errors in turn, where nil stands for a connection.
type scriptedListener struct {
	net.Listener
	outcomes []error
}

func (l *scriptedListener) Accept() (net.Conn, error) {
	err := l.outcomes[0]
	l.outcomes = l.outcomes[1:]
	return nil, err
}

func TestAcceptAllOutlastsFailuresUntilTheListenerCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accepted := 0
		listener := &scriptedListener{outcomes: []error{nil, syscall.EMFILE, nil, net.ErrClosed, nil}}
		AcceptAll(listener, func(net.Conn) { accepted++ })
		assert.Equal(t, 2, accepted)
	})
}
