package transfer

import (
	"fmt"
	"strconv"
	"strings"
)

// claim is the part that a source has in a path on the host.
type claim string

const (
	// found was already there. It is never removed.
	found claim = "found"
	put   claim = "put"
	// fetched was made or changed on the host, and copied from there. It is never removed.
	fetched claim = "fetched"
	// leaving was put there, and a sync has set out to remove it.
	leaving claim = "leaving"
)

// record says that the host's file with this stamp has this content, and so had
// the source's file at this version. A folder's version is its mode.
type record struct {
	claim claim
	stamp
	version, sum string
}

// ledger is the list of records that the host keeps for one source and one
// destination, of the syncs and the fetches between them. A sync adds to it before
// it changes anything, so a path can have several records, and the stamp of the
// file in place tells which holds.
type ledger struct {
	records map[string][]record
	length  int
}

// recordMark carries the format's version. Records of another are passed over,
// which costs a comparison of contents and removes nothing.
const recordMark = "r1/"

func (r record) line(name string) string {
	return fmt.Sprintf("%s%s/%c/%d/%d/%s/%s/%s%s", recordMark, r.claim, r.kind, r.size, r.modified, r.version, r.sum, name, terminator)
}

// parseLedger reads records, and the statuses with which install.sh completes
// those of the files that it unpacked.
func parseLedger(text string) ledger {
	l := ledger{records: make(map[string][]record, strings.Count(text, recordMark))}
	for line := range strings.SplitSeq(text, terminator) {
		var fields [6]string
		if rest, ok := strings.CutPrefix(line, recordMark); !ok {
			if name, s, ok := parseStatus(line); ok && len(l.records[name]) > 0 {
				l.records[name][len(l.records[name])-1].stamp = s.stamp
			}
		} else if name, ok := split(rest, fields[:]); ok && len(fields[1]) == 1 && isInside(name) {
			r := record{claim: claim(fields[0]), stamp: stamp{kind: kind(fields[1][0])}, version: fields[4], sum: fields[5]}
			r.size, _ = strconv.ParseInt(fields[2], 10, 64)
			r.modified, _ = strconv.ParseInt(fields[3], 10, 64)
			l.records[name] = append(l.records[name], r)
			l.length++
		}
	}
	return l
}

// isInside is fs.ValidPath without its demand for UTF-8.
func isInside(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
	}
	return true
}

// lookup returns the record of what is at a path now, or failing that the latest.
// A path that a sync has removed since has none.
func (l ledger) lookup(name string, there status) (r record, current bool) {
	records := l.records[name]
	for i := len(records) - 1; i >= 0; i-- {
		if r := records[i]; r.stamp == there.stamp || r.kind == kindFolder && there.kind == kindFolder {
			return r, true
		}
	}
	if len(records) > 0 && records[len(records)-1].claim != leaving {
		r = records[len(records)-1]
	}
	return r, false
}

func (r record) ours() bool { return r.claim == put || r.claim == leaving }

func (r record) hasVersion(e entry) bool { return e.version != "" && e.version == r.version }

// describes reports whether a local file still has the record's content. It calls sum only if it must.
func (r record) describes(e entry, sum func() string) bool {
	if r.kind != e.kind || r.sum == "" {
		return false
	}
	return r.hasVersion(e) || (e.kind == kindLink || r.size == e.info.Size()) && r.sum == sum()
}
