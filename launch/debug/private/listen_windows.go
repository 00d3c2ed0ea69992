package private

import (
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
	config := &winio.PipeConfig{SecurityDescriptor: "D:P(A;;GA;;;" + self.Uid + ")"}
	return winio.ListenPipe(`\\.\pipe\slipway-`+name+"-"+rand.Text(), config)
}
