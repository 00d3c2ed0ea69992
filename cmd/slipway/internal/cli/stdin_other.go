//go:build !linux

package cli

import (
	"io/fs"
	"os"
)

// bytesWaiting returns what a pipe holds, on the systems that give that as its size, or else 0.
func bytesWaiting(_ *os.File, info fs.FileInfo) int64 { return info.Size() }
