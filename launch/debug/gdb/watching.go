package gdb

import (
	"fmt"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// This file keeps breakpoints on the functions that tell of exceptions. Each breakpoint slows every later load
// of a library, so one is made only for a function that the process has, and only while it is needed.

// absence is a function that gdb has not found while it had the symbols of some libraries.
type absence struct{ function, libraries string }

// exceptionTrigger is the end of a pattern, for the libraries that have functions to watch.
func (d *Debugger) exceptionTrigger() string {
	var prefixes []string
	for _, e := range d.options.Exceptions {
		prefixes = append(prefixes, e.Libraries...)
	}
	slices.Sort(prefixes)
	var trigger strings.Builder
	for _, prefix := range slices.Compact(prefixes) {
		trigger.WriteString(`\|/` + literal(prefix))
	}
	return trigger.String()
}

// watchExceptions brings the watched functions and the traps up to date, before the process goes on.
func (d *Debugger) watchExceptions() {
	bs := &d.breakpoints
	// The user may have deleted some in the console.
	bs.watched = slices.DeleteFunc(bs.watched, func(b *breakpoint) bool { return len(b.sites) == 0 })
	var wanted []string
	want := func(libraries, functions []string) {
		wanted = append(wanted, functions...)
		d.watchFunctions(libraries, functions)
	}
	for _, e := range d.exceptions() {
		want(e.Libraries, e.Functions)
	}
	for _, call := range bs.catching.calls {
		want(cLibrary, call.watched())
	}
	bs.guardsChildren = d.endangersChildren()
	if bs.guardsChildren {
		want(cLibrary, spawnFunctions)
	}
	d.updateTraps(want)
	for _, b := range bs.watched {
		if !slices.Contains(wanted, b.Function) {
			d.removeSites(b, func(*site) bool { return true })
		}
	}
}

// watchFunctions puts a breakpoint on each function that the program or one of the libraries has.
// If no libraries are named, the breakpoint waits for any that has the function.
func (d *Debugger) watchFunctions(libraries, functions []string) {
	bs := &d.breakpoints
	isNamed := func(l *library) bool { return l.named(libraries...) }
	d.load(isNamed)
	var searched string
	for _, l := range d.libraries.mapped {
		if isNamed(l) {
			searched += l.name + "\n"
		}
	}
	for _, function := range functions {
		lack := absence{function, searched}
		isWatched := slices.ContainsFunc(bs.watched, func(b *breakpoint) bool { return b.Function == function })
		if isWatched || bs.catching.absent[lack] {
			continue
		}
		if b := d.breakOn(function, len(libraries) == 0); len(b.sites) > 0 {
			bs.watched = append(bs.watched, b)
			continue
		}
		if bs.catching.absent == nil {
			bs.catching.absent = map[absence]bool{}
		}
		bs.catching.absent[lack] = true
	}
}

// atAddress names an address as if it were a function to watch.
func atAddress(address uint64) string { return fmt.Sprintf("*%#x", address) }

// hasFunction looks in one process, whereas a breakpoint is sought in all that gdb holds.
func (d *Debugger) hasFunction(name string) bool {
	_, err := d.send("-interpreter-exec --language c console %s", mi.Quote("info address "+name))
	return err == nil
}

// breakOn returns a breakpoint on a function, which has no site if there is no such function and it may not wait.
func (d *Debugger) breakOn(function string, mayWait bool) *breakpoint {
	b := &breakpoint{Breakpoint: Breakpoint{Function: function}}
	if strings.HasPrefix(function, "*") {
		d.insert(b, function, false)
		return b
	}
	location := "--function " + mi.Quote(function)
	if mayWait {
		location = "-f " + location
	} else if !d.hasFunction(function) {
		return b
	}
	// Otherwise write is also every method of that name. An old gdb lacks the option.
	d.insert(b, "--qualified "+location, false)
	if strings.Contains(b.refusal, "Unknown option") {
		d.insert(b, location, false)
	}
	return b
}
