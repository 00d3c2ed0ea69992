package transfer

import (
	"context"
	"io/fs"
	"runtime"
	"slices"

	"slipway/definitions/fault"
)

// hasModes is false where local files have no Unix permissions to keep.
const hasModes = runtime.GOOS != "windows"

// plan is what a sync has to do.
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

	// news are additions to the ledger; settled are the paths whose record holds.
	news    []string
	settled []string
	// stale is set if the ledger has paths that are no longer any of its business.
	stale bool

	// These are for warnings.
	edited, foreign, kept []string
}

func newPlan(ctx context.Context, source *tree, host *destination) (*plan, error) {
	p := &plan{source: source, host: host, modes: map[fs.FileMode][]string{}}
	for _, name := range host.gone {
		// A folder that outlasted one attempt holds the user's files. After one more it is theirs.
		if r, current := host.ledger.lookup(name, host.status(name)); current && r.claim == leaving && r.kind == kindFolder {
			p.prune, p.stale = append(p.prune, name), true
		} else {
			p.withdraw(name)
		}
	}
	for i, e := range source.entries {
		there := host.status(e.name)
		r, current := host.ledger.lookup(e.name, there)
		if there.kind != 0 && there.kind != e.kind && (there.kind == kindFolder || e.kind == kindFolder) {
			empty := i+1 == len(source.entries) || parent(source.entries[i+1].name) != e.name
			switch {
			case current && r.ours():
				p.withdraw(e.name)
			case there.kind == kindLink && empty:
				// Users point an output folder at scratch space. Nothing is to be written there.
				continue
			case there.kind == kindFolder:
				return nil, occupied(e.name)
			default:
				return nil, blocked(e.name)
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
	}
	slices.Sort(p.prune)
	slices.Reverse(p.prune)
	// Files are unpacked oldest first, so that make sees the order that it sees
	// here, and does not set out to rebuild a configure script.
	slices.SortStableFunc(p.send, func(a, b entry) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	return p, ctx.Err()
}

// withdraw removes what is at a path, if this source put it there as it is.
func (p *plan) withdraw(name string) {
	there := p.host.status(name)
	r, current := p.host.ledger.lookup(name, there)
	if !current || !r.ours() {
		if r.claim == put && there.kind != 0 {
			p.kept = append(p.kept, name)
		}
		p.stale = true
		return
	}
	if r.kind == kindFolder {
		p.prune = append(p.prune, name)
	} else {
		p.remove = append(p.remove, name)
	}
	r.claim = leaving
	p.news = append(p.news, r.line(name))
}

func (p *plan) folder(e entry, there status, r record, current bool) {
	next := record{claim: found, stamp: stamp{kind: kindFolder}}
	if there.kind == 0 || current && r.ours() {
		next.claim = put
	}
	if there.kind == 0 {
		p.makeFolders = append(p.makeFolders, e.name)
	}
	// The next sync has to be able to write in it.
	mode := e.info.Mode().Perm() | 0o700
	if !hasModes {
		mode = 0o755
	}
	if there.kind == 0 || hasModes && next.claim == put && there.mode != mode {
		p.modes[mode] = append(p.modes[mode], e.name)
	}
	p.note(e.name, r, next)
}

func (p *plan) file(ctx context.Context, e entry, there status, r record, current bool) {
	theirs := p.host.sums[e.name]
	if current {
		theirs = r.sum
	}
	untouched := theirs != "" && theirs == r.sum
	same := there.kind == e.kind && theirs != "" && (e.kind == kindLink || there.size == e.info.Size()) &&
		(untouched && e.version != "" && e.version == r.version || theirs == p.source.sum(ctx, e))
	if !same {
		switch {
		case there.kind == 0 || untouched:
		case r.claim == "":
			p.foreign = append(p.foreign, e.name)
		default:
			p.edited = append(p.edited, e.name)
		}
		p.send = append(p.send, e)
		if current {
			p.settled = append(p.settled, e.name)
		}
		return
	}
	if mode := e.info.Mode().Perm(); hasModes && e.kind == kindFile && there.mode != mode {
		p.modes[mode] = append(p.modes[mode], e.name)
		p.remoded++
	}
	next := record{claim: found, stamp: there.stamp, version: e.version, sum: theirs}
	if untouched && (r.claim == put || current && r.ours()) {
		next.claim = put
	}
	p.note(e.name, r, next)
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

func blocked(name string) error {
	return fault.New(fault.Conflict, "%q is a folder here, but on the host it is a file or link that this source "+
		"did not put there as it is; move it away there, or exclude it", name)
}
