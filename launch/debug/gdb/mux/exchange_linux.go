package mux

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"slipway/launch/debug/gdb/internal/mi"
)

const (
	// tick is how often a command that takes long is looked after.
	tick = 200 * time.Millisecond
	// maxEnds is the most blocks that are closed for a command that may be waiting for more lines.
	maxEnds = 8
	// maxOutput bounds what is kept of one command's console output, and of its log.
	maxOutput = 1 << 20
	// startMark is printed before a console command's output. What came earlier is about other ranks' events.
	startMark = "slipway: the command begins"
)

// reply is gdb's answer to a command. It has no class if gdb has ended.
type reply struct {
	mi.Record
	output, log string
}

func success(results ...mi.Value) reply {
	return reply{Record: mi.Record{Kind: mi.Result, Class: "done", Value: mi.Value{Parts: results}}}
}

func failure(message string) reply {
	r := success(mi.Value{Name: "msg", Text: message})
	r.Class = "error"
	return r
}

// exchange is a command that gdb has not yet answered.
type exchange struct {
	// from is nil for a command of the Server's own.
	from   *inferior
	token  int
	answer *reply
	// earlier is an error that has come in the meantime for the command before.
	earlier *reply
}

// streams holds the text that gdb has printed since its last result or stop. That text names no inferior, but gdb
// does one thing at a time, so it belongs to the result or the stop that comes next.
type streams struct{ output, log strings.Builder }

func (st *streams) add(r mi.Record) {
	text := &st.output
	if r.Kind == mi.Log {
		text = &st.log
	}
	if r.Text == startMark {
		*st = streams{}
	} else if text.Len() < maxOutput {
		text.WriteString(r.Text)
	}
}

// take returns a record with the text that belongs to it.
func (st *streams) take(r mi.Record) *reply {
	taken := &reply{Record: r, output: st.output.String(), log: st.log.String()}
	*st = streams{}
	return taken
}

// send runs a command of the Server's own.
func (s *Server) send(format string, args ...any) reply {
	return s.exchange(&exchange{}, fmt.Sprintf(format, args...))
}

// exchange runs a command from the first inferior, which no rank has. If another's thread is selected, the option
// --thread-group of gdb 13 keeps that thread and changes only the inferior. gdb then takes its own breakpoints for the
// program's code.
func (s *Server) exchange(e *exchange, command string) reply {
	if s.hasSelection {
		s.await(&exchange{}, consoleCommand+" console "+mi.Quote("inferior 1"))
	}
	name, arguments, _ := strings.Cut(command, " ")
	s.hasSelection = name == consoleCommand || strings.HasPrefix(arguments, "--thread-group")
	return s.await(e, command)
}

// await sends a command as it is, and routes gdb's records until the reply has come.
func (s *Server) await(e *exchange, command string) reply {
	s.token++
	e.token, s.current = s.token, e
	defer func() { s.current = nil }()
	// If this fails, gdb's output ends too.
	_, _ = fmt.Fprintf(s.stdin, "%d%s\n", e.token, command)

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var heldUp time.Duration
	for ticks := 0; e.answer == nil; {
		select {
		case r, ok := <-s.records:
			if !ok {
				return reply{}
			}
			s.route(r)
		case <-ticker.C:
			ticks++
			// If no block is open, gdb answers this with an error that has no token.
			if strings.HasPrefix(command, consoleCommand) && ticks <= maxEnds {
				_, _ = io.WriteString(s.stdin, "end\n")
			}
			if s.waiting.Load() > 0 {
				heldUp += tick
			}
			if heldUp >= s.options.HoldLimit {
				s.breakOff(e.from)
			}
		}
	}
	return *e.answer
}

// breakOff ends a function call or a script for which gdb is waiting. caller may be nil.
func (s *Server) breakOff(caller *inferior) {
	if s.foreground != nil {
		s.foreground.signal(syscall.SIGSTOP)
	} else if caller != nil && caller.call != nil && caller.isOutOfHold() {
		caller.call.brokenOff = true
		caller.signal(syscall.SIGSTOP)
	}
}

// route gives a record to the rank that it is about.
func (s *Server) route(r mi.Record) {
	switch {
	case r.IsStream():
		s.streams.add(r)
	case r.Kind == mi.Result:
		s.routeResult(*s.streams.take(r))
	case r.Class == "stopped":
		s.routeStop(*s.streams.take(r))
	case r.Class == "running":
		s.routeRunning(r)
	case r.Class == "thread-created" || r.Class == "thread-exited":
		s.routeThread(r)
	case r.Class == "thread-group-started" || r.Class == "thread-group-exited":
		s.routeProcess(r)
	case strings.HasPrefix(r.Class, "library-"):
		if in := s.inferior(r.Str("thread-group")); in != nil {
			in.notify(r)
		}
	case strings.HasPrefix(r.Class, "breakpoint-"):
		s.routeBreakpoint(r)
	case r.Class == "cmd-param-changed":
		s.noteSetting(r.Str("param"), r.Str("value"))
	}
}

func (s *Server) routeResult(r reply) {
	switch e := s.current; {
	case e == nil:
	case r.Token == e.token:
		e.answer = &r
		if r.Class != "running" {
			s.foreground = nil
		}
		// This must be known before the next record, which may be about it.
		s.noteMade(r.Value)
	case r.Token == e.token-1 && r.Class == "error":
		e.earlier = &r
	}
}

// lateError returns the error, if any, of the command that gdb has just answered with "running".
func (s *Server) lateError() *reply {
	e := &exchange{}
	s.await(e, "-list-target-features")
	return e.earlier
}
