package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"slipway/definitions"
)

// statusLag is how long a scheduler may go on calling a started job queued,
// since some answer from a cache.
const statusLag = 20 * time.Second

// exitNoRecords is the exit code of a job script that cannot keep its records.
const exitNoRecords = 125

// endByReport ends the unit by the scheduler's account. The job's own record, if
// there is one, knows the program's exit status better.
func (u *Unit) endByReport(e Evidence) {
	report, end := e.Report, u.Pending
	state, reason := State(report.State), report.Reason
	noRecords := report.ExitCode != nil && *report.ExitCode == exitNoRecords && u.leftNoStart(e)
	switch {
	case state == Completed:
	case e.Doomed && u.Attempts == 0:
		state, reason = Failed, Dependency
	case u.Cancelling && reason != Timeout && (end == nil || end.Provoked()):
		state, reason = Cancelled, ""
	case state == Failed && reason == "" && noRecords:
		reason = DiskFull
	}
	if end != nil {
		u.endByJournal(end, e)
		if end.Script && state == Completed && u.State == Failed && u.Reason == "" && end.ExitCode == 0 && end.Signal == "" {
			// The script has outlived a signal, and the scheduler knows that this was not its own.
			u.State, u.Signal = Completed, ""
		}
		if !end.Abandoned && (state == Cancelled || (state == Failed && reason != "")) {
			u.State, u.Reason = state, reason
		}
	} else {
		u.Enter(state, reason, latest(e.Now, u.Started))
		u.ExitCode, u.Signal = report.ExitCode, report.Signal
		switch {
		case state == Completed:
			u.ExitCode, u.Reason = new(0), ""
		case state == Cancelled && u.Requeued > 0 && u.Requeued == u.Attempts:
			// It was cancelled in the queue, and these are from before its requeue.
			u.ExitCode, u.Signal = nil, ""
		case u.ExitCode != nil && (*u.ExitCode == 0 || u.Signal != ""):
			// Schedulers print 0 for a job that never got to exit.
			u.ExitCode = nil
		}
	}
	u.NativeState = report.NativeState
	if len(report.Nodes) > 0 {
		u.Nodes = report.Nodes
	}
}

// leftNoStart reports whether the unit's journal was read, and has no start.
func (u *Unit) leftNoStart(e Evidence) bool { return e.Journal != nil && u.Attempts == 0 }

// followReport takes over a live state from the scheduler.
func (u *Unit) followReport(e Evidence) {
	report := e.Report
	state := State(report.State)
	if !slices.Contains(order, state) {
		// The definition has no state for what the scheduler says.
		if u.State != Lost {
			u.NativeState, u.Stale, u.Missing = report.NativeState, true, time.Time{}
			u.Reason = cmp.Or(report.Reason, u.Reason)
		}
		return
	}
	if state.Waiting() && (u.Pending != nil || !u.State.Waiting()) {
		// A job that has started is said to wait: either the report lags, or the job has been requeued.
		if u.Pending == nil && e.Asked.Sub(u.Learnt) < statusLag && u.NativeState == "" {
			u.Stale, u.Missing = false, time.Time{}
			return
		}
		if u.Pending != nil {
			u.Requeued, u.Pending = u.Attempts, nil
		}
		u.Started, u.Nodes = time.Time{}, nil
	}
	u.State, u.NativeState, u.Reason = state, report.NativeState, report.Reason
	u.Stale, u.Missing, u.Ended = false, time.Time{}, time.Time{}
	if len(report.Nodes) > 0 && !state.Waiting() {
		u.Nodes = report.Nodes
	}
	u.NativeID = cmp.Or(u.NativeID, report.ArrayID, report.NativeID)
}

// logTellsEnd reports whether the scheduler's own output says how the unit's present attempt ended.
func (u *Unit) logTellsEnd(e Evidence) bool {
	if e.Log == nil || u.State.Waiting() {
		return false
	}
	// A scheduler may write the same for a cancel as for its signal alone.
	state := State(e.Log.State)
	onlyWarned := u.Pending != nil && len(u.Pending.Passed) > 0 && u.Pending.StoppedBy() == ""
	return state.Final() && (state != Cancelled || (!u.Signalled && !onlyWarned))
}

// reportWithCause returns the scheduler's final report, with the cause that its own output gives.
func (u *Unit) reportWithCause(e Evidence) *definitions.Record {
	report := *e.Report
	switch {
	case e.Log == nil || State(report.State) == Completed:
	case u.logTellsEnd(e):
		report.State, report.Reason = e.Log.State, e.Log.Reason
	case report.Reason != "":
	case u.Pending != nil && u.Pending.StoppedBy() != "" && !u.Signalled && e.StoppedIsCancelled && e.Log.State == "":
		report.State = string(Cancelled)
	}
	return &report
}

// noteMissing deals with a unit that the scheduler does not know.
func (u *Unit) noteMissing(e Evidence) {
	switch {
	case u.State == Lost || (e.Asked.Before(u.Learnt) && u.Pending == nil):
	case u.logTellsEnd(e):
		e.Report = e.Log
		u.endByReport(e)
	case u.Pending != nil:
		stopped := u.Pending.StoppedBy() != "" && !u.Signalled
		u.endByJournal(u.Pending, e)
		if stopped && u.Reason == "" && e.StoppedIsCancelled && e.Log.State == "" {
			u.State = Cancelled
		}
	case e.Doomed && u.Attempts == 0:
		u.Enter(Failed, Dependency, e.Now)
	case u.Cancelling:
		u.Enter(Cancelled, "", latest(e.Now, u.Started))
	case u.Missing.IsZero():
		// On NFS the end of the job's journal can stay invisible for a while.
		u.Missing, u.Stale = e.Now, true
	case e.Asked.Sub(u.Missing) < e.Grace:
	case u.leftNoStart(e) && e.Journal.Owner == "" && !e.Journal.Started.IsZero():
		// The script made the file of its claim, but had no room to write there.
		u.Enter(Failed, DiskFull, e.Now)
	default:
		reason := "the scheduler no longer knows the job, and it left no record of its end"
		if e.Report != nil && u.leftNoStart(e) {
			reason = "the scheduler calls the job completed, but it left no record of a start"
		}
		u.Enter(Lost, reason, e.Now)
		u.Ended = time.Time{}
	}
}
