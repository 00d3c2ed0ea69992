package gdbproxy

import (
	"bufio"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newProxy(t *testing.T) *Proxy {
	p := New()
	t.Cleanup(p.Close)
	return p
}

// connect stands for a gdb, and sends its first packet.
func connect(t *testing.T, p *Proxy, network, packet string) net.Conn {
	address, err := p.Address(0, network == "tcp")
	require.NoError(t, err)
	conn, err := net.Dial(network, address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = io.WriteString(conn, packet)
	require.NoError(t, err)
	return conn
}

// arrive returns the gdbserver's end of rank 0's stream.
func arrive(p *Proxy) net.Conn {
	stream, server := net.Pipe()
	p.Arrived(0, stream)
	return server
}

func readPacket(t *testing.T, from io.Reader) string {
	packet, err := bufio.NewReader(from).ReadString('#')
	require.NoError(t, err)
	return packet
}

func TestAGdbWaitsForItsRankAndUsesItUp(t *testing.T) {
	for _, network := range []string{"unix", "tcp"} {
		p := newProxy(t)
		gdb := connect(t, p, network, "$qSupported#")
		server := arrive(p)
		assert.Equal(t, "$qSupported#", readPacket(t, server))
		_, err := p.Address(0, false)
		require.ErrorIs(t, err, ErrUsed)

		_, err = io.WriteString(server, "$W00#")
		require.NoError(t, err)
		require.NoError(t, server.Close())
		p.Drain(t.Context())
		// Blanks may come first, which keep gdb waiting.
		assert.Regexp(t, `^ *\$W00#$`, readPacket(t, gdb))
	}
}

func TestAGdbThatLeavesEarlyDoesNotUseUpTheRank(t *testing.T) {
	p := newProxy(t)
	first := connect(t, p, "unix", "$first#")
	require.NoError(t, first.(*net.UnixConn).CloseWrite())
	_, err := io.ReadAll(first)
	require.NoError(t, err)

	server := arrive(p)
	defer server.Close()
	connect(t, p, "unix", "$second#")
	assert.Equal(t, "$second#", readPacket(t, server))
}

func TestARankThatStartsAgainTakesAnotherGdb(t *testing.T) {
	p := newProxy(t)
	for _, packet := range []string{"$first#", "$second#"} {
		server := arrive(p)
		t.Cleanup(func() { _ = server.Close() })
		connect(t, p, "unix", packet)
		assert.Equal(t, packet, readPacket(t, server))
	}
}

func TestCloseRemovesTheSockets(t *testing.T) {
	p := newProxy(t)
	address, err := p.Address(0, false)
	require.NoError(t, err)
	p.Close()
	assert.NoFileExists(t, address)
	_, err = p.Address(0, false)
	assert.ErrorIs(t, err, net.ErrClosed)
}
