package mux

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slipway/launch/debug/gdb/internal/mi"
)

// gdb gives up a call of a program's function if any other thread stops during it. So calls are off, except for one
// command at a time, and the other ranks are stopped for that.

// stopTimeout is how long a call waits for other ranks to stop. One that is stuck in the kernel never does.
const stopTimeout = 2 * time.Second

// call is what has happened during a command that may call a function.
type call struct {
	stops []mi.Record
	// brokenOff is whether the Server has caused one of them.
	brokenOff bool
}

// evaluate runs any command that makes no thread go on. A rank announces a call by locking its scheduler.
// The user's own commands may make one unannounced.
func (s *Server) evaluate(in *inferior, c command) reply {
	switch {
	case in.settings[callSetting] == "off", !in.isLocked() && !isUsers(c):
		return s.forward(in, c)
	case !in.isLocked():
		return s.allowingCalls(in, c)
	case isPlainAssignment(c):
		if r := s.forward(in, c); !needsCall(r.Str("msg")) {
			return r
		}
	}
	s.stopAllBut(in)
	return s.allowingCalls(in, c)
}

// isUsers reports whether a command may be one with which the user evaluates something, or runs a script.
func isUsers(c command) bool {
	const harmless = "fil:e sha:redlibrary i inf:o handle set sho:w whatis add-auto-load-safe-path"
	return c.typed() != "" && !mi.Listed(harmless, firstWord(c.typed()))
}

// isPlainAssignment reports whether a command only gives a number to a name, as that which releases a rank does.
// Such a one seldom calls a function, and has done nothing if it fails for that.
func isPlainAssignment(c command) bool {
	return c.name == "-data-evaluate-expression" && strings.Trim(strings.ToLower(c.text()),
		`abcdefghijklmnopqrstuvwxyz0123456789_ ".=-`) == ""
}

func needsCall(message string) bool { return strings.Contains(message, callSetting+" is off") }

func (s *Server) allowingCalls(in *inferior, c command) reply {
	s.enableOwnLocations(in)
	s.send("-gdb-set %s on", callSetting)
	made := &call{}
	in.call = made
	r := s.forward(in, c)
	in.call = nil
	if r.Class == "running" {
		// A script has made a thread go on, and gdb reads nothing until that stops.
		in.running, in.touched, s.foreground = true, true, in
		for _, t := range in.threads {
			t.stepping = true
		}
		s.callsAllowed = true
		return r
	}
	s.send("-gdb-set %s off", callSetting)
	if made.brokenOff && r.Class == "error" {
		return failure("the call was interrupted after " + s.options.HoldLimit.String() +
			", since the other ranks of its node were waiting for their gdb; debug.share = false gives each its own")
	}
	if !in.running {
		for _, stop := range made.stops {
			in.notify(stop)
		}
	}
	return r
}

// stopAllBut stops the ranks that run. Each takes that for an interrupt that the user is not to see, and goes on
// when it next has its turn.
func (s *Server) stopAllBut(caller *inferior) {
	runs := func(in *inferior) bool { return in != caller && in.hasRunningThread() }
	timeout := time.After(stopTimeout)
	for {
		for _, in := range s.inferiors {
			if runs(in) {
				s.interrupt(in)
			}
		}
		if !slices.ContainsFunc(s.inferiors, runs) {
			return
		}
		select {
		case r, ok := <-s.records:
			if !ok {
				return
			}
			s.route(r)
		case <-s.overdue:
			s.insist()
		case <-timeout:
			return
		}
	}
}

// testConditions tests those of a stop's breakpoints, which gdb could not do without a call. It keeps the breakpoints
// whose condition holds or fails.
func (s *Server) testConditions(st *stop) {
	in := st.thread.inferior
	s.stopAllBut(in)
	in.shunsBreakpoints, in.unchecked = true, true
	st.untested, st.log = false, ""
	st.hits = slices.DeleteFunc(st.hits, func(b *breakpoint) bool {
		if !b.fields.Has("cond") {
			return false
		}
		test := command{
			name:      "-data-evaluate-expression",
			thread:    st.thread.number,
			options:   []string{"--frame", "0"},
			arguments: []string{mi.Quote(cmp.Or(b.condition, b.fields.Str("cond")))},
		}
		r := s.allowingCalls(in, test)
		if strings.Contains(r.Str("msg"), "signaled while") && in.signalled {
			// An interrupt that came too late for its purpose has ended the call before it began.
			r = s.allowingCalls(in, test)
		}
		if r.Class == "error" {
			st.log += "Error in testing breakpoint condition:\n" + r.Str("msg") + "\n"
		}
		return slices.Contains([]string{"0", "0x0", "false", ".FALSE.", `0 '\000'`}, r.Str("value"))
	})
	in.shunsBreakpoints, in.unchecked = false, true
	st.countHits()
}
