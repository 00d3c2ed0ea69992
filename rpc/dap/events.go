package dap

import (
	"slices"
	"strings"
	"time"

	"slipway/launch/debug"
	"slipway/launch/debug/gdb"
	"slipway/resourcemgr"
)

const (
	// anyRank stands for whichever rank stops first, and noRank for none.
	anyRank, noRank = -1, -2
	// settling is how long the other ranks get to stop too, before a rank's further threads are told of one by one.
	settling = 500 * time.Millisecond
	// lasting is how long a step of the progress must last to be worth a line in the console.
	lasting    = 400 * time.Millisecond
	progressID = "slipway"
)

// news is what the events depend on.
type news struct {
	// expected is the rank whose next stop takes the editor's focus. Others would snatch it from each other.
	expected int
	crashed  bool
	// untold holds the stops whose further threads the client still takes to be running.
	untold map[int]*gdb.Stop
	// starting is whether a launch, attach or restart is under way.
	starting bool
	progress *time.Timer
}

func (s *server) expect(rank int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected, s.crashed = rank, false
}

// inProgress runs a request that may take hours in the queue, and lets the user cancel it.
func (r *request) inProgress(start func() error) error {
	r.mu.Lock()
	r.starting = true
	shows := r.client.SupportsProgressReporting
	r.mu.Unlock()
	if shows {
		r.out.event("progressStart", object{"progressId": progressID, "requestId": r.Seq, "title": "Slipway", "message": r.Command, "cancellable": true})
		defer r.out.event("progressEnd", object{"progressId": progressID})
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.starting = false; r.progress != nil {
			r.progress.Stop()
		}
	}()
	return start()
}

// cancelStarts also reaches those that wait their turn.
func (s *server) cancelStarts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.pending {
		if r.starts() {
			r.cancel()
		}
	}
}

// Progress implements launch.Watcher.
func (s *server) Progress(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.starting && s.client.SupportsProgressReporting {
		s.out.event("progressUpdate", object{"progressId": progressID, "message": inert(text)})
	}
	if s.progress != nil {
		s.progress.Stop()
	}
	s.progress = time.AfterFunc(lasting, func() { s.Note(text) })
}

// Job implements launch.Watcher.
func (s *server) Job(id string) { s.out.event("slipway/job", object{"id": id}) }

// Note implements launch.Watcher.
func (s *server) Note(text string) {
	s.out.event("output", object{"category": "console", "output": strings.TrimRight(text, "\n") + "\n"})
}

// Output implements launch.Watcher.
func (s *server) Output(stream resourcemgr.Stream, text string) {
	category := string(stream)
	if stream == resourcemgr.BuildOutput {
		category = "console"
		// It speaks for itself, and a line of progress would land in its middle.
		s.mu.Lock()
		if s.progress != nil && text != "" {
			s.progress.Stop()
		}
		s.mu.Unlock()
	}
	if text != "" {
		s.out.awaitRoom()
		s.out.event("output", object{"category": category, "output": text})
	}
}

// Joined implements launch.Watcher.
func (s *server) Joined(rank int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out.event("thread", object{"reason": "started", "threadId": s.threadID(rank, 1)})
}

// Left implements launch.Watcher.
func (s *server) Left(rank int, threads []gdb.Thread) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(rank)
	for _, thread := range threads {
		s.out.event("thread", object{"reason": "exited", "threadId": s.threadID(rank, thread.ID)})
	}
}

func (s *server) forget(rank int) {
	s.expire(rank)
	delete(s.untold, rank)
}

// Stopped implements launch.Watcher.
func (s *server) Stopped(rank int, stop gdb.Stop, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(rank)
	takesFocus := !s.crashed && (stop.Reason == gdb.Crashed || s.expected == rank || s.expected == anyRank)
	if takesFocus {
		s.expected, s.crashed = noRank, stop.Reason == gdb.Crashed
	}
	body := object{"reason": stop.Reason, "threadId": s.threadID(rank, stop.Thread), "allThreadsStopped": all, "preserveFocusHint": !takesFocus}
	if len(stop.Hit) > 0 {
		body["hitBreakpointIds"] = stop.Hit
	}
	if stop.Reason == gdb.Crashed {
		body["description"], body["text"] = "Crashed with "+stop.Cause, stop.Cause
		s.Note(rankName(rank) + " has crashed: " + describeCrash(&stop))
	}
	if s.out.event("stopped", body); all {
		clear(s.untold)
	} else if len(stop.Threads) > 1 {
		if s.untold == nil {
			s.untold = map[int]*gdb.Stop{}
		}
		s.untold[rank] = &stop
		time.AfterFunc(settling, func() { s.tellFurtherThreads(rank, &stop) })
	}
}

func describeCrash(stop *gdb.Stop) string {
	if strings.Contains(stop.Text, stop.Cause) {
		return stop.Text
	}
	return strings.TrimSuffix(stop.Cause+", "+stop.Text, ", ")
}

// tellFurtherThreads makes up for the protocol, in which either one thread stops or all do.
func (s *server) tellFurtherThreads(rank int, stop *gdb.Stop) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.untold[rank] != stop {
		return
	}
	delete(s.untold, rank)
	for _, thread := range slices.DeleteFunc(slices.Clone(stop.Threads), func(thread gdb.Thread) bool { return thread.ID == stop.Thread }) {
		s.out.event("stopped", object{"reason": "rank stop", "description": "Paused with its rank", "threadId": s.threadID(rank, thread.ID), "preserveFocusHint": true})
	}
}

// Resumed implements launch.Watcher.
func (s *server) Resumed(ranks []debug.Rank, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rank := range ranks {
		s.forget(rank.Number)
	}
	if all {
		s.out.event("continued", object{"threadId": s.threadID(ranks[0].Number, 1), "allThreadsContinued": true})
		return
	}
	for _, rank := range ranks {
		for _, thread := range rank.Threads {
			s.out.event("continued", object{"threadId": s.threadID(rank.Number, thread.ID), "allThreadsContinued": false})
		}
	}
}

// Placed implements launch.Watcher.
func (s *server) Placed(placed gdb.Placed) {
	s.out.event("breakpoint", object{"reason": "changed", "breakpoint": s.breakpoint(placed)})
}

// inert is for text that VS Code shows in a notification, where [text](command:...) would be a link.
func inert(text string) string { return strings.ReplaceAll(text, "](", "]\u200b(") }
