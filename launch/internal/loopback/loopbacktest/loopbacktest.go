// Package loopbacktest gives tests servers and clients on loopback.
package loopbacktest

import (
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Serve listens until the test ends, and gives each connection to handle, which need not close it.
func Serve(t *testing.T, address string, handle func(*net.TCPConn)) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn.(*net.TCPConn))
			}()
		}
	}()
	return listener
}

// Echo sends back what it gets.
func Echo(conn *net.TCPConn) { _, _ = io.Copy(conn, conn) }

// Port returns a listener's port.
func Port(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// Dial returns a connection that is closed when the test ends.
func Dial(t *testing.T, address string) *net.TCPConn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.(*net.TCPConn)
}

// Exchange sends text to a server that echoes, and checks its answer.
func Exchange(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(conn, text)
	require.NoError(t, err)
	answer := make([]byte, len(text))
	_, err = io.ReadFull(conn, answer)
	require.NoError(t, err)
	require.Equal(t, text, string(answer))
}

// NeedIPv6 skips a test on a machine without ::1.
func NeedIPv6(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip(err)
	}
	require.NoError(t, listener.Close())
}
