package sessions

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"slipway/definitions/fault"
	"slipway/launch/debug"
	"slipway/launch/description"
	"slipway/launch/internal/jobinfo"
	"slipway/launch/internal/tool"
	"slipway/launch/rankset"
	"slipway/resourcemgr"
	"slipway/resourcemgr/lifecycle"
)

// releaseTimeout bounds the wait for debuggers to let go. Relays also do so when their session has gone.
const releaseTimeout = 20 * time.Second

// drainTimeout bounds the wait for what the job had written when its session ended.
const drainTimeout = 5 * time.Second

// Debugging is a debug session with what it stands on: a job, a hub, and the job's output.
type Debugging struct {
	*debug.Session
	// Missing names the ranks of a job that an attach could not find, such as "2-3".
	Missing string

	parts    Parts
	watcher  Watcher
	debugger *tool.Tool
	// job is empty for a pid or a core file.
	job  string
	task int
	// launched is the job's launch if its ranks start under relays, and nil otherwise.
	launched *description.Description
	hub      *debug.Hub
	leave    func()
	finished sync.Once
	// joined is whether all ranks of a launch have come.
	joined atomic.Bool

	// ctx ends with the session. Its cause is an *Ending, unless End has ended it.
	ctx context.Context
	end context.CancelCauseFunc
	// followers pass on the job's streams, and give up when reading ends, which is drainTimeout after ctx.
	followers sync.WaitGroup
	reading   context.Context
}

// Ending is how a session has ended by itself.
type Ending struct {
	ExitCode *int
	Text     string
	// JobGoesOn is whether the job is no longer this session's to end.
	JobGoesOn bool
}

func (e *Ending) Error() string { return e.Text }

func newDebugging(parts Parts, watcher Watcher) *Debugging {
	s := &Debugging{
		Session: debug.NewSession(nil, nil, watcher),
		parts:   parts,
		watcher: watcher,
		task:    resourcemgr.NoTask,
		leave:   func() {},
	}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	reading, stopReading := context.WithCancel(context.Background())
	s.reading = reading
	context.AfterFunc(s.ctx, func() { time.AfterFunc(drainTimeout, stopReading) })
	return s
}

// Done is closed when the session is over, and all output has been passed on.
func (s *Debugging) Done() <-chan struct{} { return s.ctx.Done() }

// Ending says how the session has ended by itself. It is nil if End has ended the session.
func (s *Debugging) Ending() *Ending {
	ending, _ := errors.AsType[*Ending](context.Cause(s.ctx))
	return ending
}

// Abort ends the session for a reason.
func (s *Debugging) Abort(why string) { s.end(&Ending{Text: why}) }

// gather waits until all ranks have a debugger.
func (s *Debugging) gather(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	unwatch := context.AfterFunc(s.ctx, func() {
		stop(fault.New(fault.Conflict, "not all ranks came under the debugger: %v", context.Cause(s.ctx)))
	})
	defer unwatch()
	err := s.Gather(ctx, func(missing rankset.Set) { s.watcher.Progress("waiting for " + missing.Ranks()) })
	if _, failed := errors.AsType[*debug.RankError](err); failed {
		return fault.New(fault.Conflict, "%s", s.debugger.Explain(err.Error()))
	}
	return err
}

// follow passes on streams of the job, and returns the function that waits for their ends.
func (s *Debugging) follow(extents ...resourcemgr.Extent) (wait func()) {
	var all sync.WaitGroup
	for _, extent := range extents {
		all.Go(func() {
			// A job that was submitted elsewhere may have no output to be read.
			_ = s.parts.Output.Follow(s.reading, s.job, s.task, extent, s.ctx.Done(), func(page resourcemgr.Output) error {
				s.watcher.Output(extent.Stream, page.Text)
				return nil
			})
		})
	}
	s.followers.Go(all.Wait)
	return all.Wait
}

// awaitLastOutput waits until the watcher has what the job had written when the session ended.
func (s *Debugging) awaitLastOutput(ctx context.Context) {
	passedOn := make(chan struct{})
	go func() {
		s.followers.Wait()
		close(passedOn)
	}()
	select {
	case <-passedOn:
	case <-s.reading.Done():
	case <-ctx.Done():
	}
}

func describe(job resourcemgr.Job) string {
	text := fmt.Sprintf("job %s is %s", job.ID, jobinfo.State(job.Status))
	if job.Reason == lifecycle.AllocationEnded {
		text += ". " + job.Explanation
	}
	return text
}

// End ends the session, and with terminate also the job, or the process that it has attached to.
// Only the first call counts.
func (s *Debugging) End(ctx context.Context, terminate bool) (err error) {
	s.finished.Do(func() { err = s.finish(ctx, terminate) })
	return err
}

func (s *Debugging) finish(ctx context.Context, terminate bool) (err error) {
	s.end(nil)
	ending := s.Ending()
	jobGoesOn := ending != nil && ending.JobGoesOn
	cancels := terminate && s.job != "" && !jobGoesOn
	// Ranks that wait for a session go on waiting, unless this one has taken them and now lets go.
	letsGo := !cancels && !jobGoesOn && s.joined.Load()
	// An attached debugger always lets go, since a rank that it holds could not act on the scheduler's signal.
	if s.launched == nil || letsGo {
		releasing, stop := context.WithTimeout(ctx, releaseTimeout)
		err = s.Release(releasing, terminate && s.job == "")
		stop()
	}
	if cancels {
		if _, errCancel := s.parts.Control.Cancel(ctx, s.job, s.task); errCancel != nil {
			err = fmt.Errorf("job %s could not be cancelled: %w", s.job, errCancel)
		}
		// This kills the ranks that are stopped while the scheduler's signal is on its way, and waits for none.
		expired, stop := context.WithCancel(ctx)
		stop()
		_ = s.Release(expired, true)
	}
	if s.hub != nil {
		s.hub.Close()
	}
	s.awaitLastOutput(ctx)
	s.leave()
	return err
}
