// Package loopback keeps TCP on loopback to one user, as far as the system tells who owns a socket.
// Only Linux does. Root counts as the user: it can act as anybody, and Docker and WSL pass connections on as root.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"time"
)

// addresses are those that the name localhost stands for, in the order in which they are tried.
var addresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// The errors of ownerOf.
var (
	errNoSocket   = errors.New("no process has such a socket")
	errCannotTell = errors.New("the system does not tell who owns a socket")
)

// ErrNoServer is the error for a port on which nothing listens.
var ErrNoServer = errors.New("nothing listens on the port")

// OtherUser is the error for a socket that is another user's.
type OtherUser struct{ UID int }

// Error returns the user's name, or else number.
func (o OtherUser) Error() string {
	if account, err := user.LookupId(strconv.Itoa(o.UID)); err == nil {
		return "the user " + account.Username
	}
	return fmt.Sprint("the user ", o.UID)
}

// check returns nil if a socket is this user's, or if the system cannot tell. For a listener, remote is zero.
func check(local, remote netip.AddrPort) error {
	uid, err := ownerOf(local, remote)
	switch {
	case errors.Is(err, errCannotTell):
		return nil
	case err != nil:
		return err
	case uid != os.Geteuid() && uid != 0:
		return OtherUser{UID: uid}
	}
	return nil
}

// CheckPeer fails unless a process of this user's holds the other end of a connection.
// An end that has been closed has no owner any more, and so fails too.
func CheckPeer(conn net.Conn) error {
	plain := func(address net.Addr) netip.AddrPort {
		both := address.(*net.TCPAddr).AddrPort()
		return netip.AddrPortFrom(both.Addr().Unmap(), both.Port())
	}
	return check(plain(conn.RemoteAddr()), plain(conn.LocalAddr()))
}

// Servers returns the addresses at which this user listens on a port, without connecting to them.
// If there is none, the error is an OtherUser or ErrNoServer. Where the system cannot tell, it returns all.
func Servers(port int) (own []netip.AddrPort, err error) {
	failure := ErrNoServer
	for _, address := range addresses {
		server := netip.AddrPortFrom(address, uint16(port))
		err := check(server, netip.AddrPort{})
		if err == nil {
			own = append(own, server)
		} else if !errors.Is(err, errNoSocket) {
			failure = err
		}
	}
	if own == nil {
		return nil, failure
	}
	return own, nil
}

// Dial connects to this user's server on a port. It fails as Servers does.
func Dial(ctx context.Context, port int) (*net.TCPConn, error) {
	servers, err := Servers(port)
	if err != nil {
		return nil, err
	}
	for _, server := range servers {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", server.String())
		if err != nil {
			continue
		}
		// The port may have changed hands meanwhile. A server that takes one client may also have stopped listening.
		if other, ok := errors.AsType[OtherUser](check(server, netip.AddrPort{})); ok {
			_ = conn.Close()
			return nil, other
		}
		return conn.(*net.TCPConn), nil
	}
	return nil, ErrNoServer
}

// Listen listens on a port of 127.0.0.1, or with 0 on any. If the machine has ::1, it takes the same port there:
// a browser tries that first for localhost, and must not find another program.
func Listen(port int) (listeners []net.Listener, err error) {
	for range 10 {
		listeners, err = listenOnBoth(port)
		if err == nil || port != 0 {
			break
		}
	}
	return listeners, err
}

func listenOnBoth(port int) ([]net.Listener, error) {
	if port != 0 && isShadowing(port) {
		return nil, errors.New("another program listens there")
	}
	first, err := listen(addresses[0], port)
	if err != nil {
		return nil, err
	}
	second, err := listen(addresses[1], first.Addr().(*net.TCPAddr).Port)
	if err == nil {
		return []net.Listener{first, second}, nil
	}
	other, errAny := listen(addresses[1], 0)
	if hasIPv6 := errAny == nil; hasIPv6 {
		_, _ = other.Close(), first.Close()
		return nil, err
	}
	return []net.Listener{first}, nil
}

func listen(address netip.Addr, port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", netip.AddrPortFrom(address, uint16(port)).String())
	if failed, ok := errors.AsType[*os.SyscallError](err); ok {
		return nil, failed.Err
	}
	return listener, err
}

// isShadowing reports whether a listener on a port would take the clients of a program that listens on all
// addresses. Linux refuses such a listener, but macOS and Windows allow it.
func isShadowing(port int) bool {
	if runtime.GOOS == "linux" {
		return false
	}
	conn, err := net.DialTimeout("tcp", netip.AddrPortFrom(addresses[0], uint16(port)).String(), 200*time.Millisecond)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// Network returns a text that two processes have in common only if they share their loopback ports.
// It is empty if the system does not tell.
func Network() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	return string(boot) + namespace
}
