//go:build !linux

package loopback

import "net/netip"

func ownerOf(_, _ netip.AddrPort) (uid int, err error) { return 0, errCannotTell }
