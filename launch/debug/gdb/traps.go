package gdb

import (
	"fmt"
	"slices"
)

// Traps says how to make floating-point operations trap. It is relay.traps in the debugger's definition,
// which describes the fields.
type Traps struct {
	Filter    string            `json:"filter,omitempty"`
	Cause     string            `json:"cause,omitempty"`
	Enabled   string            `json:"enabled,omitempty"`
	Enable    string            `json:"enable,omitempty"`
	Disable   string            `json:"disable,omitempty"`
	Code      string            `json:"code,omitempty"`
	Codes     map[string]string `json:"codes,omitempty"`
	Until     []string          `json:"until,omitempty"`
	Libraries []string          `json:"libraries,omitempty"`
	Except    []string          `json:"except,omitempty"`
}

// trapping is the state of the floating-point traps. They are the debugger's doing, so the program is never
// to feel them: an instruction that has trapped runs again without them, and they are back for the next one.
type trapping struct {
	// active is whether the threads are to trap, and used whether they ever were.
	active, used bool
	// leftAlone is for a program that sets traps itself, for a processor that has none, and for Catching.Once.
	leftAlone bool
	// enabled holds the threads that have been told to trap. A thread that they start inherits that.
	enabled map[int]bool
	// passing holds, for each thread that has trapped, the address of the instruction after.
	passing map[int]uint64
}

// programStart is where traps are enabled at the latest, and again after an exec.
const programStart = "main"

// updateTraps enables or disables traps in all threads, and calls want with the functions to watch for them.
func (d *Debugger) updateTraps(want func(libraries, functions []string)) {
	traps, t := &d.options.Traps, &d.breakpoints.catching.traps
	if traps.Enable == "" || !d.catches(traps.Filter) || t.leftAlone {
		d.disableTraps()
		return
	}
	want(traps.Libraries, append([]string{programStart}, traps.Until...))
	if !d.alive {
		return
	}
	threads, _ := d.listThreads()
	if len(threads) == 0 || (!t.active && !d.activateTraps(threads[0].ID)) {
		return
	}
	for _, thread := range threads {
		if next, isPassing := t.passing[thread.ID]; isPassing {
			want(nil, []string{atAddress(next)})
		} else if !t.enabled[thread.ID] {
			t.enabled[thread.ID] = true
			if _, err := d.consoleInC(thread.ID, traps.Enable); err != nil {
				d.leaveTrapsAlone(err)
				return
			}
		}
	}
}

// activateTraps reports whether the traps are the debugger's to set.
func (d *Debugger) activateTraps(thread int) bool {
	t := &d.breakpoints.catching.traps
	r, err := d.consoleInC(thread, `printf "%d", !!(`+d.options.Traps.Enabled+`)`)
	if r.output == "1" || err != nil {
		d.leaveTrapsAlone(err)
		return false
	}
	*t = trapping{active: true, used: true, enabled: map[int]bool{}, passing: map[int]uint64{}}
	return true
}

func (d *Debugger) leaveTrapsAlone(failure error) {
	d.disableTraps()
	d.breakpoints.catching.traps = trapping{leftAlone: true}
	if failure != nil {
		d.emitOutput(fmt.Sprintf("this gdb cannot make floating-point operations trap on this processor (%v); "+
			"build with -ffpe-trap, or call feenableexcept", failure))
	}
}

// disableTraps must also precede a detach, or else the next trap would kill the process.
func (d *Debugger) disableTraps() {
	t := &d.breakpoints.catching.traps
	if !t.active {
		return
	}
	*t = trapping{used: true, leftAlone: t.leftAlone}
	threads, _ := d.listThreads()
	for _, thread := range threads {
		_, _ = d.consoleInC(thread.ID, d.options.Traps.Disable)
	}
}

// classifyTrap reports whether a stop is for one of the debugger's traps, and fills it in if the user is to see it.
func (d *Debugger) classifyTrap(reached []string, signal string, stop *Stop) bool {
	traps, t := &d.options.Traps, &d.breakpoints.catching.traps
	if next, isPassing := t.passing[stop.Thread]; isPassing && slices.Contains(reached, atAddress(next)) {
		delete(t.passing, stop.Thread)
	}
	if slices.Contains(reached, programStart) {
		clear(t.enabled)
	}
	if overlap(traps.Until, reached) {
		d.leaveTrapsAlone(nil)
	}
	if signal != "SIGFPE" || !t.used {
		return false
	}
	message, isTrap := traps.Codes[d.ask(stop.Thread, `printf "%d", `+traps.Code)]
	if !isTrap {
		return false
	}
	d.ask(stop.Thread, traps.Disable, "queue-signal 0")
	// A thread may have trapped just before the traps were disabled.
	if !t.active {
		return true
	}
	delete(t.enabled, stop.Thread)
	t.passing[stop.Thread] = d.nextInstruction(stop.Thread)
	if d.isUsersTrap(d.searchStack(stop.Thread)) {
		stop.Reason, stop.Cause, stop.Text, stop.GoesOn = Crashed, traps.Cause, message, true
		t.leftAlone = d.options.Once
	}
	return true
}

// isUsersTrap is false for one on a thread of a library's, and for one within a library that is excepted.
func (d *Debugger) isUsersTrap(frames []Frame) bool {
	own := slices.IndexFunc(frames, func(f Frame) bool { return f.Own && f.Function != "_start" })
	return own >= 0 && !slices.ContainsFunc(frames[:own], func(f Frame) bool {
		l := d.libraries.find("", f.Address)
		return l != nil && l.named(d.options.Traps.Except...)
	})
}

func (d *Debugger) nextInstruction(thread int) uint64 {
	// No instruction is longer than 15 bytes.
	r, _ := d.send("-data-disassemble %s -s $pc -e $pc+16 -- 0", Place{Thread: thread}.options())
	if instructions := r.Get("asm_insns").Parts; len(instructions) > 1 {
		return instructions[1].Address("address")
	}
	return 0
}
