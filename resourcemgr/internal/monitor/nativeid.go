package monitor

import (
	"context"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/internal/scheduler"
)

// ReassignedIDs asks the scheduler which of a job's native ids now belong to other jobs. No command may be
// sent to those. An id that the scheduler does not list is not among them: its answer may come from a cache.
func (m *Monitor) ReassignedIDs(ctx context.Context, r *records.Record) ([]string, error) {
	if r.Within != nil || !m.Definition().Honours("nativeId") {
		// The definition's commands find a job by its folder, which no other job has.
		return nil, nil
	}
	answer := reports.NewAnswer()
	if err := m.Scheduler().Report(ctx, definitions.Status, []scheduler.Job{inQuery(r)}, answer.Add); err != nil {
		return nil, err
	}
	return answer.About(r).Reassigned, nil
}

// CheckNativeID fails if a command that names one of the job's native ids would reach another job.
func (m *Monitor) CheckNativeID(ctx context.Context, r *records.Record, nativeID string) error {
	reassigned, err := m.ReassignedIDs(ctx, r)
	if err != nil {
		return err
	}
	if slices.Contains(reassigned, nativeID) {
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
