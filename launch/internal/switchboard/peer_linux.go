package switchboard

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
	spell := func(address net.Addr) string {
		tcp := address.(*net.TCPAddr)
		return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(tcp.IP.To4()), tcp.Port)
	}
	theirs, ours, listed := spell(conn.RemoteAddr()), spell(conn.LocalAddr()), false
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
				// A socket that has been closed has no inode, and shows as root's.
				if listed = true; is(fields[local], theirs) && is(fields[remote], ours) && fields[inode] != "0" {
					return fields[uid] == strconv.Itoa(os.Geteuid())
				}
			}
		}
	}
	return !listed
}

// is also knows an address as an IPv6 socket has it.
func is(field, address string) bool {
	return field == address || field == fmt.Sprintf("%016X%08X", 0, binary.NativeEndian.Uint32([]byte{0, 0, 0xff, 0xff}))+address
}
