package mux

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"slipway/launch/debug/gdb/internal/mi"
)

// firstPatience is how long a thread has to heed gdb's interrupt.
const firstPatience = 25 * time.Millisecond

// execution makes a rank's threads stop and go on together.
type execution struct {
	// running is what the rank believes. It is told of a stop only when all threads have stopped.
	running   bool
	attaching bool
	// signalled is whether the Server has sent a SIGSTOP, which may still be pending.
	signalled bool
	// stops holds those of which the rank has not been told, in their order.
	stops []*stop
	// call is set during a command that may call a function, and shunsBreakpoints if that is to stop at none.
	call             *call
	shunsBreakpoints bool
}

// stop is one thread's.
type stop struct {
	reply
	thread *thread
	// hits holds the rank's breakpoints that have caused it. gdb names only one, though several may be there.
	hits []*breakpoint
	// passes is for a thread that has only met other ranks' breakpoints, and can go on unseen.
	passes bool
	// untested is whether gdb has stopped only because it may not call a function for a condition.
	untested bool
}

func (in *inferior) isLocked() bool { return in.settings[lockingSetting] == "on" }

// isInterrupt reports whether a stop says no more than that the thread stands.
func (st *stop) isInterrupt() bool {
	return slices.Contains([]string{"0", "SIGSTOP"}, st.Str("signal-name"))
}

// endsMotion reports whether a stop is a step's. Once the rank has seen another stop, that step is forgotten.
func (st *stop) endsMotion() bool {
	return slices.Contains([]string{"", "end-stepping-range", "function-finished", "location-reached"}, st.Str("reason"))
}

func (st *stop) becomeInterrupt() {
	st.Value = st.Without("bkptno", "disp", "locno").With("reason", "signal-received").With("signal-name", "0")
	st.output, st.log = "", ""
}

func (in *inferior) dropStopsOf(t *thread) {
	in.stops = slices.DeleteFunc(in.stops, func(st *stop) bool { return st.thread == t })
}

func (s *Server) routeRunning(r mi.Record) {
	threads := []*thread{s.threads[r.Str("thread-id")]}
	if r.Str("thread-id") == "all" {
		// gdb says so only while a single inferior has a process.
		threads = slices.Collect(maps.Values(s.threads))
	}
	for _, t := range threads {
		if t == nil || t.running {
			continue
		}
		in := t.inferior
		t.running, in.touched = true, true
		in.dropStopsOf(t)
		if s.foreground == in && !in.running {
			// A script has gone on to its next motion.
			in.running = true
			in.notify(mi.Record{Kind: mi.Exec, Class: "running", Value: r.With("thread-id", "all")})
		}
	}
}

func (s *Server) routeStop(r reply) {
	t := s.threads[r.Str("thread-id")]
	if t == nil {
		return
	}
	in := t.inferior
	r.Value = r.With("thread-id", strconv.Itoa(t.number))
	st := &stop{reply: r, thread: t}
	s.attributeHits(st)
	wasRunning := t.running
	t.running, t.stepping, t.interrupted, in.touched = false, false, false, true
	if in.call != nil && !wasRunning {
		in.call.stops = append(in.call.stops, st.Record)
	} else if in.running || !st.isInterrupt() {
		in.stops = append(in.stops, st)
	}
}

// settle brings a rank's threads into the state that it expects, and tells it of a stop once all have stopped.
func (s *Server) settle(in *inferior) {
	if in.leaving {
		s.letGo(in)
		return
	}
	if in.running && !in.attaching {
		s.enableOwnLocations(in)
	}
	halting := slices.ContainsFunc(in.stops, func(st *stop) bool { return !st.passes })
	switch {
	case in.process == nil:
	case in.running && !halting && len(in.stops) > 0:
		s.passStop(in, in.stops[0])
	case in.hasRunningThread():
		if halting || !in.running {
			s.interrupt(in)
		}
	case in.running && halting:
		s.deliverStop(in)
	}
}

// passStop lets a thread go on from a breakpoint that is not its rank's. If it cannot, the rank will find out why.
func (s *Server) passStop(in *inferior, st *stop) {
	st.passes, in.touched = false, true
	if r := s.proceed(in, command{name: "-exec-continue", thread: st.thread.number}); r.Class == "error" {
		in.dropStopsOf(st.thread)
		in.stops = append(in.stops, st)
	}
}

// interrupt has gdb stop those of a rank's threads that it is not stopping yet. It does not name the threads, since
// gdb 18 then fails an assertion if one of them is just making another.
func (s *Server) interrupt(in *inferior) {
	needed := false
	for _, t := range in.threads {
		needed = needed || t.running && !t.interrupted
		t.interrupted = t.running
	}
	if needed {
		s.send("-exec-interrupt --thread-group %s", in.group)
		s.patience = firstPatience
		s.overdue = time.After(s.patience)
	}
}

// insist sends a SIGSTOP to the threads that have not stopped in time. gdb forgets its own interrupt if that meets
// a thread at a single step, or at a breakpoint whose condition is false.
func (s *Server) insist() {
	s.overdue = nil
	// Any stop that gdb has by now comes before the reply to this.
	s.lateError()
	for _, in := range s.inferiors {
		if slices.ContainsFunc(in.threads, func(t *thread) bool { return t.running && t.interrupted }) {
			in.signal(syscall.SIGSTOP)
			in.signalled = true
			s.overdue = time.After(s.patience)
		}
	}
	s.patience = min(2*s.patience, tick)
}

// deliverStop tells a rank of the first stop that means something. The faults and breakpoints of its other threads
// are kept until it goes on, as gdb does in all-stop mode.
func (s *Server) deliverStop(in *inferior) {
	for _, st := range slices.Clone(in.stops) {
		if st.untested {
			s.testConditions(st)
		}
		st.checkHits()
	}
	if len(in.stops) == 0 {
		// The process has ended during a call.
		return
	}
	first := in.stops[max(0, slices.IndexFunc(in.stops, func(st *stop) bool { return !st.isInterrupt() }))]
	in.stops = slices.DeleteFunc(in.stops, func(st *stop) bool { return st == first || st.isInterrupt() || st.endsMotion() })
	in.running, in.last = false, first.thread
	if in.attaching {
		in.attaching, in.unchecked = false, true
		s.send("-slipway-ignore-vforks --thread-group %s", in.group)
	}
	for _, b := range first.hits {
		b.tell(in)
	}
	in.notifyText(first.reply)
	in.notify(first.Record)
	for _, b := range first.hits {
		if b.owners[in].temporary {
			s.deleteAndTell(in, []*breakpoint{b})
		}
	}
}

// resume runs a command that makes one thread go on, and has the rank's other threads go on too.
func (s *Server) resume(in *inferior, c command) reply {
	isPlain := c.name == "-exec-continue"
	if len(in.stops) > 0 && !in.running {
		in.running, in.touched = true, true
		return reply{Record: mi.Record{Kind: mi.Result, Class: "running"}}
	}
	s.keepBreakpoints()
	s.enableOwnLocations(in)
	moved := in.thread(c.thread)
	if moved != nil {
		moved.stepping = !isPlain
	}
	wasRunning := in.running
	in.running = true
	r := s.proceed(in, c)
	if r.Class != "running" {
		in.running, in.touched = wasRunning, true
		return r
	}
	if in.isLocked() || in.settings[lockingSetting] == "step" && !isPlain {
		return r
	}
	s.resumeOthers(in, moved)
	return r
}

// resumeOthers passes over a thread that has stopped again in the meantime.
func (s *Server) resumeOthers(in *inferior, moved *thread) {
	for _, t := range slices.Clone(in.threads) {
		hasStop := slices.ContainsFunc(in.stops, func(st *stop) bool { return st.thread == t })
		if t != moved && !t.running && !hasStop {
			s.proceed(in, command{name: "-exec-continue", thread: t.number})
		}
	}
}

// proceed makes one thread go on. gdb may say that it runs, and then fail to make it.
func (s *Server) proceed(in *inferior, c command) reply {
	for tries := 1; ; tries++ {
		r := s.forward(in, c)
		if r.Class == "running" {
			if late := s.lateError(); late != nil {
				r = *late
				s.rereadThreads(in)
			}
		}
		if !cannotInsert(r) || tries == maxTries {
			return r
		}
		s.clearKilled()
	}
}

// maxTries is for a command that fails since another rank's process is just ending.
const maxTries = 3

func cannotInsert(r reply) bool {
	return r.Class == "error" && strings.Contains(r.log+r.Str("msg"), "Cannot insert breakpoint")
}

// rereadThreads learns which threads stand, since gdb sends no record for one that it has failed to resume.
func (s *Server) rereadThreads(in *inferior) {
	for _, fields := range s.send("-list-thread-groups %s", in.group).Get("threads").Parts {
		if t := s.threads[fields.Str("id")]; t != nil && fields.Str("state") == "stopped" {
			t.running = false
		}
	}
}
