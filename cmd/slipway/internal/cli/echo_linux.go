package cli

import "golang.org/x/sys/unix"

// These are the requests that read and write a terminal's modes.
const getModes, setModes = unix.TCGETS, unix.TCSETS
