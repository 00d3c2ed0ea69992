package control

import (
	"context"
	"path"

	"slipway/definitions"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// Bar keeps a copy of the job that Slipway does not know of from ever starting, by a file in the job's folder.
func Bar(ctx context.Context, m *monitor.Monitor, r *records.Record) error {
	if r.Adopted() {
		return nil
	}
	return m.Host.Write(ctx, host.File{Path: path.Join(m.JobDirectory(r), jobscript.Cancelled)})
}

// Unbar takes back the Bar of a withdrawal that was cut short, for a job that is now sent again.
func Unbar(ctx context.Context, m *monitor.Monitor, r *records.Record) error {
	if r.Cancelling {
		return nil
	}
	return m.Host.Remove(ctx, path.Join(m.JobDirectory(r), jobscript.Cancelled))
}

// Withdraw makes sure that a job which may have been sent never starts. If the scheduler turns out to have it,
// Withdraw returns it instead.
func (c *Canceller) Withdraw(ctx context.Context, m *monitor.Monitor, job *records.Record) (*records.Record, error) {
	errBar := Bar(ctx, m, job)
	m.RemoveSibling(ctx, job)
	found, errRecover := m.Recover(ctx, job)
	switch {
	case len(found) > 0:
		return found[0], nil
	case errBar != nil && !m.SchedulerOf(job).Has(definitions.Find):
		return nil, errBar
	case errBar != nil || errRecover == nil:
		return nil, errRecover
	}
	// The bar stands in for the scheduler's word, but not for the job's own: it may have run already.
	if err := m.Reread(ctx, job); err != nil {
		return nil, err
	}
	r, err := c.Records.Latest(job)
	if err != nil || r.State == lifecycle.Submitting {
		return nil, err
	}
	return r, nil
}

// CancelInterrupted cancels a job whose submission has no known outcome.
func (c *Canceller) CancelInterrupted(ctx context.Context, m *monitor.Monitor, r *records.Record) error {
	found, err := c.Withdraw(ctx, m, r)
	if err != nil {
		return err
	}
	if found == nil {
		return m.EndUnsent(r, lifecycle.Cancelled, "")
	}
	c.SendOwed(ctx, m, found)
	return nil
}
