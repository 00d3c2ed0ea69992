package private

import (
	"context"
	"crypto/rand"
	"net"
	"os/user"

	"github.com/Microsoft/go-winio"
)

// Listen is Socket, or on Windows a named pipe.
func Listen(name string) (net.Listener, error) {
	self, err := user.Current()
	if err != nil {
		return nil, err
	}
	// The pipe's list of users has this one alone, and inherits none.
	config := &winio.PipeConfig{
		SecurityDescriptor: "D:P(A;;GA;;;" + self.Uid + ")",
		// Without buffers, two ends that both begin by writing would wait for each other.
		InputBufferSize:  64 << 10,
		OutputBufferSize: 64 << 10,
	}
	return winio.ListenPipe(`\\.\pipe\slipway-`+name+"-"+rand.Text(), config)
}

// Dial connects to the address of a listener from Listen.
func Dial(ctx context.Context, address string) (net.Conn, error) {
	return winio.DialPipeContext(ctx, address)
}
