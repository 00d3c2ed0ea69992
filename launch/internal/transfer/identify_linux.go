package transfer

import (
	"io/fs"
	"syscall"
	"time"
)

// identify returns where a file is, and when it last changed in any way: unlike
// the time of modification, cp -p and tar cannot set that back.
func identify(info fs.FileInfo) (device, inode uint64, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	return uint64(stat.Dev), stat.Ino, time.Unix(stat.Ctim.Unix()) //nolint:unconvert // Dev is narrower on some processors.
}
