//go:build !linux

package gdbproxy

import "net"

// sameUser cannot tell here.
func sameUser(net.Conn) bool { return true }
