package gdb

import (
	"path/filepath"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// library is a shared library that the process has mapped.
type library struct {
	// name is gdb's, and path has its links resolved.
	name, path  string
	ranges      [][2]uint64
	own, loaded bool
}

// libraries knows which symbols are loaded. To load all would make a start four times slower,
// so only the user's own are loaded at once.
type libraries struct {
	// mapped is in the order in which the dynamic linker looks for a symbol.
	mapped []*library
	owned  []string
	// container is nil unless the libraries are in one.
	container *container
	// debugFolder is where gdb would look for separate debug files, unless the user has chosen one.
	debugFolder string
	// generation changes whenever there are new symbols.
	generation int
}

// outsideSystem matches a path that begins with neither /lib nor /usr/lib, or that goes up again.
const outsideSystem = `^[^/]\|^/[^ul]\|^/l[^i]\|^/li[^b]\|^/lib[^/36]` +
	`\|^/u[^s]\|^/us[^r]\|^/usr[^/]\|^/usr/[^l]\|^/usr/l[^i]\|/\.\./`

func isSystem(path string) bool {
	rest := strings.TrimPrefix(path, "/usr")
	return slices.ContainsFunc([]string{"/lib", "/lib32", "/lib64", "/libexec", "/bin", "/sbin"},
		func(folder string) bool { return within(rest, folder) })
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (ls *libraries) own(paths []string, program string) {
	paths = slices.Clone(paths)
	if program != "" {
		for _, folder := range []string{resolve(filepath.Dir(program)), filepath.Dir(resolve(program))} {
			if !isSystem(folder) && folder != "/" {
				paths = append(paths, folder)
			}
		}
	}
	for _, path := range paths {
		if path != "" {
			ls.owned = append(ls.owned, filepath.Clean(path), resolve(path))
		}
	}
}

// trigger matches the name of every library that may turn out to be the user's. Only a look at
// the disk can tell, because of links.
func (ls *libraries) trigger() string {
	trigger := outsideSystem
	for _, path := range ls.owned {
		if isSystem(path) {
			trigger += `\|` + literal(strings.TrimPrefix(path, "/usr"))
		}
	}
	return trigger
}

// literal makes a pattern of a text for both of the dialects that gdb uses. What a locale or
// the command line might change matches loosely.
func literal(text string) string {
	var b strings.Builder
	for _, c := range text {
		switch {
		case c <= ' ' || c > '~':
			if !strings.HasSuffix(b.String(), ".*") {
				b.WriteString(".*")
			}
		case c == '\\' || c == '^':
			b.WriteString(`\` + string(c))
		case strings.ContainsRune(".*[+?$", c):
			b.WriteString("[" + string(c) + "]")
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

func (ls *libraries) add(r mi.Value, p *process) {
	l := &library{name: r.Str("host-name")}
	ls.remove(l.name)
	if l.named("ld-", "ld64.") {
		// The program may be another, after an exec.
		ls.generation++
	}
	path := ls.container.inside(l.name)
	if p != nil && !filepath.IsAbs(path) {
		path = filepath.Join(resolve(procPath(p.pid, "cwd")), path)
	}
	l.path = resolve(path)
	// A link to a library elsewhere is the user's if it lies in a folder of theirs.
	link := filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
	l.own = slices.ContainsFunc(ls.owned, func(own string) bool {
		return within(l.path, own) || within(link, own) && !isSystem(l.path)
	})
	for _, span := range r.Get("ranges").Parts {
		l.ranges = append(l.ranges, [2]uint64{span.Address("from"), span.Address("to")})
	}
	ls.mapped = append(ls.mapped, l)
}

func (ls *libraries) remove(name string) {
	ls.mapped = slices.DeleteFunc(ls.mapped, func(l *library) bool { return l.name == name })
}

// find returns the library that has that name or holds that address, or nil.
func (ls *libraries) find(name string, address uint64) *library {
	holdsAddress := func(r [2]uint64) bool { return r[0] <= address && address < r[1] }
	for _, l := range ls.mapped {
		if l.name == name || slices.ContainsFunc(l.ranges, holdsAddress) {
			return l
		}
	}
	return nil
}

func (l *library) named(prefixes ...string) bool {
	base := filepath.Base(l.name)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(base, prefix) })
}

func anyLibrary(*library) bool { return true }

func notSystem(l *library) bool { return !isSystem(l.path) }

// useDebugFiles turns the search for separate debug files on or off. Those of libc take longer to
// read than all else, and gdb loads libc unasked. A file beside its library is found either way.
func (d *Debugger) useDebugFiles(use bool) {
	folder := d.libraries.debugFolder
	if folder == "" {
		return
	}
	if !use {
		// An empty one would put the root folder on the safe path for scripts.
		folder = "/dev/null"
	}
	d.try("-gdb-set debug-file-directory %s", folder)
}

// load reads the symbols of the libraries that are wanted, and reports whether any were new.
func (d *Debugger) load(wanted func(*library) bool) bool {
	before := d.libraries.generation
	for _, l := range slices.Clone(d.libraries.mapped) {
		if l.loaded || !wanted(l) {
			continue
		}
		l.loaded = true
		d.libraries.generation++
		if l.own {
			d.useDebugFiles(true)
		}
		if l.named("libstdc++.") && !d.core && !strings.Contains(l.path, ":") {
			// A compiler from a module keeps its printers here. The process runs that library already.
			d.try("%s", cli("add-auto-load-safe-path "+l.path+"-gdb.py"))
		}
		d.try("%s", cli("sharedlibrary ^"+literal(l.name)+"$"))
		if l.own {
			d.useDebugFiles(false)
		}
		d.handleSymbolRecords()
	}
	return d.libraries.generation != before
}

// loadPrinters loads the library that brings the pretty printers of C++.
func (d *Debugger) loadPrinters() {
	d.load(func(l *library) bool { return l.named("libstdc++.", "libc++.") })
}

// loadWanted loads the user's own libraries, and those in which a breakpoint may yet find its place.
func (d *Debugger) loadWanted() {
	d.load(func(l *library) bool { return l.own })
	d.placeWaiting()
	mayHoldBreakpoint := func(l *library) bool {
		return d.breakpoints.any((*breakpoint).lacksFunction) ||
			(notSystem(l) && d.breakpoints.any((*breakpoint).lacksFile))
	}
	if d.load(mayHoldBreakpoint) {
		d.placeWaiting()
	}
	d.reportPlacements()
}
