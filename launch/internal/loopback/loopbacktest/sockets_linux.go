package loopbacktest

import (
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// OtherUID is the user of AsAnotherUser, who has no account.
const OtherUID = 54321

// AsAnotherUser makes the sockets that open creates belong to OtherUID. It skips the test unless that runs as root.
func AsAnotherUser(t *testing.T, open func()) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, unix.Setfsuid(OtherUID))
	defer func() { require.NoError(t, unix.Setfsuid(0)) }()
	open()
}

// Reserve returns a port of 127.0.0.1 on which nothing listens, and which the system gives to nobody who asks for any.
func Reserve(t *testing.T) int {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = unix.Close(socket) })
	require.NoError(t, unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
	require.NoError(t, unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := unix.Getsockname(socket)
	require.NoError(t, err)
	return address.(*unix.SockaddrInet4).Port
}
