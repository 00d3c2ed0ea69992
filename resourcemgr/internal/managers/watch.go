package managers

import (
	"maps"
	"os"
	"slices"
	"sync"
)

// watchedFiles is the managers' files as they were when clients last heard of them.
type watchedFiles struct {
	mu sync.Mutex
	// known is nil until Watch. The local manager has a nil entry while it has no file.
	known map[string]os.FileInfo
}

// editEvent says that a manager's file is new or has changed. broken is what is wrong with it.
type editEvent struct {
	manager Manager
	broken  error
}

// removeEvent says that a manager's file is gone.
type removeEvent struct{}

// Watch notes the managers' files as they are now, so that Rescan can tell what has become of them.
func (r *Registry) Watch() {
	r.watched.mu.Lock()
	defer r.watched.mu.Unlock()
	if r.watched.known == nil {
		r.watched.known = r.folder.stat()
	}
}

// Rescan tells of the managers that have been added, changed or removed, by whatever process or editor. Before Watch
// it does nothing. The files are polled, since another login node may write them through NFS, which inotify misses.
func (r *Registry) Rescan() {
	r.watched.mu.Lock()
	defer r.watched.mu.Unlock()
	before := r.watched.known
	if before == nil {
		return
	}
	now := r.folder.stat()
	r.watched.known = now
	// The owner does the telling, so that its news of a manager's state keeps its order with these.
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, exists := now[name]; !exists {
			r.owner(name).send(removeEvent{})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if old, existed := before[name]; existed && sameVersion(old, now[name]) {
			continue
		}
		// A file that has gone meanwhile gives no name, and the next scan tells of that.
		if config, definition, broken := r.Config(name); config.Name != "" {
			r.owner(name).send(editEvent{Manager{Config: config, Capabilities: capabilities(definition)}, broken})
		}
	}
}

// stat returns each manager's file, or nil for one that has none or whose link leads nowhere.
func (f configFolder) stat() map[string]os.FileInfo {
	infos := map[string]os.FileInfo{}
	for name, file := range f.files() {
		infos[name] = nil
		if file != "" {
			infos[name], _ = os.Stat(file)
		}
	}
	return infos
}

func sameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// edit tells clients of new settings. A Connection keeps the old ones until the manager is next wanted.
func (o *owner) edit(e editEvent) {
	o.removed, o.broken = false, e.broken
	o.shown.Config, o.shown.Capabilities = e.manager.Config, e.manager.Capabilities
	o.publish()
	o.tell()
}

// remove leaves a Connection as it is, since some editors remove a file for a moment when they save it.
func (o *owner) remove() {
	o.removed = true
	o.options.Removed(o.shown.Name)
}

// tell sends clients the manager as Describe would.
func (o *owner) tell() {
	if o.removed {
		return
	}
	if o.broken != nil {
		// The fault may have been in the definition, whose file is not watched.
		_, _, o.broken = o.readConfig()
	}
	shown := o.shown
	if o.broken != nil {
		shown.setState(InError, o.broken)
	}
	o.options.Changed(shown)
}
