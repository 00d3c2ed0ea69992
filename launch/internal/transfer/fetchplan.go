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

// fetchPlan is the comparison of the files that the host has announced with the local ones and the manifests.
type fetchPlan struct {
	// present holds each local file that is to be replaced, as it was found.
	present map[string]fs.FileInfo
	// newerHere holds the files that stay, and conflicts those whose local content would be lost.
	newerHere, conflicts []string
	// needSums holds the conflicts that may turn out to be equal files, once the host has sent their checksums.
	needSums []string
}

// stampedSum is the checksum of a file on the host. It holds for as long as the file has this stamp.
type stampedSum struct {
	stamp
	sum string
}

func (d *download) compare(ctx context.Context, strict bool) error {
	d.fetchPlan = fetchPlan{present: map[string]fs.FileInfo{}}
	for _, name := range slices.Sorted(maps.Keys(d.listed)) {
		there, local := d.listed[name], filepath.Join(d.to, name)
		info, err := os.Lstat(local)
		if err != nil || name == "." || there.kind == kindOther {
			continue
		}
		target, err := os.Stat(local)
		switch {
		case err == nil && there.isSameFile(target, d.hostname):
			// The local file is the host's file itself.
		case there.kind == kindFolder && err == nil && target.IsDir():
		case there.kind == kindFolder:
			return fault.New(fault.Conflict, "%q is a folder on the host but a file here; "+
				"move it away, or fetch to another folder", name)
		case info.IsDir():
			return fault.New(fault.Conflict, "%q is a file on the host but a folder here; "+
				"move it away, or fetch to another folder", name)
		default:
			here := entry{name: name, kind: kindOf(info), info: info, version: version(info, time.Now())}
			d.compareFile(ctx, here, there, strict)
		}
	}
	return ctx.Err()
}

func (d *download) compareFile(ctx context.Context, e entry, there listed, strict bool) {
	localSum := sync.OnceValue(func() string {
		if e.kind == kindOther {
			return ""
		}
		return (&tree{root: d.to}).sum(ctx, e)
	})
	r, current := d.manifests[there.folder].lookup(e.name, there.status)
	hostSum := ""
	if current {
		hostSum = r.sum
	} else if known := d.sums[e.name]; known.stamp == there.stamp {
		hostSum = known.sum
	}
	if strict {
		// As for a file that was never copied, only equal contents settle it.
		r = record{}
	}
	switch {
	case hostSum != "" && hostSum == r.sum && modeChangedHere(e, there.status, r):
		d.newerHere = append(d.newerHere, e.name)
		return
	case r.describes(e, localSum):
		// The local file has not changed since it was last copied.
	case hostSum != "" && there.kind == e.kind && hostSum == localSum():
		// Both sides have made the same change.
	case hostSum != "" && hostSum == r.sum:
		d.newerHere = append(d.newerHere, e.name)
		return
	default:
		d.conflicts = append(d.conflicts, e.name)
		if hostSum == "" && (there.kind == kindLink || there.size == e.info.Size() || there.size == r.size) {
			d.needSums = append(d.needSums, e.name)
		}
	}
	d.present[e.name] = e.info
}

// modeChangedHere reports whether a local file has another mode than the host's, and has been changed since its record.
func modeChangedHere(e entry, there status, r record) bool {
	if !hasModes || e.kind != kindFile || there.kind != kindFile {
		return false
	}
	// e.version is empty for a file that has only just arrived, which is no sign of a change.
	return e.info.Mode().Perm() != there.mode && r.version != "" && r.version != version(e.info, time.Time{})
}

// querySums returns the host's checksums of the files in needSums.
func (d *download) querySums(ctx context.Context, run Shell) (map[string]stampedSum, error) {
	byFolder := map[string]map[kind][]string{}
	for _, name := range d.needSums {
		there := d.listed[name]
		if byFolder[there.folder] == nil {
			byFolder[there.folder] = map[kind][]string{}
		}
		byFolder[there.folder][there.kind] = append(byFolder[there.folder][there.kind], name)
	}
	sums := map[string]stampedSum{}
	for folder, names := range byFolder {
		sections, err := run.inspect(ctx, folder, sumCommands(names))
		if err != nil {
			return nil, err
		}
		for name, sum := range parseSums(sections[0]) {
			sums[name] = stampedSum{d.listed[name].stamp, sum}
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
