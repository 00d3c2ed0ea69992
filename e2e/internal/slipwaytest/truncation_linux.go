package slipwaytest

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// ForbidTruncation has the kernel refuse to shorten a file. Its writer could be killed, or its
// reader come, while it is empty, which is otherwise seen only on a busy disk, and rarely.
func ForbidTruncation(t *testing.T, path string) {
	t.Helper()
	// It is never closed, or the link would lead to whatever got its number next.
	fd, err := unix.MemfdCreate("file", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	require.NoError(t, err)
	_, err = unix.Write(fd, []byte(ReadFile(path)))
	require.NoError(t, err)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
	require.NoError(t, err)
	require.NoError(t, os.Symlink(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd), path+".link"))
	require.NoError(t, os.Rename(path+".link", path))
}
