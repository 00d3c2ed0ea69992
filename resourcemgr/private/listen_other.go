//go:build !windows

package private

import (
	"context"
	"net"
)

// Listen is Socket, or on Windows a named pipe.
func Listen(name string) (net.Listener, error) { return Socket(name) }

// Dial connects to the address of a listener from Listen.
func Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", address)
}
