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

// plan is what a sync has to do. Each path is compared, here and on the host, with its record in the ledger.
type plan struct {
	source *tree
	host   *destination

	send                       []entry
	remove, prune, makeFolders []string
	// vacate holds the folders that must be gone for a file to take their place.
	vacate []string
	modes  map[fs.FileMode][]string
	// remoded counts the files of which only the mode changes.
	remoded int
	// same holds the files that need no copying, and renew those that get a new time.
	same  []inPlace
	renew []renewal

	// altered holds the host's files that are replaced, removed or given another mode.
	altered []string
	// disputed holds those of them whose content on the host would be lost.
	disputed []string

	// news are additions to the ledger; settled are the paths whose record holds.
	news    []string
	settled []string
	// stale is set if the ledger has paths that are no longer any of its business.
	stale bool

	// These are for warnings.
	newerThere, removedHere, removedThere []string
}

func newPlan(ctx context.Context, source *tree, host *destination) (*plan, error) {
	p := &plan{source: source, host: host, modes: map[fs.FileMode][]string{}, stale: len(host.disowned) > 0}
	for _, name := range host.gone {
		// A folder that outlasted one attempt holds the user's files. After one more it is theirs.
		r, current := host.ledger.lookup(name, host.status(name))
		if current && r.claim == leaving && r.kind == kindFolder {
			p.prune, p.stale = append(p.prune, name), true
		} else {
			p.withdraw(name)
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
	p.planRenewals(ctx)
	return p, ctx.Err()
}

// compare plans for the first of the entries, and returns how many of them that has dealt with.
func (p *plan) compare(ctx context.Context, entries []entry) (covered int, err error) {
	e := entries[0]
	there := p.host.status(e.name)
	r, current := p.host.ledger.lookup(e.name, there)
	if there.kind != 0 && (there.kind == kindFolder) != (e.kind == kindFolder) {
		whole := subtree(entries)
		switch {
		case current && r.ours():
			p.withdraw(e.name)
		case p.allUnchanged(ctx, whole):
			p.leave(whole, there)
			return len(whole), nil
		case there.kind == kindFolder:
			return 0, occupied(e.name)
		default:
			p.remove = append(p.remove, e.name)
			p.altered = append(p.altered, e.name)
			p.disputed = append(p.disputed, e.name)
		}
		if there.kind == kindFolder {
			p.vacate = append(p.vacate, e.name)
		}
		there, r, current = status{}, record{}, false
	}
	if e.kind == kindFolder {
		p.folder(e, there, r, current)
	} else {
		p.file(ctx, e, there, r, current)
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
		r, _ := p.host.ledger.lookup(e.name, status{})
		if !r.describes(e, func() string { return p.source.sum(ctx, e) }) {
			return false
		}
	}
	return true
}

// leave keeps a folder that the host has put in the place of a file, or a file or link in that of a folder.
func (p *plan) leave(entries []entry, there status) {
	for _, e := range entries {
		if r, _ := p.host.ledger.lookup(e.name, status{}); r.claim != "" {
			p.settled = append(p.settled, e.name)
		}
	}
	// Users point an empty output folder at scratch space, which needs no words.
	if there.kind != kindLink || len(entries) > 1 {
		p.newerThere = append(p.newerThere, entries[0].name)
	}
}

// withdraw removes what is at a path, if this source put it there as it is.
func (p *plan) withdraw(name string) {
	there := p.host.status(name)
	r, current := p.host.ledger.lookup(name, there)
	if !current || !r.ours() {
		if r.claim == put && there.kind != 0 {
			p.removedHere = append(p.removedHere, name)
		}
		p.stale = true
		return
	}
	if r.kind == kindFolder {
		p.prune = append(p.prune, name)
	} else {
		p.remove = append(p.remove, name)
		p.altered = append(p.altered, name)
	}
	r.claim = leaving
	p.news = append(p.news, r.line(name))
}

func (p *plan) folder(e entry, there status, r record, current bool) {
	// The next sync has to be able to write in it.
	mode := e.info.Mode()&(fs.ModePerm|fs.ModeSetgid) | 0o700
	if !hasModes {
		mode = 0o755
	}
	next := record{claim: found, stamp: stamp{kind: kindFolder}, version: strconv.FormatUint(uint64(mode), 8)}
	if there.kind == 0 || current && r.ours() {
		next.claim = put
	}
	if there.kind == 0 {
		p.makeFolders = append(p.makeFolders, e.name)
	}
	if there.kind == 0 || hasModes && next.claim == put && next.version != r.version && there.mode != mode {
		p.modes[mode] = append(p.modes[mode], e.name)
	}
	p.note(e.name, r, next)
}

func (p *plan) file(ctx context.Context, e entry, there status, r record, current bool) {
	ours := sync.OnceValue(func() string { return p.source.sum(ctx, e) })
	theirs := p.host.sums[e.name]
	if current {
		theirs = r.sum
	}
	unchangedThere := theirs != "" && theirs == r.sum && there.kind == r.kind
	mayBeSame := theirs != "" && there.kind == e.kind && (e.kind == kindLink || there.size == e.info.Size())
	switch {
	case mayBeSame && (unchangedThere && r.hasVersion(e) || theirs == ours()):
		next := record{claim: found, stamp: there.stamp, version: e.version, sum: theirs}
		if unchangedThere {
			next.claim = r.claim
		}
		if next.claim == leaving {
			next.claim = put
		}
		p.same = append(p.same, inPlace{e, next})
		p.copyMode(e, there, r)
		p.note(e.name, r, next)
	case there.kind == 0 && p.wasCleared(e, r):
		p.removedThere = append(p.removedThere, e.name)
		p.settled = append(p.settled, e.name)
	case there.kind == 0:
		p.send = append(p.send, e)
	case unchangedThere:
		p.replace(e, r)
	case r.describes(e, ours) && !p.host.syncedByOther(e.name):
		p.newerThere = append(p.newerThere, e.name)
		next := r
		next.version = e.version
		p.note(e.name, r, next)
	default:
		p.disputed = append(p.disputed, e.name)
		p.replace(e, r)
	}
}

// wasCleared reports whether a file that the host lacks is a result that was fetched, and has not been touched since.
// Put back, it might have a job resume from a checkpoint that its user has removed.
func (p *plan) wasCleared(e entry, r record) bool {
	return r.claim == fetched && !p.host.isBare() &&
		e.info.Size() == r.size && e.info.ModTime().Unix() == time.Unix(0, r.modified).Unix()
}

func (p *plan) replace(e entry, r record) {
	p.send = append(p.send, e)
	p.altered = append(p.altered, e.name)
	if r.claim != "" {
		// The old record holds until the new file is in place.
		p.settled = append(p.settled, e.name)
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
	p.remoded++
}

func (p *plan) note(name string, old, next record) {
	if old == next {
		p.settled = append(p.settled, name)
	} else {
		p.news = append(p.news, next.line(name))
	}
}

func (p *plan) idle() bool {
	return len(p.send)+len(p.news)+len(p.makeFolders)+len(p.modes) == 0 && !p.stale
}

func occupied(name string) error {
	return fault.New(fault.Conflict, "%q is a file here, but on the host it is a folder that this source did not make, "+
		"or that holds other files; move it away there, or exclude it", name)
}
