package records

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"slipway/resourcemgr/allocation"
	"slipway/resourcemgr/lifecycle"
)

// Within ties a job to the allocation that it runs in. One that has been shared is never changed.
type Within struct {
	ID string `json:"id"`
	// Folder tells the allocation from a later job with its id.
	Folder string `json:"folder"`
	allocation.Share
	// Cause is how the allocation has ended, if that has ended the job. It follows "which".
	Cause string `json:"cause,omitempty"`
}

// Is reports whether a record is that of the allocation.
func (w *Within) Is(r *Record) bool { return w != nil && r.ID == w.ID && r.Folder == w.Folder }

// AllocationID returns the id of the allocation that the job runs in, or "".
func (r *Record) AllocationID() string {
	if r.Within == nil {
		return ""
	}
	return r.Within.ID
}

// AllocationOf returns the allocation that a job runs in. It is nil if there is none, or that has been forgotten.
func (s *Store) AllocationOf(r *Record) *Record {
	if r.Within == nil {
		return nil
	}
	if found, err := s.Peek(r.Within.ID); err == nil && r.Within.Is(found) {
		return found
	}
	return nil
}

// JobsWithin returns the live jobs in an allocation.
func (s *Store) JobsWithin(held *Record) []*Record {
	if held.Allocation == nil {
		return nil
	}
	return slices.DeleteFunc(s.Live(held.Manager), func(r *Record) bool { return !r.Within.Is(held) })
}

// EndCause says how an allocation has ended, or is ending, in words that follow "which". It is "" if that is not known.
func (r *Record) EndCause() string {
	switch {
	case r.Reason == lifecycle.Timeout:
		return "ran out of time"
	case r.State == lifecycle.Cancelled || r.Cancelling:
		return "was cancelled"
	case r.State == lifecycle.Completed:
		return fmt.Sprintf("was released after %v without work", time.Duration(r.Allocation.Idle))
	case r.State == lifecycle.Lost:
		return "is lost"
	case r.State == lifecycle.Failed && r.Reason != "":
		return fmt.Sprintf("failed (%s)", r.Reason)
	case r.State == lifecycle.Failed:
		return "failed"
	case r.State.Waiting() && r.Attempts > 0:
		return "was put back in the queue"
	case r.isOutOfTime():
		return "ran out of time"
	}
	return ""
}

// isOutOfTime reports whether an allocation has reached its limit. A scheduler may take a while to say so.
func (r *Record) isOutOfTime() bool {
	ends := r.Allocation.Summary(r.Started).Ends
	return !ends.IsZero() && time.Now().After(ends)
}

// BlameAllocation notes in a job's record how its allocation, which may be nil, has ended.
func (r *Record) BlameAllocation(held *Record) {
	if r.Within == nil || r.Within.Cause != "" || held == nil {
		return
	}
	within := *r.Within
	within.Cause = held.EndCause()
	r.Within = &within
}

// explain tells what the allocation's end has done to a job. cause may be "".
func (w *Within) explain(job *Job, cause string) string {
	fate := "was cut off by the end of"
	if job.Started.IsZero() {
		fate = "never started in"
	}
	cause = cmp.Or(cause, "has ended; its own state says how")
	return fmt.Sprintf("The job %s allocation %s, which %s.", fate, w.ID, cause)
}

// describeAllocation adds to a Job what it has to do with an allocation.
func (r *Record) describeAllocation(job *Job) {
	job.Within = r.AllocationID()
	if r.Within != nil && job.Reason == lifecycle.AllocationEnded {
		job.Explanation = r.Within.explain(job, r.Within.Cause)
	}
	if r.Allocation == nil {
		return
	}
	var started time.Time
	if job.State == lifecycle.Running || job.State == lifecycle.Suspended {
		started = job.Started
	}
	job.Allocation = r.Allocation.Summary(started)
	if job.State == lifecycle.Completed {
		// Its keeper exits with 0 for no other reason.
		job.Reason = lifecycle.Idle
	}
}
