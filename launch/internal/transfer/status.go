package transfer

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

type kind byte

const (
	kindFile   kind = 'f'
	kindFolder kind = 'd'
	kindLink   kind = 'l'
	kindOther  kind = '?'
)

// stamp tells one version of a file on the host from another. A rename keeps it.
type stamp struct {
	kind           kind
	size, modified int64
}

// status is what the host says of a path. The zero value stands for an absent one.
type status struct {
	stamp
	mode          fs.FileMode
	device, inode uint64
	// line is the record as stat printed it.
	line string
}

// terminator ends each record, from the host and in the manifest. No clean path holds it.
const terminator = "//\n"

// parseStatus reads a record from the describe function of prelude.sh.
func parseStatus(line string) (name string, s status, ok bool) {
	var fields [5]string
	name, ok = split(line, fields[:])
	mode, err := strconv.ParseUint(fields[0], 16, 32)
	if !ok || err != nil {
		return "", status{}, false
	}
	s = status{line: line, mode: fs.FileMode(mode).Perm()}
	switch mode >> 12 {
	case 0x8:
		s.kind = kindFile
	case 0x4:
		s.kind = kindFolder
	case 0xa:
		s.kind = kindLink
	default:
		s.kind = kindOther
	}
	s.size, _ = strconv.ParseInt(fields[1], 10, 64)
	s.device, _ = strconv.ParseUint(fields[2], 10, 64)
	s.inode, _ = strconv.ParseUint(fields[3], 10, 64)
	whole, _, _ := strings.Cut(fields[4], ".")
	fraction, _, _ := strings.Cut(fields[4][strings.LastIndexByte(fields[4], '.')+1:], " ")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	nanoseconds, _ := strconv.ParseInt(fraction, 10, 64)
	s.modified = seconds*int64(time.Second) + nanoseconds
	return strings.TrimPrefix(name, "./"), s, true
}

// split fills fields from the start of a record, and returns the path that ends it.
func split(line string, fields []string) (rest string, ok bool) {
	for i := range fields {
		fields[i], line, ok = strings.Cut(line, "/")
	}
	return line, ok
}

func parseStatuses(text string, into map[string]status) {
	for line := range strings.SplitSeq(text, terminator) {
		if name, s, ok := parseStatus(line); ok {
			into[name] = s
		}
	}
}

// isSameFile reports whether a local file is this very file, as it can be if the host is
// this machine or shares a file system with it. Only one machine's device numbers agree.
func (s status) isSameFile(local fs.FileInfo, hostname string) bool {
	device, inode, _ := identify(local)
	if inode == 0 || inode != s.inode {
		return false
	}
	here, _ := os.Hostname()
	return s.modified == local.ModTime().UnixNano() || device == s.device && hostname == here
}
