package loopback

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// ownerOf returns the user of the socket that has two addresses. If remote is zero, that is the listener
// that would take a connection to local.
func ownerOf(local, remote netip.AddrPort) (uid int, err error) {
	if kernelAnswers() {
		return askKernel(local, remote)
	}
	return searchTables(local, remote)
}

// kernelAnswers reports whether the kernel has tcp_diag, and lets this process use it. Without that module it finds
// no socket at all, so this asks for the list of the sockets that are in no state, which is empty or an error.
var kernelAnswers = sync.OnceValue(func() bool {
	_, err := exchange(diagRequest{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP}, unix.NLM_F_DUMP)
	return err == nil
})

// socketID, diagRequest and diagReply are inet_diag_sockid, inet_diag_req_v2 and inet_diag_msg of sock_diag(7).
type socketID struct {
	// Ports and addresses are in the network's byte order.
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

type diagRequest struct {
	Family, Protocol, _, _ uint8
	States                 uint32
	ID                     socketID
}

type diagReply struct {
	Family, State, _, _ uint8
	ID                  socketID
	_                   [3]uint32
	UID, Inode          uint32
}

const (
	loopbackInterface = 1
	anyCookie         = ^uint32(0)
	stateListening    = 10
)

// askKernel has the kernel find the socket as it would for a packet. That takes microseconds on any machine.
func askKernel(local, remote netip.AddrPort) (uid int, err error) {
	request := diagRequest{
		Family:   unix.AF_INET6,
		Protocol: unix.IPPROTO_TCP,
		ID:       socketID{Interface: loopbackInterface, Cookie: [2]uint32{anyCookie, anyCookie}},
	}
	if local.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(request.ID.RemotePort[:], remote.Port())
	copy(request.ID.Local[:], local.Addr().AsSlice())
	copy(request.ID.Remote[:], remote.Addr().AsSlice())
	body, err := exchange(request, 0)
	if errors.Is(err, unix.ENOENT) {
		return 0, errNoSocket
	}
	if err != nil {
		return 0, err
	}
	var reply diagReply
	if _, err := binary.Decode(body, binary.NativeEndian, &reply); err != nil {
		return 0, err
	}
	// A socket that has been closed has no inode, and shows as root's. For one that is gone, a listener may be found.
	if reply.Inode == 0 || (reply.State == stateListening) == remote.IsValid() {
		return 0, errNoSocket
	}
	return int(reply.UID), nil
}

// exchange sends a request, and returns the body of the first reply.
func exchange(request diagRequest, flags uint16) ([]byte, error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(socket)
	header := unix.NlMsghdr{
		Len:   uint32(unix.SizeofNlMsghdr + binary.Size(request)),
		Type:  unix.SOCK_DIAG_BY_FAMILY,
		Flags: unix.NLM_F_REQUEST | flags,
	}
	message, _ := binary.Append(nil, binary.NativeEndian, header)
	message, _ = binary.Append(message, binary.NativeEndian, request)
	if err := unix.Sendto(socket, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return nil, err
	}
	// The kernel has replied by the time that the request is sent.
	reply := make([]byte, os.Getpagesize())
	if _, _, err := unix.Recvfrom(socket, reply, unix.MSG_DONTWAIT); err != nil {
		return nil, err
	}
	size, _ := binary.Decode(reply, binary.NativeEndian, &header)
	body := reply[size:]
	hasCode := header.Type == unix.NLMSG_ERROR || header.Type == unix.NLMSG_DONE
	if code := int32(binary.NativeEndian.Uint32(body)); hasCode && code < 0 {
		return nil, unix.Errno(-code)
	}
	return body, nil
}
