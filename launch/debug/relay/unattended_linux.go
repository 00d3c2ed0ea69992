package relay

import (
	"context"
	"errors"
	"strings"
	"time"

	"slipway/launch/debug/gdb"
)

// runUnattended lets the program run, and records where it is when it crashes or is about to run out of time.
func (r *rank) runUnattended() (gdb.Exit, error) {
	stops := make(chan gdb.Stop, 1)
	r.load(func(e gdb.Event) {
		if e.Stopped != nil {
			stops <- *e.Stopped
		} else if e.Output != "" && r.program.Place.Rank == r.plan.Ranks[0].From {
			warn("%s", strings.TrimSpace(e.Output))
		}
	})
	if r.failure == nil {
		r.failure = r.debugger.Run(context.Background(), false)
	}
	if errors.Is(r.failure, errNoProgram) {
		return r.ended(gdb.Exit{})
	}
	if r.failure != nil && (r.wrapper != nil || r.program.child.Load() != nil || r.program.pid() == 0) {
		warn("rank %d runs without gdb, and will record no stacks: %v", r.program.Place.Rank, r.failure)
		return r.runFree()
	}
	// These came while gdb was loading, so the program has missed them.
	for range len(r.signals) {
		if caught := <-r.signals; r.plan.Forward || isTermination(caught) {
			r.program.signal(caught)
		}
	}
	recorder := r.newRecorder()
	defer r.kill()
	stopRecorder := recorder.watch()
	defer stopRecorder()
	var deadline <-chan time.Time
	if r.plan.Deadline > 0 {
		deadline = time.After(r.plan.Deadline - recorder.elapsed())
	}
	for {
		select {
		case exit := <-r.exits:
			return r.ended(exit)
		case <-r.debugger.Done():
			return r.finalExit()
		case caught := <-r.signals:
			r.forwardSignal(caught)
		case <-deadline:
			go recorder.record(OnWalltime, "")
		case stop := <-stops:
			go func() {
				if stop.GoesOn {
					recorder.survivable(stop.Cause)
				} else if stop.Reason == gdb.Crashed {
					recorder.crash()
				}
				// If this fails, gdb has ended.
				_ = r.debugger.Resume(context.Background(), gdb.Continue, 0)
			}()
		}
	}
}
