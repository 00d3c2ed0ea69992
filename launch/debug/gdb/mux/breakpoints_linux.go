package mux

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"slipway/launch/debug/gdb/internal/mi"
)

// breakpoint is one of gdb's, or a watchpoint or a catchpoint.
type breakpoint struct {
	number int
	// fields are those of gdb's last record of it, without its locations, which are here by group.
	fields    mi.Value
	locations map[string][]mi.Value
	// hit is whether its count has grown since the last stop of any thread.
	hit bool

	owners map[*inferior]*share
	// common is for one that belongs to all ranks, since it was made while gdb was set up.
	common bool
	// command is set if ranks share it by sending that, and log is what gdb said to the first.
	command, log string
	// condition is that of a shared one, which gdb has Python test.
	condition string
}

// share is what one rank has of a breakpoint. gdb would count the hits of all ranks together.
type share struct {
	disabled, temporary bool
	times, ignore       int
	// told holds the locations that the rank was last told of.
	told []mi.Value
}

func (b *breakpoint) isShared() bool { return b.common || b.command != "" }

func (b *breakpoint) isWatchpoint() bool { return strings.Contains(b.fields.Str("type"), "watchpoint") }

func (b *breakpoint) isWantedBy(in *inferior) bool {
	own := b.owners[in]
	return own != nil && !own.disabled && !in.attaching && !in.shunsBreakpoints
}

// update takes in a record that has a breakpoint. Several locations are within it, or in MI 2 follow it.
func (s *Server) update(b *breakpoint, r mi.Value) {
	fields := r.Get("bkpt")
	b.hit = b.hit || fields.Int("times") > b.fields.Int("times")
	b.fields = fields.Without("locations", "addr", "thread-groups")
	locations := slices.Concat(r.Without("bkpt").Parts, fields.Get("locations").Parts)
	if fields.Address("addr") != 0 {
		locations = []mi.Value{fields.With("enabled", "y")}
	}
	b.locations = map[string][]mi.Value{}
	for _, location := range locations {
		for _, group := range location.Get("thread-groups").Parts {
			b.locations[group.Text] = append(b.locations[group.Text], location)
		}
	}
	for _, in := range s.inferiors {
		if b.needsSwitch(in) {
			in.unchecked, in.touched = true, true
		}
	}
}

// needsSwitch passes over a location at which the condition is not valid, which has N.
func (b *breakpoint) needsSwitch(in *inferior) bool {
	wrong := "y"
	if b.isWantedBy(in) {
		wrong = "n"
	}
	return slices.ContainsFunc(b.locations[in.group], func(l mi.Value) bool { return l.Str("enabled") == wrong })
}

// enableOwnLocations enables a rank's breakpoints in its process, and disables all others. It waits until the
// process is to run, since a rank is likely to ask soon for what others have.
func (s *Server) enableOwnLocations(in *inferior) {
	if !in.unchecked {
		return
	}
	needed, wanted := false, ""
	for _, b := range s.breakpoints {
		needed = needed || b.needsSwitch(in)
		if b.isWantedBy(in) {
			wanted += " " + strconv.Itoa(b.number)
		}
	}
	if needed {
		s.send("-slipway-locations --thread-group %s%s", in.group, wanted)
	}
	in.unchecked = false
}

// locationsOf returns a rank's locations, without what changes because of other ranks.
func (b *breakpoint) locationsOf(in *inferior) (own []mi.Value) {
	for _, location := range b.locations[in.group] {
		shown := mi.Value{Parts: []mi.Value{{Name: "enabled", Text: strings.Replace(location.Str("enabled"), "n", "y", 1)}}}
		for _, name := range []string{"addr", "at", "func", "file", "fullname", "line"} {
			if location.Has(name) {
				shown.Parts = append(shown.Parts, location.Get(name))
			}
		}
		own = append(own, shown)
	}
	return own
}

// view returns a breakpoint as an owner sees it.
func (b *breakpoint) view(in *inferior) mi.Value {
	own := b.owners[in]
	own.told = b.locationsOf(in)
	fields := b.fields.Without()
	if !b.isWatchpoint() {
		fields = fields.With("times", strconv.Itoa(own.times))
	}
	if own.disabled {
		fields = fields.With("enabled", "n")
	}
	return mi.Value{Name: "bkpt", Parts: append(fields.Parts, mi.Value{Name: "locations", Parts: own.told})}
}

func (b *breakpoint) tell(in *inferior) {
	in.notify(mi.Record{Kind: mi.Notify, Class: "breakpoint-modified", Value: mi.Value{Parts: []mi.Value{b.view(in)}}})
}

func (b *breakpoint) tellDeleted(in *inferior) {
	in.notify(mi.Record{Kind: mi.Notify, Class: "breakpoint-deleted", Value: mi.Value{}.With("id", strconv.Itoa(b.number))})
}

// noteMade gives the breakpoint in a record, if there is one, to the rank whose command has made it.
func (s *Server) noteMade(r mi.Value) *breakpoint {
	number := r.Get("bkpt").Int("number")
	if number == 0 {
		return nil
	}
	b := &breakpoint{number: number, owners: map[*inferior]*share{}}
	s.breakpoints[number] = b
	if e := s.current; e != nil && e.from != nil && !e.from.setsUpForAll {
		b.owners[e.from] = &share{}
	} else {
		b.common = true
		for _, in := range s.inferiors {
			b.owners[in] = &share{}
		}
	}
	s.update(b, r)
	return b
}

func (s *Server) routeBreakpoint(r mi.Record) {
	switch r.Class {
	case "breakpoint-created":
		if b := s.noteMade(r.Value); b != nil {
			for in := range b.owners {
				r.Parts = []mi.Value{b.view(in)}
				in.notify(r)
			}
		}
	case "breakpoint-modified":
		// gdb also tells of a temporary breakpoint that it is deleting.
		if b := s.breakpoints[r.Get("bkpt").Int("number")]; b != nil {
			s.update(b, r.Value)
			for in, own := range b.owners {
				if b.isWatchpoint() || !reflect.DeepEqual(own.told, b.locationsOf(in)) {
					b.tell(in)
				}
			}
		}
	case "breakpoint-deleted":
		if b := s.breakpoints[r.Int("id")]; b != nil {
			delete(s.breakpoints, b.number)
			for in := range b.owners {
				b.tellDeleted(in)
			}
		}
	}
}

// attributeHits counts a stop's hits for its rank. One for other ranks' breakpoints alone becomes an interrupt.
func (s *Server) attributeHits(st *stop) {
	in := st.thread.inferior
	isHere := func(location mi.Value) bool { return location.Address("addr") == st.Get("frame").Address("addr") }
	watched := false
	for _, b := range s.breakpoints {
		// gdb names no watchpoint after a breakpoint. The rank has learnt of it from its count.
		watched = watched || b.hit && b.isWatchpoint() && b.isWantedBy(in)
		caused := b.hit && (b.fields.Str("type") == "catchpoint" || slices.ContainsFunc(b.locations[in.group], isHere))
		b.hit = false
		if b.isWantedBy(in) && (caused || b.number == st.Int("bkptno")) {
			st.hits = append(st.hits, b)
		}
	}
	slices.SortFunc(st.hits, func(a, b *breakpoint) int { return a.number - b.number })
	st.untested = len(st.hits) > 0 && needsCall(st.log)
	if !st.untested {
		st.countHits()
	}
	if st.checkHits() {
		st.passes = !st.thread.stepping && !watched
	}
}

// countHits leaves out the breakpoints that have yet to be ignored.
func (st *stop) countHits() {
	st.hits = slices.DeleteFunc(st.hits, func(b *breakpoint) bool {
		own := b.owners[st.thread.inferior]
		if own == nil {
			return true
		}
		own.times++
		return own.times <= own.ignore
	})
}

// checkHits forgets the breakpoints that the rank no longer has. It reports whether that leaves no cause for the stop.
func (st *stop) checkHits() (causeless bool) {
	st.hits = slices.DeleteFunc(st.hits, func(b *breakpoint) bool { return b.owners[st.thread.inferior] == nil })
	switch {
	case !st.Has("bkptno"):
	case len(st.hits) > 0:
		st.Value = st.With("bkptno", strconv.Itoa(st.hits[0].number))
	case strings.Contains(st.Str("reason"), "watchpoint"):
		st.Value = st.Without("bkptno")
	default:
		st.becomeInterrupt()
		return true
	}
	return false
}

func (s *Server) runForBreakpoints(in *inferior, c command) reply {
	switch c.name {
	case "-break-insert":
		return s.insert(in, c)
	case "-break-delete":
		s.release(in, s.breakpointsOf(in, c.arguments...))
	case "-break-enable", "-break-disable":
		s.setDisabled(in, s.breakpointsOf(in, c.arguments...), c.name == "-break-disable")
	case "-break-list":
		body := mi.Value{Name: "body"}
		for _, b := range s.breakpointsOf(in) {
			body.Parts = append(body.Parts, b.view(in))
		}
		return success(mi.Value{Name: "BreakpointTable", Parts: []mi.Value{body}})
	default:
		return s.forward(in, c)
	}
	return success()
}

// breakpointsOf returns those of a rank's breakpoints that have these numbers, or with no numbers all.
func (s *Server) breakpointsOf(in *inferior, numbers ...string) (own []*breakpoint) {
	for _, number := range slices.Sorted(maps.Keys(s.breakpoints)) {
		b := s.breakpoints[number]
		if b.owners[in] != nil && (len(numbers) == 0 || slices.Contains(numbers, strconv.Itoa(number))) {
			own = append(own, b)
		}
	}
	return own
}

// insert gives a rank a share of an equal breakpoint of other ranks, or else of a new one.
func (s *Server) insert(in *inferior, c command) reply {
	own := &share{}
	c.arguments = slices.Clone(c.arguments)
	if i := slices.Index(c.arguments, "-t"); i >= 0 {
		own.temporary = true
		c.arguments = slices.Delete(c.arguments, i, i+1)
	}
	if i := slices.Index(c.arguments, "-i"); i >= 0 && i+1 < len(c.arguments) {
		own.ignore, _ = strconv.Atoi(c.arguments[i+1])
		c.arguments = slices.Delete(c.arguments, i, i+2)
	}
	if last := len(c.arguments) - 1; last >= 0 && strings.HasPrefix(c.arguments[last], "*") {
		c.arguments[last] = mi.Quote(in.ownAddress(c.arguments[last][1:]))
	}
	var b *breakpoint
	for _, other := range s.breakpoints {
		if other.command == c.text() && other.owners[in] == nil {
			b = other
		}
	}
	if b == nil {
		var made reply
		b, made = s.makeShared(in, c)
		if b == nil {
			return made
		}
	}
	b.owners[in] = own
	in.unchecked, in.touched = true, true
	r := success(b.view(in))
	r.log = b.log
	return r
}

// makeShared returns nil, and gdb's reply, if that refuses the breakpoint.
func (s *Server) makeShared(in *inferior, c command) (*breakpoint, reply) {
	sent, condition := c, ""
	if i := slices.Index(c.arguments, "-c") + 1; i > 0 && i < len(c.arguments) {
		condition = mi.Unquote(c.arguments[i])
		s.conditions++
		s.send("-slipway-condition %d %s", s.conditions, mi.Quote(condition))
		sent.arguments = slices.Clone(c.arguments)
		sent.arguments[i] = mi.Quote(fmt.Sprintf("$_slipway_holds(%d)", s.conditions))
	}
	made := s.makeBreakpoint(in, sent)
	b := s.breakpoints[made.Get("bkpt").Int("number")]
	if b == nil {
		return nil, made
	}
	if condition != "" && len(b.locations[in.group]) > 0 {
		// gdb checks the condition of a disabled twin.
		twin := s.forward(in, command{name: c.name, arguments: slices.Insert(slices.Clone(c.arguments), 0, "-d")})
		if twin.Class != "done" {
			s.release(in, []*breakpoint{b})
			return nil, twin
		}
		s.release(in, s.breakpointsOf(in, twin.Get("bkpt").Str("number")))
	}
	b.command, b.log, b.condition = c.text(), made.log, condition
	return b, made
}

// ownAddress returns a location for a breakpoint that is at an address in this inferior alone.
func (in *inferior) ownAddress(expression string) string {
	return "*$_slipway_address(" + in.number() + ", " + expression + ")"
}

// keepBreakpoints stops gdb from writing all breakpoints of all ranks whenever the first goes on or the last stops.
// It waits for the first breakpoint or motion. gdb has a breakpoint of its own in the dynamic linker, and if gdb died
// while it only looked at a job, that one would kill the job at its next dlopen or dlclose.
func (s *Server) keepBreakpoints() {
	if !s.keepsBreakpoints {
		s.keepsBreakpoints = true
		s.send("-gdb-set breakpoint always-inserted on")
	}
}

// makeBreakpoint tries again if gdb cannot write the breakpoint into a process that is just ending.
func (s *Server) makeBreakpoint(in *inferior, c command) reply {
	s.keepBreakpoints()
	for tries := 1; ; tries++ {
		s.clearKilled()
		r := s.forward(in, c)
		if !cannotInsert(r) {
			return r
		}
		// gdb keeps it, but does not say under which number.
		for _, row := range s.send("-break-list").Get("BreakpointTable").Get("body").Parts {
			if number := row.Int("number"); number > 0 && s.breakpoints[number] == nil {
				s.send("-break-delete %d", number)
			}
		}
		if tries == maxTries {
			return r
		}
	}
}

// release ends a rank's share of some breakpoints. One that no rank has any more is deleted.
func (s *Server) release(in *inferior, breakpoints []*breakpoint) {
	for _, b := range breakpoints {
		delete(b.owners, in)
		if len(b.owners) == 0 && !b.common {
			delete(s.breakpoints, b.number)
			s.send("-break-delete %d", b.number)
		}
	}
	in.unchecked, in.touched = true, true
}

func (s *Server) deleteAndTell(in *inferior, breakpoints []*breakpoint) {
	s.release(in, breakpoints)
	for _, b := range breakpoints {
		b.tellDeleted(in)
	}
}

func (s *Server) setDisabled(in *inferior, breakpoints []*breakpoint, disabled bool) {
	name := "-break-enable"
	if disabled {
		name = "-break-disable"
	}
	for _, b := range breakpoints {
		if own := b.owners[in]; own != nil {
			own.disabled = disabled
		}
		if !b.isShared() {
			s.forward(in, command{name: name, arguments: []string{strconv.Itoa(b.number)}})
			b.fields = b.fields.With("enabled", "y")
		}
	}
	in.unchecked, in.touched = true, true
}
