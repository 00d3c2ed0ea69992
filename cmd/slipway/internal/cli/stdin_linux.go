package cli

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// bytesWaiting returns what a pipe holds, or 0 if that cannot be told.
func bytesWaiting(pipe *os.File, _ fs.FileInfo) int64 {
	count, _ := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ)
	return int64(count)
}
