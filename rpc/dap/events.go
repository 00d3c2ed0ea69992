package dap

import (
	"strings"
	"time"

	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
	"slipway/resourcemgr"
)

const (
	// anyRank stands for whichever rank stops first, and noRank for none.
	anyRank, noRank = -1, -2
	// furtherThreadsDelay is how long the other ranks get to stop too, before each of a rank's further threads gets
	// a stopped event of its own.
	furtherThreadsDelay = 500 * time.Millisecond
)

// eventState is what the events depend on.
type eventState struct {
	// expected is the rank whose next stop takes the editor's focus. Otherwise each stop would take it from the last.
	expected int
	// crashed is whether a crash has the focus, which it then keeps.
	crashed bool
	// unreported holds the stops whose further threads the client still takes to be running.
	unreported map[int]*gdb.Stop
	// starting is whether a launch, attach or restart is under way.
	starting bool
	// progressLine writes the latest progress to the console, unless it is stopped first.
	progressLine *time.Timer
}

// expect says which rank's next stop takes the editor's focus.
func (s *server) expect(rank int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events.expected, s.events.crashed = rank, false
}

// Job implements sessions.Watcher.
func (s *server) Job(id string) { s.out.event("slipway/job", jobEvent{id}) }

// Note implements sessions.Watcher.
func (s *server) Note(text string) {
	s.out.event("output", object{"category": "console", "output": strings.TrimRight(text, "\n") + "\n"})
}

// repeat writes a line that says what an event does, for editors that would not show it.
// A client that acts on the event itself can tell the line by its data.
func (s *server) repeat(event, text string) {
	s.out.event("output", object{"category": "console", "output": text + "\n", "data": object{"repeats": event}})
}

// threadEvent sends an event about one thread, and adds the thread's id and rank to its body.
func (s *server) threadEvent(name string, rank, thread int, body object) {
	body["threadId"], body["rank"] = s.handles.threadID(rank, thread), rank
	s.out.event(name, body)
}

// Output implements sessions.Watcher.
func (s *server) Output(stream resourcemgr.Stream, text string) {
	if text == "" {
		return
	}
	category := string(stream)
	if stream == resourcemgr.BuildOutput {
		category = "console"
		// A line of progress would land in the middle of the build's output.
		s.mu.Lock()
		s.dropProgressLine()
		s.mu.Unlock()
	}
	s.out.awaitRoom()
	s.out.event("output", object{"category": category, "output": text})
}

// Joined implements sessions.Watcher.
func (s *server) Joined(rank int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteRanksChanged()
	s.threadEvent("thread", rank, 1, object{"reason": "started"})
}

// Left implements sessions.Watcher.
func (s *server) Left(rank int, threads []gdb.Thread) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(rank)
	for _, thread := range threads {
		s.threadEvent("thread", rank, thread.ID, object{"reason": "exited"})
	}
}

// forget drops what is known of a rank's last stop, since its state has changed. The caller holds mu.
func (s *server) forget(rank int) {
	s.noteRanksChanged()
	s.handles.expire(rank)
	delete(s.events.unreported, rank)
}

// Stopped implements sessions.Watcher.
func (s *server) Stopped(rank int, stop gdb.Stop, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(rank)
	isExpected := s.events.expected == rank || s.events.expected == anyRank
	takesFocus := !s.events.crashed && (stop.Reason == gdb.Crashed || isExpected)
	if takesFocus {
		s.events.expected, s.events.crashed = noRank, stop.Reason == gdb.Crashed
	}
	// The protocol lets a false allThreadsStopped be left out, but Eclipse's client needs it.
	body := object{"reason": stop.Reason, "allThreadsStopped": all, "preserveFocusHint": !takesFocus}
	if stop.Text != "" {
		body["text"] = stop.Text
	}
	if len(stop.Hit) > 0 {
		body["hitBreakpointIds"] = stop.Hit
	}
	if stop.Reason == gdb.Crashed {
		s.describeException(rank, &stop, body)
	}
	if stop.Reason == gdb.AtData {
		body["description"] = "Paused, since " + stop.Text
		s.repeat("stopped", rankName(rank)+": "+stop.Text)
	}
	s.threadEvent("stopped", rank, stop.Thread, body)
	if all {
		clear(s.events.unreported)
	} else if len(stop.Threads) > 1 {
		if s.events.unreported == nil {
			s.events.unreported = map[int]*gdb.Stop{}
		}
		s.events.unreported[rank] = &stop
		time.AfterFunc(furtherThreadsDelay, func() { s.reportFurtherThreads(rank, &stop) })
	}
}

// reportFurtherThreads makes up for the protocol, in which either one thread stops or all do.
func (s *server) reportFurtherThreads(rank int, stop *gdb.Stop) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.events.unreported[rank] != stop {
		return
	}
	delete(s.events.unreported, rank)
	for _, thread := range stop.Threads {
		if thread.ID == stop.Thread {
			continue
		}
		s.threadEvent("stopped", rank, thread.ID, object{
			"reason":            "rank stop",
			"description":       "Paused with its rank",
			"allThreadsStopped": false,
			"preserveFocusHint": true,
		})
	}
}

// Resumed implements sessions.Watcher.
func (s *server) Resumed(ranks []debug.Rank, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rank := range ranks {
		s.forget(rank.Number)
	}
	if all {
		s.out.event("continued", object{"threadId": s.handles.threadID(ranks[0].Number, 1), "allThreadsContinued": true})
		return
	}
	for _, rank := range ranks {
		for _, thread := range rank.Threads {
			s.threadEvent("continued", rank.Number, thread.ID, object{"allThreadsContinued": false})
		}
	}
}

// Placed implements sessions.Watcher.
func (s *server) Placed(placed debug.Placement) {
	s.out.event("breakpoint", object{"reason": "changed", "breakpoint": s.breakpoint(placed)})
}
