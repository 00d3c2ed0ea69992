package gdb

import (
	"slices"

	"slipway/launch/debug/gdb/internal/mi"
)

// catching is the state of the search for exceptions.
type catching struct{}

// exceptionTrigger is the end of a pattern, for the libraries that have functions to watch.
func (d *Debugger) exceptionTrigger() string { return "" }

// watchExceptions puts breakpoints on the functions that tell of an exception, before the process goes on.
func (d *Debugger) watchExceptions() {
	bs := &d.breakpoints
	bs.watched = slices.DeleteFunc(bs.watched, func(b *breakpoint) bool { return len(b.sites) == 0 })
	for _, name := range d.options.Aborts {
		if !slices.ContainsFunc(bs.watched, func(b *breakpoint) bool { return b.Function == name }) {
			b := &breakpoint{Breakpoint: Breakpoint{Function: name}}
			bs.watched = append(bs.watched, b)
			d.insert(b, "-f --function "+mi.Quote(name), false)
		}
	}
}

// classifyException reports whether a stop is an exception's, and if so fills it in.
func (d *Debugger) classifyException(reached []string, _ string, stop *Stop) bool {
	if len(reached) == 0 {
		return false
	}
	stop.Reason, stop.Cause, stop.Text = Crashed, reached[0], "the program has called "+reached[0]
	return true
}
