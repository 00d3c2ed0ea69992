package gdb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Breakpoint with Data is one of gdb's hardware watchpoints, on the address that this rank has for it. A rank that
// cannot find the address yet gets there by a site, at which it stops unseen: first main, if it has not started and
// the data is static, and else the line at which the user has chosen the data.

// Access is the use of data that stops a process. The names are those of DAP.
type Access string

// The uses. Write stops only if the value changes.
const (
	Write     Access = "write"
	Read      Access = "read"
	ReadWrite Access = "readWrite"
)

var watchCommands = map[Access]string{Write: "watch", Read: "rwatch", ReadWrite: "awatch"}

// watchpoint is one of gdb's.
type watchpoint struct {
	*location
	number, times int
	// triggered is whether it has caused the stop that is yet to be handled.
	triggered bool
	// before is the data's value when the process went on, if any change of that will stop it.
	before string
}

const (
	errNotHere    = constantError("no frame has it")
	errNoRegister = constantError("the processor has no register left to watch it with; remove another data breakpoint")
)

func (b *breakpoint) isData() bool { return b.Data.Expression != "" }

func (b *breakpoint) placedData() Placed {
	switch {
	case b.watchpoint != nil:
		return Placed{ID: b.ID, Verified: true}
	case b.refusal != "":
		return Placed{ID: b.ID, Failed: true, Message: b.refusal}
	}
	return Placed{ID: b.ID, Message: "it is watched once the rank comes to " + b.awaited}
}

// placeData watches a breakpoint's data, or else waits for a place in which it can be found.
// arrived is the thread that has come to that place, or 0.
func (d *Debugger) placeData(b *breakpoint, arrived int) {
	d.removeSites(b, func(*site) bool { return true })
	err := error(errNotHere)
	if d.alive {
		err = d.watchData(b, arrived)
	}
	line := fmt.Sprintf("line %d of %s", b.Data.Line, b.Data.Function)
	switch {
	case err == nil:
	case !errors.Is(err, errNotHere):
		b.refusal = err.Error()
	case b.Data.Static && !d.started.Load():
		b.awaited = "main"
		d.insert(b, "-f --function main", false)
	case b.Data.File == "" || b.awaited == line:
		b.refusal = b.Data.Expression + " is not known where the rank is"
	default:
		b.awaited = line
		d.insert(b, "-f "+sourceLine(b.Data.File, b.Data.Line), false)
	}
}

// watchData tries the frames of the data's function, and for data that is not local those of the user's other code.
func (d *Debugger) watchData(b *breakpoint, arrived int) error {
	if d.core {
		return errCore
	}
	for _, at := range d.placesFor(b.Data, arrived) {
		if at.function != b.Data.Function && d.usesFrame(at.Place, b.Data.Expression) {
			// One of its variables hides the one that is meant.
			continue
		}
		found, err := d.locationOf(b.Data, at.Place)
		if err == nil {
			err = d.insertWatchpoint(b, at.Place, found)
		}
		// Elsewhere than at the data's line, a name may be out of scope, or a pointer not be set yet.
		atItsLine := at.function == b.Data.Function && at.line == b.Data.Line
		if atItsLine || !isElsewhere(err) {
			return err
		}
	}
	// A location that is known from earlier needs no frame, but a condition may.
	known := d.breakpoints.locations[b.Data]
	if known != nil && (b.Condition == "" || d.hasReturned(known.owner)) {
		return d.insertWatchpoint(b, Place{Thread: d.thread}, known)
	}
	return errNotHere
}

func isElsewhere(err error) bool {
	return isUnknown(err) || mentions(err, "has no memory", "Cannot access memory", "not allocated", "not associated")
}

// candidate is a frame in which data may be found.
type candidate struct {
	Place
	function string
	line     int
}

// placesFor returns the frames of the data's function, the user's choice first, and then the others that may serve.
func (d *Debugger) placesFor(data Data, arrived int) []candidate {
	d.loadPrinters()
	var threads []int
	for _, thread := range []int{arrived, data.Place.Thread, d.thread, 1} {
		if thread != 0 && !slices.Contains(threads, thread) {
			threads = append(threads, thread)
		}
	}
	var exact, others []candidate
	for _, thread := range threads {
		stack, _ := d.unwind(thread, 0, 100)
		for i, frame := range stack.Frames {
			at := candidate{Place{Thread: thread, Frame: i}, frame.Function, frame.Line}
			switch {
			case frame.Function == data.Function && at.Place == data.Place:
				exact = slices.Insert(exact, 0, at)
			case frame.Function == data.Function:
				exact = append(exact, at)
			case frame.Own && frame.File != "" && !data.Local:
				others = append(others, at)
			}
		}
	}
	return append(exact, others...)
}

// locationOf locates data the first time, and from then on gives the same location.
func (d *Debugger) locationOf(data Data, at Place) (*location, error) {
	bs := &d.breakpoints
	if known := bs.locations[data]; known != nil {
		return known, nil
	}
	found, err := d.locate(at, data.Expression)
	if err != nil {
		return nil, err
	}
	if !found.static {
		found.owner = d.ownerOf(at.Thread, found.address)
	}
	if bs.locations == nil {
		bs.locations = map[Data]*location{}
	}
	bs.locations[data] = found
	return found, nil
}

func endOfScope(b *breakpoint, found *location) string {
	return fmt.Sprintf("%s is no longer watched, since %s has returned", b.Data.Expression, found.owner.function)
}

func (d *Debugger) insertWatchpoint(b *breakpoint, at Place, found *location) error {
	if d.hasReturned(found.owner) {
		return errors.New(endOfScope(b, found))
	}
	command, known := watchCommands[b.Access]
	if !known {
		return fmt.Errorf("%q is not a way to use data; give write, read or readWrite", b.Access)
	}
	command += " *" + found.pointer
	if condition := strings.TrimSpace(oneLine(b.Condition)); condition != "" {
		condition, err := d.translate(at, condition)
		if err != nil {
			return err
		}
		command += " if " + condition
	}
	// Otherwise gdb finds out that the processor has no register left only when the process is to go on, and fails that.
	restore := d.changeSetting("breakpoint always-inserted", "on")
	defer restore()
	r, err := d.sendIn(at, command)
	var number int
	_, made, _ := strings.Cut(r.output, "atchpoint ")
	_, _ = fmt.Sscanf(made, "%d", &number)
	switch {
	case mentions(err, "cannot be implemented", "Target does not support"), strings.HasPrefix(r.output, "Watchpoint"):
		// gdb would single-step the process, which is thousands of times slower.
		err = fmt.Errorf("the processor cannot watch all of %s; choose one element or member", b.Data.Expression)
	case mentions(err, "Could not insert", "too many", "not enough hardware"):
		err = errNoRegister
	case err == nil && number == 0:
		err = fmt.Errorf("gdb has made no watchpoint: %s", strings.TrimSpace(r.output))
	}
	if err != nil {
		if number != 0 {
			d.try("-break-delete %d", number)
		}
		return err
	}
	if b.Skip > 0 {
		d.try("-break-after %d %d", number, b.Skip)
	}
	b.watchpoint = &watchpoint{number: number, location: found}
	return nil
}

func (d *Debugger) removeWatchpoint(b *breakpoint) {
	if b.watchpoint != nil {
		d.try("-break-delete %d", b.watchpoint.number)
		b.watchpoint = nil
	}
}

// reuseRegisters tries again to watch the data for which there was no register.
func (d *Debugger) reuseRegisters() {
	for _, b := range d.breakpoints.all {
		if b.refusal == errNoRegister.Error() {
			b.refusal = ""
			d.placeData(b, 0)
		}
	}
}

func (bs *breakpoints) findWatchpoint(number int) *breakpoint {
	for _, b := range bs.all {
		if b.watchpoint != nil && b.watchpoint.number == number {
			return b
		}
	}
	return nil
}
