package lifecycle

import (
	"slices"
	"time"

	"slipway/resourcemgr/jobscript"
)

// readJournal takes in the job's own record. It reports whether that names another
// native id than the unit and the scheduler's report had.
func (u *Unit) readJournal(e Evidence) (otherOwner bool) {
	journal := e.Journal
	if journal.Attempts < u.Attempts {
		return false
	}
	if journal.Owner != "" && journal.Owner != u.NativeID {
		otherOwner = e.Report == nil || (journal.Owner != e.Report.NativeID && journal.Owner != e.Report.ArrayID)
		u.NativeID = journal.Owner
	}
	if journal.Attempts == 0 {
		return otherOwner
	}
	if journal.Stdout != "" {
		u.Stdout, u.Stderr, u.Redirected = journal.Stdout, journal.Stderr, true
	}
	if journal.Attempts > u.Attempts {
		if u.Attempts > 0 || (u.State != Running && u.State != Suspended) {
			u.Enter(Running, "", e.Now)
		}
		u.Attempts, u.Pending, u.Started = journal.Attempts, nil, time.Time{}
		if journal.Node != "" && !slices.Contains(u.Nodes, journal.Node) {
			u.Nodes = []string{journal.Node}
		}
	}
	// An end that was followed by a requeue is not the job's.
	end := journal.End
	if journal.Attempts <= u.Requeued {
		end = nil
	}
	// File times are coarse, and come from another machine's clock.
	if u.Started.IsZero() && (!u.State.Waiting() || (end != nil && end.Quiet())) {
		u.Started = latest(journal.Started, e.Submitted)
	}
	switch {
	case end == nil:
	case end.Quiet() && !e.MayRequeue:
		u.endByJournal(end, e)
	case u.State == Lost:
		// The scheduler has already said that it knows nothing.
		u.endByJournal(end, e)
	case u.Pending == nil:
		u.Pending, u.Learnt = end, e.Now
	}
	return otherOwner
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a.UTC()
	}
	return b.UTC()
}

// endByJournal ends the unit by its own record.
func (u *Unit) endByJournal(end *jobscript.End, e Evidence) {
	stopped := end.StoppedBy() != ""
	// Some schedulers enforce the time limit with USR2, and call a job done if it then exits 0.
	warned := end.SentToAll("USR2")
	signalled := (stopped || warned || end.Signal != "") && len(end.Saw) > 0
	overTime := e.Walltime > 0 && end.At.Sub(u.Started) >= e.Walltime
	state, reason := Failed, ""
	switch {
	case u.Cancelling && end.Provoked():
		state = Cancelled
	case end.Abandoned:
		state, reason = Cancelled, Abandoned
	case signalled && overTime:
		reason = Timeout
	case end.Fault != "":
		reason = end.Fault
	case end.InSetup && end.Quiet():
		reason = Setup
	case end.ExitCode == 0 && end.Signal == "" && !stopped && !end.InSetup && end.Rank == nil:
		state = Completed
	}
	u.Enter(state, reason, latest(end.At, u.Started))
	u.ExitCode, u.Signal = &end.ExitCode, end.Signal
	if state == Failed {
		u.Rank = end.Rank
	}
	if end.Signal != "" {
		u.ExitCode = nil
	} else {
		u.Signal = end.StoppedBy()
	}
}
