package submit

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/control"
	"slipway/resourcemgr/internal/jobhost"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// sender is one process's attempt to send one job.
type sender struct {
	*Submitter
	submission *Submission
	job        *records.Record
	// monitor is that of the present link to the job's host.
	monitor *monitor.Monitor
	// again is whether an earlier copy of the job may have reached the scheduler.
	again bool
	// repeated is whether this sender has itself run the submit command twice.
	repeated bool
	// warnings join the job's once the scheduler has it.
	warnings []string
}

// run sends the job, and records a failure.
func (s *sender) run(ctx context.Context) (err error) {
	defer func() {
		if recover() != nil {
			slog.Error("a submission panicked", "job", s.job.ID, "stack", string(debug.Stack()))
			failure := fault.New(fault.Internal, "Slipway failed while it sent the job; its standard error has the details")
			err = s.recordFailure(failure, false)
		}
	}()
	err = s.sendOverLinks(ctx)
	if err == nil {
		return nil
	}
	return s.recordFailure(err, s.neverRuns(ctx, err))
}

// sendOverLinks sends the job. If the link dies on the way, it goes on over the next one, as for a sender that had died.
func (s *sender) sendOverLinks(ctx context.Context) (err error) {
	const mostLinks = 5
	s.monitor, err = s.parts.Monitors.ConnectFor(ctx, s.job, managers.OnRequest)
	if err != nil && !s.again {
		// The job can then be cancelled without the host, whose name may be a slip.
		_, _ = s.parts.Records.Update(s.job, func(r *records.Record) { r.Unsent = true })
	}
	for links := 1; err == nil; links++ {
		err = s.send(ctx)
		// A terminal is gone with its link.
		if err == nil || !s.monitor.Lost() || s.job.Interactive || links == mostLinks {
			return err
		}
		s.again = true
		s.monitor, err = s.awaitNextLink()
	}
	return err
}

func (s *sender) awaitNextLink() (*monitor.Monitor, error) {
	deadline := time.Now().Add(monitor.LinkWait)
	for {
		if s.parts.Monitors.Paused(s.job.Manager) || s.draining.Err() != nil {
			return nil, fault.New(fault.Unreachable, "the link to %s was lost or closed", s.job.Host)
		}
		m, err := s.parts.Monitors.ConnectFor(s.draining, s.job, managers.InPassing)
		if !fault.Is(err, fault.Unreachable) || time.Now().After(deadline) {
			return m, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// send takes the job through its steps on one link: recover, allocation, prepare, dependencies, render,
// stage and deliver.
func (s *sender) send(ctx context.Context) error {
	// The record must survive a power cut before the job can exist. That takes a while, so it starts now.
	var flushing sync.WaitGroup
	flushing.Go(s.parts.Records.Flush)
	defer flushing.Wait()

	if s.again {
		if found, err := s.findEarlierCopy(ctx); err != nil || found {
			return err
		}
	}
	held, over, err := s.awaitAllocation(ctx)
	if err != nil || over {
		return err
	}
	defer s.keepAllocation(held)()
	if over, err := s.prepare(); err != nil || over {
		return err
	}
	// The allocation may have ended during the build.
	if _, over, err := s.awaitAllocation(ctx); err != nil || over {
		return err
	}
	r, err := s.parts.Records.Latest(s.job)
	if err != nil {
		return err
	}
	site := jobhost.SiteOf(s.monitor.Connection, r)
	site.Settings = s.monitor.Scheduler().SiteSettings
	if err := s.awaitDependencies(ctx); err != nil {
		return err
	}

	release, err := s.takeSlot(ctx, r.Manager)
	if err != nil {
		return err
	}
	defer release()
	doomed, err := s.placeDependencies(ctx, &site)
	if err != nil {
		return err
	}
	if doomed {
		return s.monitor.EndUnsent(r, lifecycle.Failed, lifecycle.Dependency)
	}
	rendered, err := s.submission.Render(ctx, site)
	if err != nil {
		return err
	}
	defer s.removeSibling(ctx, rendered)
	command, err := s.stage(ctx, r, rendered)
	if err != nil {
		return err
	}
	flushing.Wait()

	switch current, err := s.parts.Records.Latest(r); {
	case err != nil || current.State.Final():
		return err
	case current.Cancelling && s.again:
		return s.parts.Canceller.CancelInterrupted(ctx, s.monitor, r)
	case current.Cancelling:
		return s.monitor.EndUnsent(r, lifecycle.Cancelled, "")
	}
	return s.deliver(ctx, r, rendered, command)
}

// findEarlierCopy reports whether the scheduler has the job already. If not, it clears the way for another copy.
func (s *sender) findEarlierCopy(ctx context.Context) (bool, error) {
	s.monitor.RemoveSibling(ctx, s.job)
	found, err := s.monitor.Recover(ctx, s.job)
	if err == nil && len(found) == 0 {
		return false, control.Unbar(ctx, s.monitor, s.job)
	}
	s.parts.Canceller.SendOwed(ctx, s.monitor, s.job)
	s.monitor.AskFresh()
	return len(found) > 0, err
}

func isRefusal(err error) bool {
	refusals := []fault.Kind{fault.Rejected, fault.Invalid, fault.Unsupported, fault.NotFound}
	return slices.Contains(refusals, fault.Of(err).Kind)
}

// neverRuns reports whether an error has refused the job, and no earlier copy of it can start.
func (s *sender) neverRuns(ctx context.Context, err error) bool {
	if !isRefusal(err) {
		return false
	}
	if !s.again {
		return true
	}
	if s.monitor == nil {
		// Only the job's host can rule out an earlier copy.
		return false
	}
	if current, err := s.parts.Records.Latest(s.job); err != nil || current.State.Final() {
		// A job that was forgotten goes on.
		return false
	}
	found, err := s.ruleOutEarlierCopy(ctx, s.job)
	return found == nil && err == nil
}

// ruleOutEarlierCopy deals with the refusal of a job that was sent before. An earlier copy may have arrived
// late, and even be the cause, as under a limit on jobs. That copy is then returned, and left to run.
func (s *sender) ruleOutEarlierCopy(ctx context.Context, r *records.Record) (*records.Record, error) {
	if found, _ := s.monitor.Recover(ctx, r); len(found) > 0 {
		return found[0], nil
	}
	return s.parts.Canceller.Withdraw(ctx, s.monitor, r)
}

// recordFailure returns the error for the client. Unless the failure is final, the job is left to be sent again.
func (s *sender) recordFailure(cause error, final bool) error {
	failure := fault.Of(cause)
	r, err := s.parts.Records.Update(s.job, func(r *records.Record) {
		if final {
			r.EndUnsent(lifecycle.Failed, failure.Message)
			return
		}
		r.Owner = ""
		r.EachUnsent(func(u *lifecycle.Unit) { u.Reason = "" })
	})
	if r != nil && r.NativeID != "" {
		// The job has reported for itself.
		return nil
	}
	failure.Job = s.job.ID
	if !final && !fault.Is(err, fault.NotFound) && (r == nil || !r.State.Final()) {
		failure.Message += fmt.Sprintf(
			"\njob %s is kept as interrupted: submit the same id again, or cancel it; it never runs twice", s.job.ID)
	}
	return failure
}
