package lifecycle

import (
	"time"

	"slipway/definitions"
	"slipway/resourcemgr/jobscript"
)

// remoteRanksWait is how long a job's end waits for ranks that the scheduler has left behind. Their
// watcher needs about three seconds to end them, but its node may have failed.
const remoteRanksWait = 10 * time.Second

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

// needsOwnEnd reports whether only the job's journal can show that it completed. Schedulers
// call any allocation completed that was given back, even if its program was killed; and an
// untagged report may be about another job.
func (e *Evidence) needsOwnEnd() bool { return e.Interactive || (e.Untagged && !e.Adopted) }

// Advance returns the unit as the evidence leaves it. It never guesses: without
// evidence of exit 0 nothing is completed.
func Advance(u Unit, e Evidence) Unit {
	if u.State.permanent() {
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
	case e.Asked.IsZero() || u.State.permanent():
		// There is no report, or the journal has made it needless.
	case u.awaitsRemoteRanks(e):
		u.Stale = true
		if u.Missing.IsZero() {
			u.Missing = e.Now
		}
	case e.Report == nil:
		u.noteMissing(e)
	case State(e.Report.State) == Completed && u.Pending == nil && (e.needsOwnEnd() || u.leftNoStart(e) && !e.Adopted):
		// A login shell that never gets to the job script exits with 0 too.
		u.noteMissing(e)
	case State(e.Report.State).Final():
		e.Report = u.reportWithCause(e)
		u.endByReport(e)
	case !e.Asked.Before(u.Learnt):
		// A report of a live state counts only if it is newer than what is known.
		u.followReport(e)
	}
	return u
}

// awaitsRemoteRanks reports whether the unit must not be final yet, since some of it may still run.
func (u *Unit) awaitsRemoteRanks(e Evidence) bool {
	return e.RemoteRanks && u.State != Lost && (u.Missing.IsZero() || e.Asked.Sub(u.Missing) < remoteRanksWait)
}
