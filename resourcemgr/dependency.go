package resourcemgr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/lifecycle"
)

// Dependency is a job that must end before another starts.
type Dependency struct {
	ID string    `json:"id"`
	On Condition `json:"on,omitempty" jsonschema:"success by default."`
}

// Condition says which ends of a job satisfy a Dependency.
type Condition string

// Any is the Condition that every end satisfies.
const Any Condition = "any"

// Choices lists the conditions.
func (Condition) Choices() []string { return []string{"success", string(Any)} }

func (s *Site) waitFor(dependency Dependency, parent *record) {
	reference := definitions.Reference{NativeID: parent.NativeID, Folder: parent.Folder}
	if reference.NativeID == "" {
		reference.NativeID = parent.ID
	}
	s.Place.Cluster = parent.Cluster
	if dependency.On == Any {
		s.Place.AfterAny = append(s.Place.AfterAny, reference)
	} else {
		s.Place.AfterSuccess = append(s.Place.AfterSuccess, reference)
	}
}

// awaitDependencies waits until the scheduler has the jobs that r waits for. Those
// that have ended are settled here, since the scheduler may have forgotten them.
func (c *session) awaitDependencies(ctx context.Context, r *record, site *Site) (doomed bool, err error) {
	var first *record
	for _, dependency := range r.After {
		parent, over, err := c.awaitParent(ctx, dependency.ID)
		if err != nil {
			return false, err
		}
		if over {
			if parent.State != lifecycle.Completed && dependency.On != Any {
				return true, nil
			}
			continue
		}
		first = cmp.Or(first, parent)
		if parent.Cluster != first.Cluster {
			return false, fault.At("after", "the jobs %s and %s are on different clusters, and a job can wait only for those on its own", first.ID, parent.ID)
		}
		site.waitFor(dependency, parent)
	}
	return false, nil
}

// awaitParent returns a job that another is to wait for, once it has been sent. over is whether it has
// ended, or has lost its id to another job, for which the scheduler would then wait.
func (c *session) awaitParent(ctx context.Context, id string) (parent *record, over bool, err error) {
	s := c.service
	if _, err := s.Wait(ctx, id, NoTask, lifecycle.Queued); err != nil {
		return nil, false, err
	}
	parent, err = s.jobs.peek(id)
	if err != nil {
		return nil, false, err
	}
	if parent.State == lifecycle.Submitting {
		return nil, false, fault.New(fault.Conflict, "job %s, which this one waits for, was interrupted; submit that one again first", id)
	}
	if parent.State.Final() {
		return parent, true, nil
	}
	reassigned, err := c.reassignedIDs(ctx, parent)
	if err != nil || !slices.Contains(reassigned, parent.NativeID) {
		return parent, false, err
	}
	// Its own files, or the scheduler's history, may yet show that it completed.
	if err := c.confirm(ctx, []*record{parent}); err != nil {
		return nil, false, err
	}
	parent, err = s.jobs.latest(parent)
	return parent, true, err
}

// dependants returns the live jobs that have yet to start, and wait for the given one.
func (s *Service) dependants(id string) []*record {
	return slices.DeleteFunc(s.jobs.liveRecords(""), func(r *record) bool {
		return !r.State.Waiting() || !slices.ContainsFunc(r.After, func(d Dependency) bool { return d.ID == id })
	})
}

// doomed reports whether a waiting job needs the success of one that has failed.
func (s *Service) doomed(r *record) bool {
	return r.State.Waiting() && slices.ContainsFunc(r.After, func(d Dependency) bool {
		parent, err := s.jobs.peek(d.ID)
		return err == nil && d.On != Any && (parent.State == lifecycle.Failed || parent.State == lifecycle.Cancelled)
	})
}

// abandon takes a doomed job out of the queue, where some schedulers would leave it for ever.
func (c *session) abandon(r *record) {
	r, err := c.service.jobs.latest(r)
	if err != nil || !r.State.Waiting() || c.control(c.ctx, definitions.Cancel, r, NoTask, "") != nil {
		return
	}
	if c.reread(c.ctx, r) == nil {
		_, _ = c.update(r, func(r *record) {
			r.each(NoTask, func(u *lifecycle.Unit) {
				if u.Attempts == 0 {
					u.Enter(lifecycle.Failed, lifecycle.Dependency, time.Now().UTC())
				}
			})
		})
	}
}

// awaited says, by id, why the jobs that live ones depend on must stay.
func (s *Service) awaited() map[string]string {
	reasons := map[string]string{}
	for _, r := range s.jobs.liveRecords("") {
		for _, dependency := range r.After {
			reasons[dependency.ID] = fmt.Sprintf("the live job %s depends on it", r.ID)
		}
	}
	return reasons
}
