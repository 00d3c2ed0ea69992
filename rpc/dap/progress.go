package dap

import (
	"strings"
	"time"
)

const (
	// consoleDelay is how long a step of the progress must last to be worth a line in the console.
	consoleDelay = 400 * time.Millisecond
	progressID   = "slipway"
)

// inProgress runs a request that may take hours in the queue, and lets the user cancel it.
func (r *request) inProgress(start func() error) error {
	r.mu.Lock()
	r.events.starting = true
	shows := r.client.SupportsProgressReporting
	r.mu.Unlock()
	if shows {
		r.out.event("progressStart", object{
			"progressId":  progressID,
			"requestId":   r.Seq,
			"title":       "Slipway",
			"message":     r.Command,
			"cancellable": true,
		})
		defer r.out.event("progressEnd", object{"progressId": progressID})
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events.starting = false
		r.dropProgressLine()
	}()
	return start()
}

// cancelStarts cancels every launch, attach and restart, also one that waits its turn.
func (s *server) cancelStarts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.pending {
		if r.starts() {
			r.cancel()
		}
	}
}

// Progress implements sessions.Watcher.
func (s *server) Progress(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.events.starting && s.client.SupportsProgressReporting {
		s.out.event("progressUpdate", object{"progressId": progressID, "message": inert(text)})
	}
	s.dropProgressLine()
	s.events.progressLine = time.AfterFunc(consoleDelay, func() { s.Note(text) })
}

// dropProgressLine keeps the latest progress out of the console, unless it is there already. The caller holds mu.
func (s *server) dropProgressLine() {
	if s.events.progressLine != nil {
		s.events.progressLine.Stop()
	}
}

// inert breaks up [text](command:...), which VS Code would show as a link in a notification.
func inert(text string) string { return strings.ReplaceAll(text, "](", "]\u200b(") }
