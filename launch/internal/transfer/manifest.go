package transfer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// origin says how a path came to be on the host. Its values are stored in manifests.
type origin string

const (
	// A preexisting path was on the host before the source had it. A sync never removes it.
	preexisting origin = "found"
	// An uploaded path was copied from the source.
	uploaded origin = "put"
	// A fetched path was made or changed on the host, and copied from there. A sync never removes it.
	fetched origin = "fetched"
	// removing marks an uploaded path that a sync has begun to remove.
	removing origin = "leaving"
)

// record says that the host's file with this stamp has this content, and so had
// the source's file at this version. A folder's version is its mode.
type record struct {
	origin origin
	stamp
	version, sum string
}

// manifest is the list of records that the host keeps for one source and one
// destination, of the syncs and the fetches between them. A sync adds to it before
// it changes anything, so a path can have several records, and the stamp of the
// file in place tells which holds.
type manifest struct {
	records map[string][]record
	length  int
}

// recordMark carries the format's version. Records of another version are skipped,
// which costs a comparison of contents and removes nothing.
const recordMark = "r1/"

func (r record) line(name string) string {
	return fmt.Sprintf("%s%s/%c/%d/%d/%s/%s/%s%s",
		recordMark, r.origin, r.kind, r.size, r.modified, r.version, r.sum, name, terminator)
}

// parseManifest reads records, and the statuses with which install.sh completes
// the records of the files that it unpacked.
func parseManifest(text string) manifest {
	m := manifest{records: make(map[string][]record, strings.Count(text, recordMark))}
	for text != "" {
		var line string
		line, text = cutLine(text)
		if name, r, ok := parseRecord(line); ok {
			m.records[name] = append(m.records[name], r)
			m.length++
		} else if name, s, ok := parseStatus(line); ok && len(m.records[name]) > 0 {
			records := m.records[name]
			records[len(records)-1].stamp = s.stamp
		}
	}
	return m
}

// cutLine returns the first record or status of a manifest. Where a record has no sum, as a folder's, and its name
// begins with a newline, the slashes round the empty sum look like a terminator.
func cutLine(text string) (line, rest string) {
	const slashesBeforeSum = 5
	line, rest, _ = strings.Cut(text, terminator)
	if strings.HasPrefix(line, recordMark) && strings.Count(line, "/") == slashesBeforeSum {
		if name, after, found := strings.Cut(rest, terminator); found {
			return line + terminator + name, after
		}
	}
	return line, rest
}

// parseRecord reads what record.line wrote.
func parseRecord(line string) (name string, r record, ok bool) {
	rest, ok := strings.CutPrefix(line, recordMark)
	if !ok {
		return "", record{}, false
	}
	var fields [6]string
	name, ok = split(rest, fields[:])
	if !ok || len(fields[1]) != 1 || !isInside(name) {
		return "", record{}, false
	}
	r = record{origin: origin(fields[0]), stamp: stamp{kind: kind(fields[1][0])}, version: fields[4], sum: fields[5]}
	r.size, _ = strconv.ParseInt(fields[2], 10, 64)
	r.modified, _ = strconv.ParseInt(fields[3], 10, 64)
	return name, r, true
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
func (m manifest) lookup(name string, there status) (r record, current bool) {
	records := m.records[name]
	for _, r := range slices.Backward(records) {
		if r.stamp == there.stamp || r.kind == kindFolder && there.kind == kindFolder {
			return r, true
		}
	}
	if len(records) > 0 && records[len(records)-1].origin != removing {
		r = records[len(records)-1]
	}
	return r, false
}

// isUploaded reports whether this source put the path on the host, and so may remove it.
func (r record) isUploaded() bool { return r.origin == uploaded || r.origin == removing }

func (r record) hasVersion(e entry) bool { return e.version != "" && e.version == r.version }

// describes reports whether a local file still has the record's content. It calls sum only if it must.
func (r record) describes(e entry, sum func() string) bool {
	if r.kind != e.kind || r.sum == "" {
		return false
	}
	return r.hasVersion(e) || (e.kind == kindLink || r.size == e.info.Size()) && r.sum == sum()
}
