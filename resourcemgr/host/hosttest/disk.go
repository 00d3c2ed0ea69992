package hosttest

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/jobscript"
)

// Disk is a host.Files in memory, with short forms for tests and their programs.
type Disk struct {
	mu sync.Mutex
	// entries holds the files and the folders, by their clean paths.
	entries map[string]*entry
	// changed is closed and replaced after each write.
	changed chan struct{}
}

type entry struct {
	isFolder bool
	data     []byte
	modified time.Time
}

func newDisk(folders ...string) *Disk {
	d := &Disk{entries: map[string]*entry{"/": {isFolder: true}}, changed: make(chan struct{})}
	for _, folder := range folders {
		d.Put(folder+"/", "")
	}
	return d
}

// Put replaces a file, or makes a folder if the name ends in a slash. It panics if a host would refuse.
func (d *Disk) Put(name, text string) { d.mustWrite(host.File{Path: name, Data: []byte(text)}) }

// Append adds to a file, which need not exist. It panics if a host would refuse.
func (d *Disk) Append(name, text string) {
	d.mustWrite(host.File{Path: name, Data: []byte(text), Mode: host.Append})
}

func (d *Disk) mustWrite(file host.File) {
	if err := d.Write(context.Background(), file); err != nil {
		panic(err)
	}
}

// Text returns all that a file holds, which is nothing if it is absent.
func (d *Disk) Text(name string) string {
	found, _ := d.lookUp(name)
	return string(found.data)
}

// Exists reports whether there is a file or a folder of that name.
func (d *Disk) Exists(name string) bool {
	_, exists := d.lookUp(name)
	return exists
}

// lookUp returns a copy of an entry.
func (d *Disk) lookUp(name string) (found entry, exists bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	stored, exists := d.entries[path.Clean(name)]
	if !exists {
		return entry{}, false
	}
	found = *stored
	found.data = slices.Clone(stored.data)
	return found, true
}

// checkAbsolute is stricter than the real hosts, which would each resolve a relative path in their own way.
func checkAbsolute(name string) error {
	if !path.IsAbs(name) {
		return fault.New(fault.Internal, "a host's paths are absolute, but %q is not", name)
	}
	return nil
}

// Write implements host.Files.
func (d *Disk) Write(_ context.Context, files ...host.File) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	close(d.changed)
	d.changed = make(chan struct{})
	for _, file := range files {
		if err := d.write(file); err != nil {
			return err
		}
	}
	return nil
}

func (d *Disk) write(file host.File) error {
	if err := checkAbsolute(file.Path); err != nil {
		return err
	}
	if err := d.makeFolder(path.Dir(file.Path)); err != nil {
		return err
	}
	name := path.Clean(file.Path)
	old, exists := d.entries[name]
	data := file.Data
	switch {
	case strings.HasSuffix(file.Path, "/"), exists && file.Mode == host.Keep:
		return nil
	case exists && old.isFolder:
		return fault.New(fault.Conflict, "cannot write %s on %s: Is a directory", name, Name)
	case exists && file.Mode == host.Append:
		data = slices.Concat(old.data, data)
	}
	d.entries[name] = &entry{data: slices.Clone(data), modified: time.Now()}
	return nil
}

func (d *Disk) makeFolder(name string) error {
	if old, exists := d.entries[name]; exists {
		if !old.isFolder {
			return fault.New(fault.Conflict, "cannot write in %s on %s: Not a directory", name, Name)
		}
		return nil
	}
	if err := d.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	d.entries[name] = &entry{isFolder: true, modified: time.Now()}
	return nil
}

// plainFile returns a copy of a file, which is zero if it is absent.
func (d *Disk) plainFile(name string) (entry, error) {
	if err := checkAbsolute(name); err != nil {
		return entry{}, err
	}
	found, _ := d.lookUp(name)
	if found.isFolder {
		return entry{}, host.NotPlain(name)
	}
	return found, nil
}

// Read implements host.Files.
func (d *Disk) Read(_ context.Context, paths ...string) ([]jobscript.File, error) {
	files := make([]jobscript.File, len(paths))
	for i, name := range paths {
		file, err := d.plainFile(name)
		if err != nil {
			return nil, err
		}
		files[i] = jobscript.File{Data: file.data[:min(len(file.data), host.MaxRead)], Modified: file.modified}
	}
	return files, nil
}

// ReadAt implements host.Files.
func (d *Disk) ReadAt(_ context.Context, name string, offset int64, limit int) ([]byte, int64, error) {
	if name == os.DevNull {
		return nil, 0, nil
	}
	file, err := d.plainFile(name)
	if err != nil {
		return nil, 0, err
	}
	size := int64(len(file.data))
	if offset < 0 {
		offset = max(size+offset, 0)
	}
	rest := file.data[min(offset, size):]
	return rest[:min(len(rest), limit)], size, nil
}

// List implements host.Files.
func (d *Disk) List(_ context.Context, folder string) ([]string, error) {
	if err := checkAbsolute(folder); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.namesIn(path.Clean(folder)), nil
}

func (d *Disk) namesIn(folder string) []string {
	var names []string
	for name := range d.entries {
		if name != "/" && path.Dir(name) == folder {
			names = append(names, path.Base(name))
		}
	}
	slices.Sort(names)
	return names
}

// Remove implements host.Files.
func (d *Disk) Remove(_ context.Context, name string) error {
	if err := checkAbsolute(name); err != nil {
		return err
	}
	name = path.Clean(name)
	if name == "/" {
		return fault.New(fault.Conflict, "cannot remove / on %s", Name)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for other := range d.entries {
		if other == name || strings.HasPrefix(other, name+"/") {
			delete(d.entries, other)
		}
	}
	return nil
}

// takeFiles removes the files in a folder, but for hidden ones. It returns their
// names, and a channel that is closed when there may be more.
func (d *Disk) takeFiles(folder string) (names []string, changed <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range d.namesIn(path.Clean(folder)) {
		full := path.Join(folder, name)
		if !strings.HasPrefix(name, ".") && !d.entries[full].isFolder {
			delete(d.entries, full)
			names = append(names, name)
		}
	}
	return names, d.changed
}
