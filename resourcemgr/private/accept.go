package private

import (
	"errors"
	"net"
	"time"
)

// retryPause keeps a listener that goes on failing from using up a core.
const retryPause = 50 * time.Millisecond

// AcceptAll calls handle with each connection in turn, until the listener is closed. Any other
// failure passes: descriptors may have run out for the moment, or a client have left before its turn.
func AcceptAll(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(retryPause)
			continue
		}
		handle(conn)
	}
}
