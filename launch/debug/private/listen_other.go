//go:build !windows

package private

import "net"

// Listen is Socket, or on Windows a named pipe.
func Listen(name string) (net.Listener, error) { return Socket(name) }
