package monitor

import (
	"context"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/lifecycle"
)

// Listing is what the scheduler has under a job's native ids.
type Listing struct {
	// Reassigned are the ids that now belong to other jobs. No command may be sent to those. An id that the scheduler
	// does not list is not among them: its answer may come from a cache.
	Reassigned []string
	// IsLive is whether the scheduler still has, and has not ended, each unit that is live in the record.
	IsLive bool
	// IsEmpty is whether it lists no unit at all.
	IsEmpty bool
}

// LookUp asks the scheduler about a job's native ids. It changes no record.
func (m *Monitor) LookUp(ctx context.Context, r *records.Record) (Listing, error) {
	if r.Within != nil || !m.Definition().Honours("nativeId") {
		// The definition's commands find a job by its folder, which no other job has.
		return Listing{IsLive: true}, nil
	}
	answer := reports.NewAnswer()
	if err := m.Scheduler().Report(ctx, definitions.Status, []scheduler.Job{inQuery(r)}, answer.Add); err != nil {
		return Listing{}, err
	}
	about := answer.About(r)
	listing := Listing{Reassigned: about.Reassigned, IsLive: answer.Covers(r), IsEmpty: true}
	for task, unit := range r.Units() {
		report, _ := about.Unit(task, unit)
		if report == nil {
			continue
		}
		listing.IsEmpty = false
		if lifecycle.State(report.State).Final() && !unit.State.Final() {
			listing.IsLive = false
		}
	}
	return listing, nil
}

// CheckNativeID fails if a command that names one of the job's native ids would reach another job.
func (m *Monitor) CheckNativeID(ctx context.Context, r *records.Record, nativeID string) error {
	listing, err := m.LookUp(ctx, r)
	if err != nil {
		return err
	}
	if slices.Contains(listing.Reassigned, nativeID) {
		m.AskAll(0)
		return ErrReassigned(r, nativeID)
	}
	return nil
}

// ErrReassigned refuses a command for a job whose native id is another's.
func ErrReassigned(r *records.Record, nativeID string) error {
	return fault.New(fault.Conflict,
		"the scheduler no longer has job %s, and its id %s is now another job's", r.ID, nativeID)
}

// Supersede notes, in the records of earlier jobs, that the scheduler has given their id to a new one.
// Where a definition has no other means to tell jobs apart, that is all that does.
func (m *Monitor) Supersede(newer *records.Record) {
	if newer.NativeID == "" || !m.Definition().Honours("nativeId") {
		return
	}
	for _, r := range m.jobs.Live(m.Config.Name) {
		if r.NativeID == newer.NativeID && r.Cluster == newer.Cluster && r.Host == newer.Host && !r.SameJob(newer) {
			// A record that cannot be read says so to whoever asks for it.
			_, _ = m.Update(r, func(r *records.Record) { r.Superseded = true })
		}
	}
}
