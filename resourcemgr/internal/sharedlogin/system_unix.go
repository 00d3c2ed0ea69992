//go:build unix

package sharedlogin

import (
	"io/fs"
	"os"
	"strconv"
	"syscall"
)

func isPrivate(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o077 == 0
}

// waysToDetach returns the attributes, to be tried in turn, that keep a terminal's signals from a process.
func waysToDetach() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }

// hideDescriptors keeps the holder from inheriting the pipes and locks that Slipway itself was handed, since whoever
// handed them over would wait for the login's end.
func hideDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if descriptor, err := strconv.Atoi(entry.Name()); err == nil && descriptor > 2 {
			syscall.CloseOnExec(descriptor)
		}
	}
}

// socketIsGone reports whether a socket has been removed, as when the user's last desktop session ends.
func socketIsGone(address string) bool {
	_, err := os.Lstat(address)
	return os.IsNotExist(err)
}
