package submit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/internal/managers"
	"slipway/resourcemgr/internal/monitor"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/lifecycle"
)

var plausibleNativeID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@+\[\]-]{0,199}$`)

// Adopt tracks a job that was submitted elsewhere.
// That keeps no journal, so all that is known of it comes from the scheduler.
func (s *Submitter) Adopt(ctx context.Context, manager, nativeID string) (records.Job, error) {
	nativeID = strings.TrimSpace(nativeID)
	if !plausibleNativeID.MatchString(nativeID) {
		return records.Job{}, fault.At("nativeId", "%.40q is not the id of one job", nativeID)
	}
	m, err := s.parts.Monitors.Connect(ctx, manager, managers.OnRequest)
	if err != nil {
		return records.Job{}, err
	}
	if !m.Definition().Honours("nativeIds") {
		return records.Job{}, fault.New(fault.Unsupported,
			"the manager %s knows only the jobs that Slipway started", m.Config.Name)
	}
	r := &records.Record{Manager: m.Config.Name, Host: m.Config.Host, Submitted: records.Now()}
	r.NativeID, r.Opaque = nativeID, true
	answer, err := lookUp(ctx, m, r)
	if err != nil {
		return records.Job{}, err
	}
	withID := answer.WithID(r.NativeID)
	r.Marks = identity.Learn(r.NativeID, withID)
	// isSame reports whether a record that Slipway has already is of this job, and not of an earlier one with its id.
	isSame := func(known *records.Record) bool {
		return known.Manager == r.Manager && known.NativeID == r.NativeID &&
			slices.Contains(answer.About(known).All(), withID[len(withID)-1])
	}
	for _, known := range m.LiveJobs() {
		if isSame(known) {
			return s.parts.Queries.View(known), nil
		}
	}
	describe(m, r, answer.About(r))

	// The id follows from the job, so that adopting it again finds the same record.
	for round := 0; ; round++ {
		r.ID = fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, r.Manager, r.NativeID, round)))
		switch existing, err := s.parts.Records.Create(r); {
		case err != nil:
			return records.Job{}, err
		case existing == nil:
			s.parts.Records.Flush()
			return s.parts.Queries.View(r), nil
		case isSame(existing) && (!existing.State.Final() || r.State.Final()):
			return s.parts.Queries.View(existing), nil
		}
	}
}

// lookUp asks about one job, and gives the record the scheduler's own spelling of its id.
func lookUp(ctx context.Context, m *monitor.Monitor, r *records.Record) (*reports.Answer, error) {
	for _, command := range []string{definitions.Status, definitions.History} {
		if !m.Scheduler().Has(command) {
			continue
		}
		answer, err := m.Ask(ctx, command, r)
		if fault.Is(err, fault.Unsupported) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if fullID := answer.FullID(r.NativeID); fullID != "" {
			r.NativeID = fullID
			return answer, nil
		}
	}
	return nil, fault.New(fault.NotFound, "the scheduler of %s knows no job %s", r.Manager, r.NativeID).
		Advise(fault.ListSystemJobs, "manager/jobs lists its jobs")
}

// describe gives a new record the name, tasks and state that the scheduler has reported.
func describe(m *monitor.Monitor, r *records.Record, about reports.About) {
	r.State = lifecycle.Queued
	r.SetTasks(about.Tasks())
	now := time.Now().UTC()
	r.Change(r.Indices(), func(task int, unit *lifecycle.Unit) {
		report, _ := about.Unit(task, unit)
		r.Name, r.User = report.Name, report.User
		// A task that was requeued may have a later time than the rest of its array.
		submitted := report.SubmittedAt(now)
		if r.SubmittedElsewhere.IsZero() || (!submitted.IsZero() && submitted.Before(r.SubmittedElsewhere)) {
			r.SubmittedElsewhere = submitted
		}
		*unit = m.Advance(r, *unit, lifecycle.Evidence{Now: now, Asked: now, Report: report})
		// The unit may have ended long ago.
		unit.Ended = time.Time{}
	})
	if r.IsArray() {
		r.Status = lifecycle.Sum(r.Unit, r.Tasks)
	}
}
