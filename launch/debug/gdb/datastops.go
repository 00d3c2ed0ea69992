package gdb

import (
	"fmt"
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
