// Package control acts on jobs that exist: it cancels, holds, releases, suspends, resumes and signals them.
//
// The Controller serves requests. The Canceller is the part of cancelling that monitors and senders need too.
package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
)

// errCancelOwed marks a cancel that was not sent, since the scheduler could not be asked whose the job's id is.
var errCancelOwed = errors.New("the cancel is on record, and is sent once Slipway can ask for the job's status again")

// act runs a command on a job, or on one of its tasks, and never on another job that has its native id.
func act(ctx context.Context, m *monitor.Monitor, command string, r *records.Record, task int, signal string) error {
	if !m.Sees(r) {
		return fault.New(fault.Unreachable,
			"job %s runs on %s, and can be reached only there, not from %s", r.ID, r.Machine, m.Host.Node())
	}
	references := r.References()
	if task != records.NoTask {
		unit, err := r.UnitOf(task)
		if err != nil {
			return err
		}
		references = []definitions.Reference{{NativeID: unit.NativeID}}
	}
	listing, err := m.LookUp(ctx, r)
	if err != nil && command == definitions.Cancel {
		return fmt.Errorf("%w: %w", errCancelOwed, err)
	}
	if err != nil {
		return err
	}
	allGone := true
	for _, reference := range references {
		if slices.Contains(listing.Reassigned, reference.NativeID) {
			continue
		}
		gone, err := m.SchedulerOf(r).Act(ctx, command, m.Target(r, task, reference.NativeID), signal)
		if err != nil {
			return err
		}
		allGone = allGone && gone
	}
	if !allGone || command == definitions.Cancel {
		return nil
	}
	m.AskAll(0)
	if nativeID := references[0].NativeID; slices.Contains(listing.Reassigned, nativeID) {
		return monitor.ErrReassigned(r, nativeID)
	}
	return fault.New(fault.Conflict, "job %s has just ended: the scheduler no longer knows it", r.ID)
}
