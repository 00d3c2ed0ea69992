package transfer

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"slipway/definitions/fault"
)

// fetchPlan is the comparison of the files that the host has announced with the local ones and the ledgers.
type fetchPlan struct {
	// present holds each local file that is to be replaced, as it was found.
	present map[string]fs.FileInfo
	// newerHere holds the files that stay, and disputed those whose local content would be lost.
	newerHere, disputed []string
	// doubtful holds the disputed files that the host's sum may yet clear.
	doubtful []string
}

// hostSum is the content of a file on the host, for as long as that has this stamp.
type hostSum struct {
	stamp
	sum string
}

func (d *download) compare(ctx context.Context) error {
	d.fetchPlan = fetchPlan{present: map[string]fs.FileInfo{}}
	for _, name := range slices.Sorted(maps.Keys(d.listed)) {
		there, local := d.listed[name], filepath.Join(d.to, name)
		info, err := os.Lstat(local)
		if err != nil || name == "." || there.kind == kindOther {
			continue
		}
		target, err := os.Stat(local)
		switch {
		case err == nil && there.is(target, d.hostname):
		case there.kind == kindFolder && err == nil && target.IsDir():
		case there.kind == kindFolder:
			return fault.New(fault.Conflict, "%q is a folder on the host but a file here; "+
				"move it away, or fetch to another folder", name)
		case info.IsDir():
			return fault.New(fault.Conflict, "%q is a file on the host but a folder here; "+
				"move it away, or fetch to another folder", name)
		default:
			d.compareFile(ctx, entry{name: name, kind: kindOf(info), info: info, version: version(info, time.Now())}, there)
		}
	}
	return ctx.Err()
}

func (d *download) compareFile(ctx context.Context, e entry, there listed) {
	ours := sync.OnceValue(func() string {
		if e.kind == kindOther {
			return ""
		}
		return (&tree{root: d.to}).sum(ctx, e)
	})
	r, current := d.ledgers[there.folder].lookup(e.name, there.status)
	theirs := ""
	if current {
		theirs = r.sum
	} else if known := d.sums[e.name]; known.stamp == there.stamp {
		theirs = known.sum
	}
	switch {
	case theirs != "" && theirs == r.sum && modeChangedHere(e, there.status, r):
		d.newerHere = append(d.newerHere, e.name)
		return
	case r.describes(e, ours):
	case theirs != "" && there.kind == e.kind && theirs == ours():
	case theirs != "" && theirs == r.sum:
		d.newerHere = append(d.newerHere, e.name)
		return
	default:
		d.disputed = append(d.disputed, e.name)
		if theirs == "" && (there.kind == kindLink || there.size == e.info.Size() || there.size == r.size) {
			d.doubtful = append(d.doubtful, e.name)
		}
	}
	d.present[e.name] = e.info
}

// modeChangedHere reports whether a local file has another mode than the host's, and has been changed since its record.
func modeChangedHere(e entry, there status, r record) bool {
	if !hasModes || e.kind != kindFile || there.kind != kindFile {
		return false
	}
	return e.info.Mode().Perm() != there.mode && r.version != "" && !r.hasVersion(e)
}

// askSums returns the content of the doubtful files on the host.
func (d *download) askSums(ctx context.Context, run Shell) (map[string]hostSum, error) {
	byFolder := map[string]map[kind][]string{}
	for _, name := range d.doubtful {
		there := d.listed[name]
		if byFolder[there.folder] == nil {
			byFolder[there.folder] = map[kind][]string{}
		}
		byFolder[there.folder][there.kind] = append(byFolder[there.folder][there.kind], name)
	}
	sums := map[string]hostSum{}
	for folder, names := range byFolder {
		sections, err := run.inspect(ctx, folder, sumQuestions(names))
		if err != nil {
			return nil, err
		}
		for name, sum := range parseSums(sections[0]) {
			sums[name] = hostSum{d.listed[name].stamp, sum}
		}
	}
	return sums, nil
}

// checkUnchanged fails if a local file was made or edited while the host's was on its way.
func (d *download) checkUnchanged(name string) error {
	now, err := d.root.Lstat(name)
	if err != nil {
		return unlessGone(err)
	}
	before := d.present[name]
	if before != nil && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime()) {
		return nil
	}
	return fault.New(fault.Conflict, "%q changed here during the fetch, and was left as it is; try again", name)
}
