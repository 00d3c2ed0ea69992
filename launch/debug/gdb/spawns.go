package gdb

import (
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// A child of posix_spawn, and so of system and popen, runs the C library's code in its parent's memory until its exec.
// A shared gdb is told of no such child, which would therefore die at a breakpoint there. So while the user has one in
// that library, a thread goes through posix_spawn alone, with all breakpoints out.

var spawnFunctions = []string{"posix_spawn", "posix_spawnp"}

// endangersChildren reports whether a child of posix_spawn may meet a breakpoint of which gdb does not rid it.
func (d *Debugger) endangersChildren() bool {
	isInCLibrary := func(address uint64) bool {
		l := d.libraries.find("", address)
		return l != nil && l.named(cLibrary...)
	}
	for _, b := range slices.Concat(d.breakpoints.all, d.breakpoints.printing) {
		if b.has(func(s *site) bool { return slices.ContainsFunc(s.addresses, isInCLibrary) }) {
			r, _ := d.send("-info-gdb-mi-command slipway-ignore-vforks")
			return r.Get("command").Str("exists") == "true"
		}
	}
	return false
}

// leaveSpawns takes the threads through posix_spawn that are within it, but for the one that is spared. If something
// else stops the process first, it counts as running until that stop has been handled.
func (d *Debugger) leaveSpawns(spared int) error {
	if !d.breakpoints.guardsChildren {
		return nil
	}
	threads, err := d.listThreads()
	if err != nil {
		return err
	}
	for _, t := range threads {
		frame := d.spawnFrame(t.ID)
		if frame < 0 || t.ID == spared {
			continue
		}
		stop, err := d.finishAlone(t.ID, frame)
		if err != nil {
			return err
		}
		if !d.alive {
			return errNoProcess
		}
		if reason := stop.Str("reason"); reason != "" && reason != "function-finished" {
			d.running = true
			d.conn.async.push(stop)
			return nil
		}
	}
	return nil
}

// spawnFrame returns a thread's frame of posix_spawn, or -1. That is never far from the innermost.
func (d *Debugger) spawnFrame(thread int) int {
	r, _ := d.send("-stack-list-frames --thread %d 0 8", thread)
	return slices.IndexFunc(r.Get("stack").Parts, func(frame mi.Value) bool {
		// The name may have a version after it, or with debug information underscores before it.
		name, _, _ := strings.Cut(frame.Str("func"), "@")
		return slices.ContainsFunc(spawnFunctions, func(spawn string) bool { return strings.HasSuffix(name, spawn) })
	})
}

func (d *Debugger) finishAlone(thread, frame int) (stop mi.Record, err error) {
	defer d.changeSetting("scheduler-locking", "on")()
	d.withoutBreakpoints(func() {
		_, err = d.send("-exec-finish --thread %d --frame %d", thread, frame)
		if err == nil {
			stop, err = d.awaitOwnStop()
		}
	})
	return stop, err
}
