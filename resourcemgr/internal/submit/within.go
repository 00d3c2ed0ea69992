package submit

import (
	"context"
	"log/slog"
	"path"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// awaitAllocation returns the job's allocation once that has been sent, or nil if the job has none.
// over is whether the allocation has ended, and the job with it.
func (s *sender) awaitAllocation(ctx context.Context) (held *records.Record, over bool, err error) {
	within := s.job.Within
	if within == nil {
		return nil, false, nil
	}
	held, err = s.parts.Records.Peek(within.ID)
	if err == nil && held.State == lifecycle.Submitting {
		if _, err := s.parts.Queries.Wait(ctx, within.ID, records.NoTask, lifecycle.Queued); err != nil {
			return nil, false, err
		}
		held, err = s.parts.Records.Peek(within.ID)
	}
	switch {
	case fault.Is(err, fault.NotFound) || (err == nil && !within.Is(held)):
		return nil, false, fault.At("within", "allocation %s has been forgotten", within.ID)
	case err != nil:
		return nil, false, err
	case held.State == lifecycle.Submitting:
		return nil, false, fault.New(fault.Conflict,
			"allocation %s was interrupted; submit that one again first", within.ID)
	case held.State.Final():
		return held, true, s.endWithAllocation(ctx, held)
	}
	return held, false, s.placeBeside(held)
}

// endWithAllocation ends a job that its allocation has not lasted for. An earlier copy of it may have run, though.
func (s *sender) endWithAllocation(ctx context.Context, held *records.Record) error {
	if s.again {
		if found, err := s.ruleOutEarlierCopy(ctx, s.job); found != nil || err != nil {
			return err
		}
	}
	_, err := s.monitor.Update(s.job, func(r *records.Record) {
		r.EndUnsent(lifecycle.Failed, lifecycle.AllocationEnded)
		r.BlameAllocation(held)
	})
	return err
}

// placeBeside puts the job's folder where its keeper looks, even if the manager has got another directory since.
func (s *sender) placeBeside(held *records.Record) error {
	directory := path.Join(string(held.Root()), s.job.Folder)
	if !held.HasFolder() || s.monitor.JobDirectory(s.job) == directory {
		return nil
	}
	r, err := s.parts.Records.Update(s.job, func(r *records.Record) { r.Directory = directory })
	if err == nil {
		s.job = r
	}
	return err
}

// keepAllocation keeps an allocation, which may be nil, from being released as idle while the job is synced and built.
// Each renewal lasts only for the idle time, so a sender that dies holds nothing for long.
func (s *sender) keepAllocation(held *records.Record) (stop func()) {
	if held == nil || s.submission.Prepare == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	m := s.monitor
	s.senders.Go(func() {
		ticker := time.NewTicker(time.Duration(held.Allocation.Idle) / 3)
		defer ticker.Stop()
		for {
			// If the allocation has ended, the submit command says so.
			if err := m.Scheduler().Keeper().Renew(m.Context(), held.Root(), held.Folder); err != nil {
				slog.Info("an allocation cannot be renewed", "job", held.ID, "error", err)
			}
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
		}
	})
	return func() { close(stopped) }
}
