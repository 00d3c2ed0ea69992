package gdb

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// gdb's record of a stop ends with the first ordinary breakpoint that has caused it. So it lacks a later watchpoint
// whose data was written just before that breakpoint's line. Only the watchpoint's count then tells of the hit, and
// the driver has to know the values itself.

// count takes in a watchpoint's number of hits, of which the first skip do not stop.
func (w *watchpoint) count(times, skip int) {
	w.triggered = w.triggered || (times > w.times && times > skip)
	w.times = times
}

// typedWatch is a watchpoint of the console's.
type typedWatch struct {
	// fields are those of gdb's last record of it.
	fields    mi.Value
	triggered bool
}

// countTypedWatch takes in a record of any breakpoint that is not the driver's watchpoint.
func (bs *breakpoints) countTypedWatch(fields mi.Value) {
	if !strings.HasSuffix(fields.Str("type"), "watchpoint") {
		return
	}
	if bs.typedWatches == nil {
		bs.typedWatches = map[int]*typedWatch{}
	}
	before := cmp.Or(bs.typedWatches[fields.Int("number")], &typedWatch{})
	// gdb also counts a hit that it was told to ignore.
	stops := fields.Int("times") > before.fields.Int("times") && before.fields.Int("ignore") == 0
	bs.typedWatches[fields.Int("number")] = &typedWatch{fields: fields, triggered: before.triggered || stops}
}

// describe gives no value, since the expression may mean something else in the frame that has stopped.
func (w *typedWatch) describe() string {
	expression := readable(strings.TrimPrefix(w.fields.Str("what"), "-location "))
	switch w.fields.Str("type") {
	case "read watchpoint":
		return expression + " was read"
	case "acc watchpoint":
		return expression + " was used"
	}
	return expression + " has changed"
}

// noteWatchedValues reads the watched data before the process goes on.
func (d *Debugger) noteWatchedValues() {
	for _, b := range d.breakpoints.all {
		if w := b.watchpoint; w != nil && b.Condition == "" && w.times >= b.Skip {
			w.before, _ = d.print(Place{Thread: d.thread}, "*"+w.pointer)
		}
	}
}

// classifyWatchpoints gives a stop the values of the watchpoints that have caused it, the console's too.
// The record has each watchpoint's value some way after the watchpoint itself.
func (d *Debugger) classifyWatchpoints(r mi.Value, stop *Stop) {
	var named mi.Value
	var texts []string
	values := map[int]mi.Value{}
	for _, part := range r.Parts {
		switch part.Name {
		case "wpt", "hw-rwpt", "hw-awpt":
			named = part
		case "wpnum":
			texts = append(texts, fmt.Sprintf("watchpoint %s is deleted, since the program has left its block", part.Text))
		case "value":
			values[named.Int("number")] = part
			if d.breakpoints.findWatchpoint(named.Int("number")) == nil {
				texts = append(texts, describeUse(strings.TrimPrefix(named.Str("exp"), "-location "), part))
			}
		}
	}
	for _, number := range slices.Sorted(maps.Keys(d.breakpoints.typedWatches)) {
		w := d.breakpoints.typedWatches[number]
		if _, isNamed := values[number]; w.triggered && !isNamed {
			texts = append(texts, w.describe())
		}
		w.triggered = false
	}
	for _, b := range d.breakpoints.all {
		w := b.watchpoint
		if w == nil {
			continue
		}
		value, isNamed := values[w.number]
		triggered := w.triggered
		w.triggered = false
		switch {
		case !isNamed && !triggered, d.endIfReturned(b):
			continue
		case isNamed:
			texts = append(texts, describeUse(b.Data.Expression, value))
		default:
			texts = append(texts, d.describeUnnamedUse(b, stop.Thread))
		}
		stop.Hit = append(stop.Hit, b.ID)
	}
	if len(texts) > 0 {
		stop.Reason, stop.Text = AtData, strings.Join(slices.Compact(texts), "; ")
	}
}

// endIfReturned ends the watch of a variable whose place on the stack has gone to another function.
func (d *Debugger) endIfReturned(b *breakpoint) bool {
	found := b.watchpoint.location
	if !d.hasReturned(found.owner) {
		return false
	}
	d.removeWatchpoint(b)
	b.refusal = endOfScope(b, found)
	d.emitOutput(b.refusal)
	return true
}

const (
	changedText = "%s changed from %s to %s"
	usedText    = "%s was used, and is %s"
	readText    = "%s was read, and is %s"
)

func describeUse(expression string, value mi.Value) string {
	expression = readable(expression)
	switch {
	case value.Has("old"):
		return fmt.Sprintf(changedText, expression, printed(value.Str("old")), printed(value.Str("new")))
	case value.Has("new"):
		return fmt.Sprintf(usedText, expression, printed(value.Str("new")))
	}
	return fmt.Sprintf(readText, expression, printed(value.Str("value")))
}

// describeUnnamedUse is describeUse for a watchpoint that the stop's record lacks.
func (d *Debugger) describeUnnamedUse(b *breakpoint, thread int) string {
	w := b.watchpoint
	now, _ := d.print(Place{Thread: thread}, "*"+w.pointer)
	switch {
	case b.Access == Read:
		return fmt.Sprintf(readText, b.Data.Expression, now)
	case w.before != "" && w.before != now:
		return fmt.Sprintf(changedText, b.Data.Expression, w.before, now)
	case b.Access == ReadWrite:
		return fmt.Sprintf(usedText, b.Data.Expression, now)
	}
	return fmt.Sprintf("%s changed to %s", b.Data.Expression, now)
}
