// Package private listens where only this user can connect.
package private

import (
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// Socket listens on a Unix socket, in a folder of its own that goes when it is closed.
// The listener's Addr is the path to connect to.
func Socket(name string) (net.Listener, error) {
	// A socket's path may have about 100 bytes, which TMPDIR on a cluster or a Mac can use up.
	parent := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), os.TempDir())
	info, err := os.Stat(parent)
	usable := err == nil && info.IsDir() && len(parent) <= 60
	if !usable && runtime.GOOS != "windows" {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "slipway-")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(folder, name))
	if err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	return socket{listener, folder}, nil
}

type socket struct {
	net.Listener
	folder string
}

func (s socket) Close() error { return errors.Join(s.Listener.Close(), os.RemoveAll(s.folder)) }
