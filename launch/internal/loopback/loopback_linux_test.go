package loopback

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	lt "slipway/launch/internal/loopback/loopbacktest"
)

// eachLookup runs a test with both ways of finding a socket's owner.
func eachLookup(t *testing.T, test func(*testing.T)) {
	original := kernelAnswers
	defer func() { kernelAnswers = original }()
	t.Run("sock_diag", func(t *testing.T) {
		if !kernelAnswers() {
			t.Skip("this kernel has no tcp_diag")
		}
		test(t)
	})
	kernelAnswers = func() bool { return false }
	t.Run("tables", test)
}

func TestAServerIsFoundAtWhicheverAddressItHas(t *testing.T) {
	lt.NeedIPv6(t)
	eachLookup(t, func(t *testing.T) {
		for _, test := range []struct{ network, host, want string }{
			{"tcp4", "127.0.0.1", "127.0.0.1"},
			{"tcp6", "[::1]", "::1"},
		} {
			port := lt.Reserve(t)
			listener, err := net.Listen(test.network, fmt.Sprint(test.host, ":", port))
			require.NoError(t, err)
			found, err := Servers(port)
			require.NoError(t, err)
			assert.Equal(t, []netip.AddrPort{netip.AddrPortFrom(netip.MustParseAddr(test.want), uint16(port))}, found)
			conn, err := Dial(t.Context(), port)
			require.NoError(t, err)
			require.NoError(t, listener.Close())
			require.NoError(t, conn.Close())
			_, err = Dial(t.Context(), port)
			assert.ErrorIs(t, err, ErrNoServer)
		}
	})
}

func TestTheTablesShowAListenerOnAllAddresses(t *testing.T) {
	const all4, all6 = "00000000:22B8", "00000000000000000000000000000000:22B8"
	assert.Subset(t, tableForms(netip.MustParseAddrPort("127.0.0.1:8888"), true), []string{all4, all6})
	assert.Contains(t, tableForms(netip.MustParseAddrPort("[::1]:8888"), true), all6)
	assert.NotContains(t, tableForms(netip.MustParseAddrPort("[::1]:8888"), true), all4)
}

func TestAnotherUsersServerIsPassedOver(t *testing.T) {
	lt.NeedIPv6(t)
	eachLookup(t, func(t *testing.T) {
		var theirs net.Listener
		lt.AsAnotherUser(t, func() { theirs = lt.Serve(t, "127.0.0.1:0", func(*net.TCPConn) { t.Error("connected") }) })
		port := lt.Port(theirs)
		_, err := Dial(t.Context(), port)
		assert.Equal(t, OtherUser{UID: lt.OtherUID}, err)

		lt.Serve(t, fmt.Sprint("[::1]:", port), lt.Echo)
		conn, err := Dial(t.Context(), port)
		require.NoError(t, err)
		defer conn.Close()
		lt.Exchange(t, conn, "mine")
	})
}

func TestAPeerMustBeThisUsersAndStillThere(t *testing.T) {
	eachLookup(t, func(t *testing.T) {
		listeners, err := Listen(0)
		require.NoError(t, err)
		for _, listener := range listeners {
			defer listener.Close()
		}
		accept := func(listener net.Listener) net.Conn {
			conn, err := listener.Accept()
			require.NoError(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			return conn
		}
		for _, listener := range listeners {
			client := lt.Dial(t, listener.Addr().String())
			conn := accept(listener)
			assert.NoError(t, CheckPeer(conn))
			require.NoError(t, client.CloseWrite())
			assert.NoError(t, CheckPeer(conn), "half closed")
			require.NoError(t, client.Close())
			assert.ErrorIs(t, CheckPeer(conn), errNoSocket, "a closed socket shows as root's")
		}
		if os.Geteuid() == 0 {
			lt.AsAnotherUser(t, func() { lt.Dial(t, listeners[0].Addr().String()) })
			assert.Equal(t, OtherUser{UID: lt.OtherUID}, CheckPeer(accept(listeners[0])))
		}
	})
}

func TestAPortIsTakenIfEitherAddressOfLocalhostIs(t *testing.T) {
	lt.NeedIPv6(t)
	for _, host := range []string{"127.0.0.1", "[::1]"} {
		port := lt.Reserve(t)
		lt.Serve(t, fmt.Sprint(host, ":", port), lt.Echo)
		_, err := Listen(port)
		assert.ErrorIs(t, err, syscall.EADDRINUSE, host)
	}
}
