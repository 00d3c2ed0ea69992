package loopback

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// searchTables is ownerOf for a kernel without tcp_diag. It reads the list of all sockets, which is slow on a
// busy machine. Where that is hidden or empty, it cannot tell.
func searchTables(local, remote netip.AddrPort) (uid int, err error) {
	// A row can be missed while others come and go.
	for range 3 {
		rows := readTables()
		if len(rows) == 0 {
			return 0, errCannotTell
		}
		for _, form := range tableForms(local, !remote.IsValid()) {
			for _, row := range rows {
				if row.local == form && row.leadsTo(remote) {
					return row.uid, nil
				}
			}
		}
	}
	return 0, errNoSocket
}

// row is a socket in /proc/net/tcp or tcp6.
type row struct {
	local, remote string
	listening     bool
	uid           int
}

func (r row) leadsTo(remote netip.AddrPort) bool {
	if !remote.IsValid() {
		return r.listening
	}
	return slices.Contains(tableForms(remote, false), r.remote)
}

// readTables leaves out the sockets that have been closed, which have no inode, and show as root's.
func readTables() (rows []row) {
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			const local, remote, state, owner, inode = 1, 2, 3, 7, 9
			fields := strings.Fields(line)
			if len(fields) <= inode || fields[inode] == "0" {
				continue
			}
			if uid, err := strconv.Atoi(fields[owner]); err == nil {
				rows = append(rows, row{fields[local], fields[remote], fields[state] == "0A", uid})
			}
		}
	}
	return rows
}

// tableForms returns the ways in which the tables may show an address, with those first that the kernel prefers.
// An IPv6 socket shows an IPv4 address with a prefix, and a listener may be on all addresses.
func tableForms(address netip.AddrPort, listener bool) (forms []string) {
	hosts := []netip.Addr{address.Addr(), netip.AddrFrom16(address.Addr().As16())}
	if listener && address.Addr().Is4() {
		hosts = append(hosts, netip.IPv4Unspecified())
	}
	if listener {
		hosts = append(hosts, netip.IPv6Unspecified())
	}
	for _, host := range hosts {
		var form string
		for word := range slices.Chunk(host.AsSlice(), 4) {
			form += fmt.Sprintf("%08X", binary.NativeEndian.Uint32(word))
		}
		forms = append(forms, fmt.Sprintf("%s:%04X", form, address.Port()))
	}
	return forms
}
