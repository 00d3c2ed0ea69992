package gdbproxy

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
)

// sameUser looks the other end of a loopback connection up in the kernel's tables.
// Where those are hidden or empty it cannot tell, and says yes.
func sameUser(conn net.Conn) bool {
	inTableForm := func(address net.Addr) string {
		tcp := address.(*net.TCPAddr)
		return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(tcp.IP.To4()), tcp.Port)
	}
	theirs, ours := inTableForm(conn.RemoteAddr()), inTableForm(conn.LocalAddr())
	listed := false
	// A row can be missed while others come and go.
	for range 3 {
		for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
			text, _ := os.ReadFile(table)
			for row := range strings.Lines(string(text)) {
				const local, remote, uid, inode = 1, 2, 7, 9
				fields := strings.Fields(row)
				if len(fields) <= inode || fields[0] == "sl" {
					continue
				}
				listed = true
				// A socket that has been closed has no inode, and shows as root's.
				if isAddress(fields[local], theirs) && isAddress(fields[remote], ours) && fields[inode] != "0" {
					return fields[uid] == strconv.Itoa(os.Geteuid())
				}
			}
		}
	}
	return !listed
}

// isAddress compares a field of the tables with an IPv4 address, which an IPv6 socket has with a prefix.
func isAddress(field, address string) bool {
	prefix := fmt.Sprintf("%016X%08X", 0, binary.NativeEndian.Uint32([]byte{0, 0, 0xff, 0xff}))
	return field == address || field == prefix+address
}
