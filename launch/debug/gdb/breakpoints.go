package gdb

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// breakpoints holds the user's, and the numbers that gdb has for the driver's own.
type breakpoints struct {
	all []*breakpoint
	// entry is at main. someLoads catches a library that may be the user's, and allLoads any.
	entry, someLoads, allLoads int
	// watched holds those at the functions that tell of an exception. They have no ID.
	watched []*breakpoint
	// guardsChildren is whether those include posix_spawn.
	guardsChildren bool
	// catching is what is known of the exceptions.
	catching catching
	// printing holds those that dprintf has made in the console. They have no ID.
	printing []*breakpoint
	// locations holds where the process has each Data that has been watched.
	locations map[Data]*location
	// typedWatches holds the watchpoints that the user has made with gdb's own commands, by number.
	typedWatches map[int]*typedWatch
	// hit holds the numbers of those that have been hit since the process went on.
	hit []int
}

func (bs *breakpoints) any(match func(*breakpoint) bool) bool {
	return slices.ContainsFunc(bs.all, match)
}

func (bs *breakpoints) find(number int) (*breakpoint, *site) {
	for _, b := range slices.Concat(bs.all, bs.watched, bs.printing) {
		for _, s := range b.sites {
			if s.number == number {
				return b, s
			}
		}
	}
	return nil, nil
}

func (b *breakpoint) is(wanted Breakpoint) bool { return reflect.DeepEqual(b.Breakpoint, wanted) }

// SetBreakpoints replaces the whole set. One that is unchanged keeps its count of hits.
func (d *Debugger) SetBreakpoints(ctx context.Context, all []Breakpoint) ([]Placed, error) {
	all = slices.Clone(all)
	return inTurn(ctx, d, func() ([]Placed, error) {
		bs := &d.breakpoints
		if !slices.EqualFunc(bs.all, all, (*breakpoint).is) {
			err := d.whileStopped(func() error {
				d.replaceBreakpoints(all)
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		placed := make([]Placed, len(bs.all))
		for i, b := range bs.all {
			placed[i] = b.reported
		}
		return placed, nil
	})
}

func (d *Debugger) replaceBreakpoints(all []Breakpoint) {
	bs := &d.breakpoints
	old := bs.all
	bs.all = nil
	var added []*breakpoint
	for _, wanted := range all {
		if i := slices.IndexFunc(old, func(b *breakpoint) bool { return b.is(wanted) }); i >= 0 {
			bs.all = append(bs.all, old[i])
			old = slices.Delete(old, i, i+1)
			continue
		}
		wanted.Files = slices.Clone(wanted.Files)
		b := &breakpoint{Breakpoint: wanted, guessedAt: -1}
		bs.all = append(bs.all, b)
		added = append(added, b)
	}
	for _, b := range old {
		d.removeSites(b, func(*site) bool { return true })
		d.removeWatchpoint(b)
	}
	for _, b := range added {
		d.place(b)
	}
	if slices.ContainsFunc(old, (*breakpoint).isData) {
		d.reuseRegisters()
	}
	d.loadWanted()
}

// reportPlacements tells of each breakpoint whose place has changed.
// Its first place is in the result of SetBreakpoints.
func (d *Debugger) reportPlacements() {
	for _, b := range d.breakpoints.all {
		now := b.placed()
		if b.reported != (Placed{}) && now != b.reported {
			d.events.push(Event{Placed: &now})
		}
		b.reported = now
	}
}

func (d *Debugger) breakpointModified(r mi.Value) {
	bs := &d.breakpoints
	number, times := r.Get("bkpt").Int("number"), r.Get("bkpt").Int("times")
	if number == bs.entry && times > 0 {
		bs.hit = append(bs.hit, number)
	}
	if b := bs.findWatchpoint(number); b != nil {
		b.watchpoint.count(times, b.Skip)
	} else {
		bs.countTypedWatch(r.Get("bkpt"))
	}
	b, s := bs.find(number)
	if b == nil {
		return
	}
	// A stop names one breakpoint, though several may be at its address. Their counts tell.
	if times > s.times && (times > b.Skip || b.isData()) {
		bs.hit = append(bs.hit, number)
	}
	s.read(r)
	if d.alive {
		d.reportPlacements()
	}
}

func (d *Debugger) breakpointDeleted(number int) {
	bs := &d.breakpoints
	delete(bs.typedWatches, number)
	if b, s := bs.find(number); b != nil {
		b.sites = slices.DeleteFunc(b.sites, func(other *site) bool { return other == s })
		b.refusal = "it was deleted in the console"
		d.reportPlacements()
	}
	if b := bs.findWatchpoint(number); b != nil {
		b.watchpoint, b.refusal = nil, "it was deleted in the console"
		d.reportPlacements()
	}
	for _, own := range []*int{&bs.someLoads, &bs.allLoads} {
		if *own == number {
			*own = 0
		}
	}
}

// setInternalBreakpoints sets the driver's own breakpoints, before the process goes on.
func (d *Debugger) setInternalBreakpoints() {
	bs := &d.breakpoints
	if bs.someLoads == 0 {
		bs.someLoads = d.catchLoad(d.libraries.trigger() + d.exceptionTrigger())
	}
	waiting := bs.any(func(b *breakpoint) bool { return b.lacksFunction() || b.lacksAddress() })
	if waiting && bs.allLoads == 0 {
		bs.allLoads = d.catchLoad(".")
	} else if !waiting && bs.allLoads != 0 {
		d.try("-break-delete %d", bs.allLoads)
		bs.allLoads = 0
	}
	d.watchExceptions()
	d.noteWatchedValues()
}

func (d *Debugger) catchLoad(pattern string) int {
	r, _ := d.send("-catch-load %s", mi.Quote(pattern))
	return r.Get("bkpt").Int("number")
}

// classifyHits logs for the breakpoints that log, and gives the stop a reason if any other was hit.
// It returns the watched functions that the thread has reached.
func (d *Debugger) classifyHits(named int, stop *Stop) (reached []string) {
	bs := &d.breakpoints
	hit := append(bs.hit, named)
	bs.hit = nil
	var seen, arrived []*breakpoint
	for _, number := range hit {
		b, _ := bs.find(number)
		switch {
		case number == 0 || number == bs.someLoads || number == bs.allLoads || slices.Contains(seen, b):
		case bs.findWatchpoint(number) != nil:
		case b == nil:
			stop.Reason = AtBreakpoint
		case b.isData():
			seen, arrived = append(seen, b), append(arrived, b)
		case b.Printf != "":
			seen = append(seen, b)
			d.printf(b.Printf, stop.Thread)
		case b.ID == 0:
			seen, reached = append(seen, b), append(reached, b.Function)
		case b.Log != "":
			seen = append(seen, b)
			d.emitOutput(d.fillIn(b.Log, Place{Thread: stop.Thread}))
		default:
			seen = append(seen, b)
			stop.Reason, stop.Hit = AtBreakpoint, append(stop.Hit, b.ID)
		}
	}
	for _, b := range arrived {
		d.placeData(b, stop.Thread)
	}
	if bs.entry != 0 && slices.Contains(hit, bs.entry) && len(stop.Hit) == 0 {
		stop.Reason = AtEntry
	}
	return reached
}

// fillIn replaces each {expression} of a message by its value.
func (d *Debugger) fillIn(message string, at Place) string {
	var b strings.Builder
	for {
		before, rest, _ := strings.Cut(message, "{")
		expression, after, ok := strings.Cut(rest, "}")
		if !ok {
			return b.String() + message
		}
		v, err := d.evaluate(at, expression, true)
		if err != nil {
			v.Value = fmt.Sprintf("<%v>", err)
		}
		b.WriteString(before + v.Value)
		d.dropValues()
		message = after
	}
}

// withoutBreakpoints does something with every breakpoint disabled, the console's too.
func (d *Debugger) withoutBreakpoints(action func()) {
	r, _ := d.send("-break-list")
	var enabled []string
	for _, b := range r.Get("BreakpointTable").Get("body").Parts {
		if number := b.Int("number"); number > 0 && b.Str("enabled") == "y" {
			enabled = append(enabled, strconv.Itoa(number))
		}
	}
	if len(enabled) > 0 {
		d.try("-break-disable %s", strings.Join(enabled, " "))
		defer d.try("-break-enable %s", strings.Join(enabled, " "))
	}
	action()
}
