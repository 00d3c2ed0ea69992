package transfer

import (
	"context"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"slipway/definitions/fault"
)

// hasModes is false where local files have no Unix permissions to keep.
const hasModes = runtime.GOOS != "windows"

// plan is what a sync has to do. Each path is compared, here and on the host, with its record in the manifest.
type plan struct {
	source *tree
	host   *destination

	send []entry
	// remove holds files and links, and prune the folders that are removed if they are empty.
	remove, prune []string
	makeFolders   []string
	// mustBeGone holds the folders that must be gone for a file to take their place.
	mustBeGone []string
	// modes holds the paths that get each mode, and modeChanges counts the files of which only the mode changes.
	modes       map[fs.FileMode][]string
	modeChanges int
	// same holds the files that need no copying, and touch the files that get a new time.
	same  []inPlace
	touch []touchedFile

	// altered holds the host's files that are replaced, removed or given another mode.
	altered []string
	// conflicts holds the altered files whose content on the host would be lost.
	conflicts []string

	// newRecords holds the lines to add to the manifest, and keptRecords the paths whose records are still right.
	newRecords  []string
	keptRecords []string
	// hasObsoleteRecords is set if the manifest has paths that this source no longer tracks.
	hasObsoleteRecords bool

	// The sync leaves these paths as they are, and warns of them.
	newerThere, removedHere, removedThere []string
}

func newPlan(ctx context.Context, source *tree, host *destination) (*plan, error) {
	p := &plan{source: source, host: host, modes: map[fs.FileMode][]string{}}
	p.hasObsoleteRecords = len(host.excludedHostOnly) > 0
	for _, name := range host.gone {
		// A folder that an earlier sync could not remove holds the user's files. It gets one more try, and is forgotten.
		r, current := host.manifest.lookup(name, host.status(name))
		if current && r.origin == removing && r.kind == kindFolder {
			p.prune = append(p.prune, name)
			p.hasObsoleteRecords = true
		} else {
			p.planRemoval(name)
		}
	}
	for rest := source.entries; len(rest) > 0; {
		covered, err := p.compare(ctx, rest)
		if err != nil {
			return nil, err
		}
		rest = rest[covered:]
	}
	slices.Sort(p.prune)
	slices.Reverse(p.prune)
	// Files are unpacked oldest first, so that make sees the order that it sees
	// here, and does not set out to rebuild a configure script.
	slices.SortStableFunc(p.send, func(a, b entry) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	p.planTouches(ctx)
	return p, ctx.Err()
}

// compare plans for the first of the entries, and returns how many of them that has dealt with.
func (p *plan) compare(ctx context.Context, entries []entry) (covered int, err error) {
	e := entries[0]
	there := p.host.status(e.name)
	r, current := p.host.manifest.lookup(e.name, there)
	if there.kind != 0 && (there.kind == kindFolder) != (e.kind == kindFolder) {
		whole := subtree(entries)
		switch {
		case current && r.isUploaded():
			p.planRemoval(e.name)
		case p.allUnchanged(ctx, whole):
			p.keepHostVersion(whole, there)
			return len(whole), nil
		case there.kind == kindFolder:
			return 0, folderInTheWay(e.name)
		default:
			p.remove = append(p.remove, e.name)
			p.altered = append(p.altered, e.name)
			p.conflicts = append(p.conflicts, e.name)
		}
		if there.kind == kindFolder {
			p.mustBeGone = append(p.mustBeGone, e.name)
		}
		there, r, current = status{}, record{}, false
	}
	if e.kind == kindFolder {
		p.planFolder(e, there, r, current)
	} else {
		p.planFile(ctx, e, there, r, current)
	}
	return 1, nil
}

// subtree returns the first of the entries, with its contents if it is a folder.
func subtree(entries []entry) []entry {
	end, prefix := 1, entries[0].name+"/"
	for end < len(entries) && strings.HasPrefix(entries[end].name, prefix) {
		end++
	}
	return entries[:end]
}

// allUnchanged reports whether each file among the entries is as it was at its last sync or fetch.
func (p *plan) allUnchanged(ctx context.Context, entries []entry) bool {
	for _, e := range entries {
		if e.kind == kindFolder {
			continue
		}
		r, _ := p.host.manifest.lookup(e.name, status{})
		if !r.describes(e, func() string { return p.source.sum(ctx, e) }) {
			return false
		}
	}
	return true
}

// keepHostVersion keeps a folder that the host has put in the place of a file, or a file or link in that of a folder.
func (p *plan) keepHostVersion(entries []entry, there status) {
	for _, e := range entries {
		if r, _ := p.host.manifest.lookup(e.name, status{}); r.origin != "" {
			p.keptRecords = append(p.keptRecords, e.name)
		}
	}
	// Users point an empty output folder at scratch space, which needs no warning.
	if there.kind != kindLink || len(entries) > 1 {
		p.newerThere = append(p.newerThere, entries[0].name)
	}
}

// planRemoval plans to remove a path, if this source uploaded it and it has not changed since.
func (p *plan) planRemoval(name string) {
	there := p.host.status(name)
	r, current := p.host.manifest.lookup(name, there)
	if !current || !r.isUploaded() {
		if r.origin == uploaded && there.kind != 0 {
			p.removedHere = append(p.removedHere, name)
		}
		p.hasObsoleteRecords = true
		return
	}
	if r.kind == kindFolder {
		p.prune = append(p.prune, name)
	} else {
		p.remove = append(p.remove, name)
		p.altered = append(p.altered, name)
	}
	r.origin = removing
	p.newRecords = append(p.newRecords, r.line(name))
}

// planFolder plans for a folder of the source. r is its record, and current tells whether r describes the host's.
func (p *plan) planFolder(e entry, there status, r record, current bool) {
	// The next sync has to be able to write in it.
	mode := e.info.Mode()&(fs.ModePerm|fs.ModeSetgid) | 0o700
	if !hasModes {
		mode = 0o755
	}
	next := record{origin: preexisting, stamp: stamp{kind: kindFolder}, version: strconv.FormatUint(uint64(mode), 8)}
	if there.kind == 0 || current && r.isUploaded() {
		next.origin = uploaded
	}
	if there.kind == 0 {
		p.makeFolders = append(p.makeFolders, e.name)
	}
	modeChanged := hasModes && next.origin == uploaded && next.version != r.version && there.mode != mode
	if there.kind == 0 || modeChanged {
		p.modes[mode] = append(p.modes[mode], e.name)
	}
	p.updateRecord(e.name, r, next)
}

// planFile plans for a file or link of the source. r and current are as in planFolder.
func (p *plan) planFile(ctx context.Context, e entry, there status, r record, current bool) {
	localSum := sync.OnceValue(func() string { return p.source.sum(ctx, e) })
	hostSum := p.host.sums[e.name]
	if current {
		hostSum = r.sum
	}
	unchangedThere := hostSum != "" && hostSum == r.sum && there.kind == r.kind
	mayBeSame := hostSum != "" && there.kind == e.kind && (e.kind == kindLink || there.size == e.info.Size())
	switch {
	case mayBeSame && (unchangedThere && r.hasVersion(e) || hostSum == localSum()):
		next := record{origin: preexisting, stamp: there.stamp, version: e.version, sum: hostSum}
		if unchangedThere {
			next.origin = r.origin
		}
		if next.origin == removing {
			next.origin = uploaded
		}
		p.same = append(p.same, inPlace{e, next})
		p.copyMode(e, there, r)
		p.updateRecord(e.name, r, next)
	case there.kind == 0 && p.isRemovedResult(e, r):
		p.removedThere = append(p.removedThere, e.name)
		p.keptRecords = append(p.keptRecords, e.name)
	case there.kind == 0:
		p.send = append(p.send, e)
	case unchangedThere:
		p.replace(e, r)
	case r.describes(e, localSum) && !p.host.syncedByOther(e.name):
		p.newerThere = append(p.newerThere, e.name)
		next := r
		next.version = e.version
		p.updateRecord(e.name, r, next)
	default:
		p.conflicts = append(p.conflicts, e.name)
		p.replace(e, r)
	}
}

// isRemovedResult reports whether a file that the host lacks is a result that was fetched, and has not been touched since.
// Put back, it might have a job resume from a checkpoint that its user has removed.
func (p *plan) isRemovedResult(e entry, r record) bool {
	return r.origin == fetched && !p.host.isEmpty() &&
		e.info.Size() == r.size && e.info.ModTime().Unix() == time.Unix(0, r.modified).Unix()
}

func (p *plan) replace(e entry, r record) {
	p.send = append(p.send, e)
	p.altered = append(p.altered, e.name)
	if r.origin != "" {
		// The old record holds until the new file is in place.
		p.keptRecords = append(p.keptRecords, e.name)
	}
}

// copyMode gives the host's file the mode of the source's, unless only the host's can have changed.
func (p *plan) copyMode(e entry, there status, r record) {
	mode := e.info.Mode().Perm()
	if !hasModes || e.kind != kindFile || there.mode == mode || r.hasVersion(e) {
		return
	}
	p.modes[mode] = append(p.modes[mode], e.name)
	p.altered = append(p.altered, e.name)
	p.modeChanges++
}

// updateRecord keeps a path's record, or adds a new one if it differs.
func (p *plan) updateRecord(name string, old, next record) {
	if old == next {
		p.keptRecords = append(p.keptRecords, name)
	} else {
		p.newRecords = append(p.newRecords, next.line(name))
	}
}

// isEmpty reports whether there is nothing to change on the host, even in the manifest.
func (p *plan) isEmpty() bool {
	return len(p.send)+len(p.newRecords)+len(p.makeFolders)+len(p.modes) == 0 && !p.hasObsoleteRecords
}

// folderInTheWay is the error for a file whose place on the host is taken by a folder.
func folderInTheWay(name string) error {
	return fault.New(fault.Conflict, "%q is a file here, but on the host it is a folder that this source did not make, "+
		"or that holds other files; move it away there, or exclude it", name)
}
