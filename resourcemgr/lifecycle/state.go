// Package lifecycle is the job state machine: a pure function from what is known
// about a job, and new evidence, to what is known then.
package lifecycle

import (
	"slices"
	"time"

	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/usage"
)

// State is where a job is in its life.
type State string

// The states, in order. The last four are final.
const (
	Submitting State = "submitting"
	Queued     State = "queued"
	Held       State = "held"
	Running    State = "running"
	Suspended  State = "suspended"
	Completed  State = "completed"
	Failed     State = "failed"
	Cancelled  State = "cancelled"
	Lost       State = "lost"
)

var order = []State{Submitting, Queued, Held, Running, Suspended, Completed, Failed, Cancelled, Lost}

// Choices lists the states.
func (State) Choices() []string {
	names := make([]string, len(order))
	for i, state := range order {
		names[i] = string(state)
	}
	return names
}

// Final reports whether the job is over.
func (s State) Final() bool { return slices.Index(order, s) >= slices.Index(order, Completed) }

// permanent reports whether the state can no longer change. A lost job may yet turn up.
func (s State) permanent() bool { return s.Final() && s != Lost }

// Reached reports whether s is final, or at or past target.
func (s State) Reached(target State) bool {
	return s.Final() || slices.Index(order, s) >= slices.Index(order, target)
}

// Waiting reports whether the job has yet to start.
func (s State) Waiting() bool { return !s.Reached(Running) }

// The reasons that Slipway itself gives. Any other is in the scheduler's words.
const (
	Timeout     = "timeout"
	Dependency  = "dependency"
	Interrupted = "interrupted"
	Setup       = "setup"
	Sync        = "sync"
	Build       = "build"
	Abandoned   = "abandoned"
	DiskFull    = "diskFull"
	// Idle is why an allocation completes, and AllocationEnded why a job within one is cut off or never starts.
	Idle            = "idle"
	AllocationEnded = "allocationEnded"
)

// Status is what clients are told about a job or a task.
type Status struct {
	NativeID    string    `json:"nativeId,omitempty" jsonschema:"The scheduler's id."`
	State       State     `json:"state"`
	NativeState string    `json:"nativeState,omitempty" jsonschema:"The scheduler's own name for the state, if it was asked since the state changed."`
	Reason      string    `json:"reason,omitempty" jsonschema:"Why it waits or failed: timeout, outOfMemory, nodeFailure, dependency, sync, build, setup, launcher, runtime, diskFull, interrupted, abandoned, allocationEnded, or the scheduler's words. An allocation that was released for lack of work has idle."`
	ExitCode    *int      `json:"exitCode,omitempty"`
	Signal      string    `json:"signal,omitempty" jsonschema:"The signal that ended it, such as TERM."`
	Rank        *int      `json:"rank,omitempty" jsonschema:"In a job that failed, the MPI rank that failed first. exitCode and signal are then that rank's."`
	Stale       bool      `json:"stale,omitempty" jsonschema:"The state is the last one known, and could not be confirmed."`
	Nodes       []string  `json:"nodes,omitempty"`
	Started     time.Time `json:"started,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`
	Stdout      string    `json:"stdout,omitempty" jsonschema:"The file on the host."`
	Stderr      string    `json:"stderr,omitempty" jsonschema:"The file on the host."`
}

// Unit is all that is known about a job, or about one task of an array.
type Unit struct {
	Status
	// Attempts counts the starts in the journal. The end of attempt Requeued is
	// known not to be the job's end.
	Attempts int `json:"attempts,omitempty"`
	Requeued int `json:"requeued,omitempty"`
	// Pending is an end that involved a signal, or may lead to a requeue, and awaits the scheduler's account.
	Pending *jobscript.End `json:"pending,omitempty"`
	// Redirected is whether the job has confirmed Stdout and Stderr.
	Redirected bool `json:"redirected,omitempty"`
	// Cancelling is whether Slipway has asked for the job's end.
	Cancelling bool `json:"cancelling,omitempty"`
	// Canceller is set until the scheduler has been told of that. It names the process that is doing so.
	Canceller string `json:"canceller,omitempty"`
	// Signalled is whether Slipway has sent it the signal that a cancel would, without cancelling it.
	Signalled bool `json:"signalled,omitempty"`
	// Learnt is when Slipway last learnt the state by other means than a status query.
	Learnt time.Time `json:"learnt,omitzero"`
	// Missing is when the scheduler first did not know the job, or had ended it without its remote ranks.
	Missing time.Time `json:"missing,omitzero"`
	// Used is learnt after the end, when a client asks. Accounted is whether there is no more to learn.
	Used      usage.Figures `json:"used,omitzero"`
	Accounted bool          `json:"accounted,omitempty"`
}

// Unsettled reports whether the scheduler should be asked again soon.
func (u *Unit) Unsettled() bool {
	return !u.State.Final() && (u.Pending != nil || u.Cancelling || !u.Missing.IsZero())
}

// Enter sets a state that Slipway knows without a status query, such as by holding the job.
func (u *Unit) Enter(state State, reason string, now time.Time) {
	if u.State.permanent() {
		return
	}
	u.State, u.Reason, u.NativeState, u.Stale = state, reason, "", false
	u.Learnt, u.Missing, u.Ended = now, time.Time{}, time.Time{}
	if state.Final() {
		u.Ended, u.Learnt, u.Pending = now, time.Time{}, nil
	}
}
