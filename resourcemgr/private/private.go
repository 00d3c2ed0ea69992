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
	if runtime.GOOS == "windows" {
		return socketIn(parent, name)
	}
	if len(parent) <= 60 && filepath.IsAbs(parent) {
		// This fails after su, which leaves the variables of another user, and on a file system without sockets.
		if listener, err := socketIn(parent, name); err == nil {
			return listener, nil
		}
	}
	return socketIn("/tmp", name)
}

func socketIn(parent, name string) (net.Listener, error) {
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
