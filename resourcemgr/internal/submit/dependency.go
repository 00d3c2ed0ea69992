package submit

import (
	"cmp"
	"context"
	"slices"

	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/jobhost"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/lifecycle"
)

// awaitDependencies waits until the scheduler has the jobs that this one waits for, and adds them to the site.
// Those that have ended are settled here, since the scheduler may have forgotten them.
func (s *sender) awaitDependencies(ctx context.Context, site *jobhost.Site) (doomed bool, err error) {
	var first *records.Record
	for _, dependency := range s.job.After {
		parent, over, err := s.awaitParent(ctx, dependency.ID)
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

// awaitParent returns a job that another is to wait for, once it has been sent. over is whether it has
// ended, or has lost its id to another job, for which the scheduler would then wait.
func (s *sender) awaitParent(ctx context.Context, id string) (parent *records.Record, over bool, err error) {
	if _, err := s.parts.Queries.Wait(ctx, id, records.NoTask, lifecycle.Queued); err != nil {
		return nil, false, err
	}
	parent, err = s.parts.Records.Peek(id)
	if err != nil {
		return nil, false, err
	}
	if parent.State == lifecycle.Submitting {
		return nil, false, fault.New(fault.Conflict,
			"job %s, which this one waits for, was interrupted; submit that one again first", id)
	}
	if parent.State.Final() {
		return parent, true, nil
	}
	reassigned, err := s.monitor.ReassignedIDs(ctx, parent)
	if err != nil || !slices.Contains(reassigned, parent.NativeID) {
		return parent, false, err
	}
	// The parent's own files, or the scheduler's history, may yet show that it completed.
	if err := s.monitor.Confirm(ctx, parent); err != nil {
		return nil, false, err
	}
	parent, err = s.parts.Records.Latest(parent)
	return parent, true, err
}
