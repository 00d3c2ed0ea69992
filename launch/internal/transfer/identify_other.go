//go:build !linux && !darwin

package transfer

import (
	"io/fs"
	"time"
)

func identify(info fs.FileInfo) (device, inode uint64, changed time.Time) {
	return 0, 0, info.ModTime()
}
