//go:build !linux

package switchboard

import "net"

// sameUser cannot tell here.
func sameUser(net.Conn) bool { return true }
