package mux

import (
	"os"
	"slices"
	"strings"
	"syscall"

	"slipway/launch/debug/gdb/internal/mi"
	"slipway/launch/debug/internal/proc"
)

// inferior is gdb's place for one rank's process. Once the rank has left, it waits for another.
type inferior struct {
	// group is its name in MI, such as i1.
	group string
	// out is nil while it has no rank. leaving is whether the rank has left its process behind.
	out     *outbox
	leaving bool
	// touched is whether it has news that settle has yet to see.
	touched bool

	// process is nil while it has none.
	process *os.Process
	// threads holds the live ones, and created counts all that the process has had.
	threads []*thread
	created int
	// last is the thread that the rank has last seen stop.
	last *thread
	execution

	// unchecked is whether a breakpoint's location may be enabled that the rank does not want, or the reverse.
	unchecked bool
	// prepared counts the commands with which the rank has set gdb up. It is -1 once that is over.
	prepared int
	// setsUpForAll is set during one of those that is run for no other rank.
	setsUpForAll bool
	settings     map[string]string
	// history holds gdb's number for each of the rank's values, from $1.
	history []string
}

// thread is one of gdb's, with the number that it has in its rank.
type thread struct {
	id       string
	inferior *inferior
	number   int
	running  bool
	// stepping is whether it would lose its goal if it were stopped, and interrupted whether gdb is stopping it.
	stepping, interrupted bool
}

func (in *inferior) notify(r mi.Record) {
	if in.out != nil && !in.leaving {
		in.out.push(r)
	}
}

// notifyText sends what gdb has printed before a result or a stop.
func (in *inferior) notifyText(r reply) {
	if r.output != "" {
		in.notify(mi.Record{Kind: mi.Console, Value: mi.Value{Text: r.output}})
	}
	if r.log != "" {
		in.notify(mi.Record{Kind: mi.Log, Value: mi.Value{Text: r.log}})
	}
}

// thread returns a live thread, or nil. Number 0 is that which stopped last, while it stands.
func (in *inferior) thread(number int) *thread {
	for _, t := range in.threads {
		if t.number == number || number == 0 && t == in.last && !t.running {
			return t
		}
	}
	return nil
}

func (in *inferior) hasRunningThread() bool {
	return slices.ContainsFunc(in.threads, func(t *thread) bool { return t.running })
}

func (in *inferior) number() string { return strings.TrimPrefix(in.group, "i") }

func (in *inferior) signal(signal syscall.Signal) {
	if in.process != nil {
		_ = in.process.Signal(signal)
	}
}

func (in *inferior) isOutOfHold() bool {
	return in.process != nil && strings.ContainsAny(proc.ThreadStates(in.process.Pid), "RSD")
}

// inferior returns nil for one that gdb has made by itself, as when it is told to follow a fork.
func (s *Server) inferior(group string) *inferior {
	i := slices.IndexFunc(s.inferiors, func(in *inferior) bool { return in.group == group })
	if i < 0 {
		return nil
	}
	return s.inferiors[i]
}

// join gives a rank an inferior.
func (s *Server) join(out *outbox) *inferior {
	i := slices.IndexFunc(s.inferiors, func(in *inferior) bool { return in.out == nil })
	if i < 0 {
		group := s.send("-add-inferior").Str("inferior")
		i, s.inferiors = len(s.inferiors), append(s.inferiors, &inferior{group: group})
	}
	in := s.inferiors[i]
	*in = inferior{group: in.group, out: out, unchecked: true, settings: map[string]string{}}
	for _, b := range s.breakpoints {
		if b.common {
			b.owners[in] = &share{}
		}
	}
	return in
}

func (s *Server) leave(in *inferior) {
	s.release(in, s.breakpointsOf(in))
	in.leaving, in.touched = true, true
	if s.options.Owns {
		in.signal(syscall.SIGKILL)
	}
}

// letGo ends gdb's hold on the process of a rank that has left, once it has stopped.
func (s *Server) letGo(in *inferior) {
	switch process := in.process; {
	case in.hasRunningThread():
		s.interrupt(in)
		return
	case process == nil:
	case s.options.Owns || proc.Killed(process.Pid):
		s.kill(in)
	default:
		pid := process.Pid
		s.send("-target-detach --thread-group %s", in.group)
		if in.signalled {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	}
	// One that still has a process, to gdb's mind, is given to no other rank.
	close(in.out.closed)
	in.out, in.leaving = nil, false
	if in.process != nil {
		in.out = newOutbox()
	}
}

// kill selects no thread, since gdb would fail to read the registers of one that is dead.
func (s *Server) kill(in *inferior) reply {
	return s.send("%s console %s", consoleCommand, mi.Quote("kill inferiors "+in.number()))
}

// clearKilled tells gdb of the processes that were killed while they stood still, which it would find out only by
// failing to write a breakpoint.
func (s *Server) clearKilled() {
	for _, in := range s.inferiors {
		if in.process != nil && !in.hasRunningThread() && proc.Killed(in.process.Pid) {
			s.kill(in)
		}
	}
}

func (s *Server) routeProcess(r mi.Record) {
	in := s.inferior(r.Str("id"))
	if in == nil {
		return
	}
	if in.process != nil {
		_ = in.process.Release()
	}
	in.process, in.touched = nil, true
	if r.Class == "thread-group-started" {
		// On Unix this never fails.
		in.process, _ = os.FindProcess(r.Int("pid"))
	} else {
		for _, t := range in.threads {
			delete(s.threads, t.id)
		}
		in.threads, in.created = nil, 0
		in.running, in.attaching, in.stops = false, false, nil
	}
	r.Value = r.With("id", "i1")
	in.notify(r)
}

func (s *Server) routeThread(r mi.Record) {
	id, in := r.Str("id"), s.inferior(r.Str("group-id"))
	if in == nil {
		return
	}
	in.touched = true
	if r.Class == "thread-created" {
		in.created++
		s.threads[id] = &thread{id: id, inferior: in, number: in.created, running: true}
		in.threads = append(in.threads, s.threads[id])
		return
	}
	gone := s.threads[id]
	delete(s.threads, id)
	in.threads = slices.DeleteFunc(in.threads, func(t *thread) bool { return t == gone })
	in.dropStopsOf(gone)
}

// attach keeps breakpoints out of the process until it has stopped. Only then does gdb know where its program is.
func (s *Server) attach(in *inferior, c command) reply {
	in.attaching, in.unchecked = true, true
	s.enableOwnLocations(in)
	in.running = true
	r := s.forward(in, c)
	if r.Class == "error" {
		in.running, in.attaching = false, false
	}
	return r
}
