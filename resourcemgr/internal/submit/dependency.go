package submit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/jobhost"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// awaitDependencies waits until the jobs that this one waits for have been sent.
func (s *sender) awaitDependencies(ctx context.Context) error {
	for _, dependency := range s.job.After {
		parent, err := s.parts.Queries.Wait(ctx, dependency.ID, records.NoTask, lifecycle.Queued)
		if err != nil {
			return err
		}
		if parent.State == lifecycle.Submitting {
			return fault.New(fault.Conflict,
				"job %s, which this one waits for, was interrupted; submit that one again first", dependency.ID)
		}
	}
	return nil
}

// placeDependencies adds the jobs that this one waits for to the site. Those that have ended are settled here, since
// the scheduler may have forgotten them. So nothing that can take long may come between this and the submit command.
func (s *sender) placeDependencies(ctx context.Context, site *jobhost.Site) (doomed bool, err error) {
	var first *records.Record
	for _, dependency := range s.job.After {
		parent, over, err := s.checkParent(ctx, dependency)
		if err != nil {
			return false, err
		}
		if over {
			if parent.State != lifecycle.Completed && dependency.On != records.Any {
				return true, nil
			}
			continue
		}
		first = cmp.Or(first, parent)
		if parent.Cluster != first.Cluster {
			return false, fault.At("after",
				"the jobs %s and %s are on different clusters, and a job can wait only for those on its own",
				first.ID, parent.ID)
		}
		site.WaitFor(dependency, parent)
	}
	return false, nil
}

// checkParent returns a job that another is to wait for. over is whether it has ended, or has lost its id to another
// job, for which the scheduler would then wait.
func (s *sender) checkParent(ctx context.Context, dependency records.Dependency) (_ *records.Record, over bool, _ error) {
	parent, err := s.parts.Records.Peek(dependency.ID)
	if err != nil || parent.State.Final() {
		return parent, true, err
	}
	listing, err := s.monitor.LookUp(ctx, parent)
	if err != nil {
		return nil, false, err
	}
	isReassigned := slices.Contains(listing.Reassigned, parent.NativeID)
	if listing.IsLive && !isReassigned {
		return parent, false, nil
	}
	// One that is listed as ended may be forgotten at any moment. For the others, their own files or the scheduler's
	// history may yet show how they ended.
	if err := s.monitor.Confirm(ctx, parent); err != nil {
		return nil, false, err
	}
	parent, err = s.parts.Records.Latest(parent)
	if err != nil || parent.State.Final() || isReassigned {
		return parent, true, err
	}
	// A site's cache of the queue may lack a new job. Slurm takes one that it has forgotten for a success.
	isNew := time.Since(parent.Accepted) < s.monitor.Grace()
	if listing.IsEmpty && !isNew && dependency.On != records.Any {
		return nil, false, fault.New(fault.Unreachable,
			"the scheduler no longer lists job %s, which this one waits for, and its end is not known yet", parent.ID)
	}
	return parent, false, nil
}
