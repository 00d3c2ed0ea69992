package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/jobscript"
)

// statusLag is how long a scheduler may go on calling a started job queued,
// since some answer from a cache.
const statusLag = 20 * time.Second

// remoteRanksWait is how long a job's end waits for ranks that the scheduler has left behind. Their
// watcher needs about three seconds to end them, but its node may have failed.
const remoteRanksWait = 10 * time.Second

// gaveUp is the exit code of a job script that cannot keep its records.
const gaveUp = 125

// Evidence is what has been found out about a unit.
type Evidence struct {
	Now time.Time
	// Journal is nil unless the job's files were read. With Asked, they were read after the answer.
	Journal *jobscript.Journal
	// Asked is when a status query began that succeeded. Report is then what it
	// said about the unit, or nil if the scheduler does not know it.
	Asked  time.Time
	Report *definitions.Record
	// Untagged is whether Report does not name the job's folder, and so may be about another job of its id.
	Untagged bool
	// Log is the last record in the scheduler's own output, which is read if the scheduler does not know the unit.
	// With StoppedIsCancelled, only a cancel leaves it without a state.
	Log                *definitions.Record
	StoppedIsCancelled bool
	// MayRequeue is whether the scheduler may requeue the unit after the end in Journal, though that is quiet.
	MayRequeue bool
	// RemoteRanks is whether the scheduler has ended the unit, and ranks outside its sight have yet to end.
	RemoteRanks bool
	// Doomed is whether a job that this one needs to succeed has not.
	Doomed bool

	Submitted time.Time
	// Adopted is whether the job keeps no journal, since Slipway did not submit it.
	Adopted bool
	// Interactive is whether the job runs on a terminal that Slipway opened.
	Interactive bool
	// Walltime is the job's limit, if known, and Grace how long it may be missing.
	Walltime, Grace time.Duration
}

// needsOwnEnd reports whether only the job's journal can show that it completed. Schedulers say so of any allocation
// that was given back, even if its program was killed; and an untagged report may be about another job.
func (e *Evidence) needsOwnEnd() bool { return e.Interactive || (e.Untagged && !e.Adopted) }

// Advance returns the unit as the evidence leaves it. It never guesses: without
// evidence of exit 0 nothing is completed.
func Advance(u Unit, e Evidence) Unit {
	if u.State.Final() && u.State != Lost {
		return u
	}
	if e.Journal != nil && u.readJournal(e) {
		// The answer was about a second copy of the job, which did nothing.
		e.Asked = time.Time{}
	}
	if e.Adopted && e.Report != nil && e.Report.Stdout != "" {
		u.Stdout, u.Stderr, u.Redirected = e.Report.Stdout, e.Report.Stderr, true
	}
	switch {
	case e.Asked.IsZero() || (u.State.Final() && u.State != Lost):
	case u.awaitsRemoteRanks(e):
		u.Stale = true
		if u.Missing.IsZero() {
			u.Missing = e.Now
		}
	case e.Report == nil:
		u.vanish(e)
	case State(e.Report.State) == Completed && u.Pending == nil && e.needsOwnEnd():
		u.vanish(e)
	case State(e.Report.State).Final():
		e.Report = u.explained(e)
		u.conclude(e)
	case !e.Asked.Before(u.Learnt):
		u.follow(e)
	}
	return u
}

// awaitsRemoteRanks reports whether the unit must not be final yet, since some of it may still run.
func (u *Unit) awaitsRemoteRanks(e Evidence) bool {
	return e.RemoteRanks && u.State != Lost && (u.Missing.IsZero() || e.Asked.Sub(u.Missing) < remoteRanksWait)
}

// readJournal reports whether the journal names another native id than was known.
func (u *Unit) readJournal(e Evidence) (otherOwner bool) {
	journal := e.Journal
	if journal.Attempts < u.Attempts {
		return false
	}
	if journal.Owner != "" && journal.Owner != u.NativeID {
		otherOwner, u.NativeID = e.Report == nil || !slices.Contains([]string{e.Report.NativeID, e.Report.ArrayID}, journal.Owner), journal.Owner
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
		u.finish(end, e)
	case u.State == Lost:
		// The scheduler has already said that it knows nothing.
		u.finish(end, e)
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

// finish ends the unit by its own record.
func (u *Unit) finish(end *jobscript.End, e Evidence) {
	stopped := end.StoppedBy() != ""
	// Some schedulers enforce the time limit with USR2, and call a job done if it then exits 0.
	warned := slices.Contains(end.Saw, "USR2")
	state, reason := Failed, ""
	switch {
	case u.Cancelling && end.Provoked():
		state = Cancelled
	case end.Abandoned:
		state, reason = Cancelled, Abandoned
	case (stopped || warned || end.Signal != "") && len(end.Saw) > 0 && e.Walltime > 0 && end.At.Sub(u.Started) >= e.Walltime:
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

// conclude ends the unit by the scheduler's account. The job's own record, if
// there is one, knows the program's exit status better.
func (u *Unit) conclude(e Evidence) {
	report, end := e.Report, u.Pending
	state, reason := State(report.State), report.Reason
	switch {
	case state == Completed:
	case e.Doomed && u.Attempts == 0:
		state, reason = Failed, Dependency
	case u.Cancelling && reason != Timeout && (end == nil || end.Provoked()):
		state, reason = Cancelled, ""
	case state == Failed && reason == "" && report.ExitCode != nil && *report.ExitCode == gaveUp && u.leftNoStart(e):
		reason = DiskFull
	}
	if end != nil {
		u.finish(end, e)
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

// follow takes over a live state from the scheduler.
func (u *Unit) follow(e Evidence) {
	report := e.Report
	state := State(report.State)
	if !slices.Contains(order, state) {
		if u.State != Lost {
			u.NativeState, u.Stale, u.Missing = report.NativeState, true, time.Time{}
			u.Reason = cmp.Or(report.Reason, u.Reason)
		}
		return
	}
	if state.Waiting() && (u.Pending != nil || !u.State.Waiting()) {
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
	return state.Final() && (state != Cancelled || !u.Signalled)
}

// explained returns the scheduler's final report, with the cause that its own output gives.
func (u *Unit) explained(e Evidence) *definitions.Record {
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

// vanish deals with a unit that the scheduler does not know.
func (u *Unit) vanish(e Evidence) {
	switch {
	case u.State == Lost || (e.Asked.Before(u.Learnt) && u.Pending == nil):
	case u.logTellsEnd(e):
		e.Report = e.Log
		u.conclude(e)
	case u.Pending != nil:
		stopped := u.Pending.StoppedBy() != "" && !u.Signalled
		u.finish(u.Pending, e)
		if stopped && u.Reason == "" && e.StoppedIsCancelled && e.Log.State == "" {
			u.State = Cancelled
		}
	case e.Doomed && u.Attempts == 0:
		u.Enter(Failed, Dependency, e.Now)
	case u.Cancelling:
		u.Enter(Cancelled, "", latest(e.Now, u.Started))
	case u.Missing.IsZero():
		// On NFS the job's last words can stay invisible for a while.
		u.Missing, u.Stale = e.Now, true
	case e.Asked.Sub(u.Missing) < e.Grace:
	case u.leftNoStart(e) && e.Journal.Owner == "" && !e.Journal.Started.IsZero():
		// The script made the file of its claim, but had no room to write there.
		u.Enter(Failed, DiskFull, e.Now)
	default:
		u.Enter(Lost, "the scheduler no longer knows the job, and it left no record of its end", e.Now)
		u.Ended = time.Time{}
	}
}
