package resourcemgr

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/identity"
	"slipway/resourcemgr/lifecycle"
)

var plausibleNativeID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@+\[\]-]{0,199}$`)

// Adopt tracks a job that was submitted elsewhere. It keeps no record of its own,
// so all that is known of it comes from the scheduler.
func (s *Service) Adopt(ctx context.Context, manager, nativeID string) (Job, error) {
	if nativeID = strings.TrimSpace(nativeID); !plausibleNativeID.MatchString(nativeID) {
		return Job{}, fault.At("nativeId", "%.40q is not the id of one job", nativeID)
	}
	c, err := s.use(ctx, manager)
	if err != nil {
		return Job{}, err
	}
	if !c.definition().Honours("nativeIds") {
		return Job{}, fault.New(fault.Unsupported, "the manager %s knows only the jobs that Slipway started", c.config.Name)
	}
	r := &record{Manager: c.config.Name, Host: c.config.Host, Submitted: time.Now().UTC().Truncate(time.Microsecond), traits: traits{Opaque: true}}
	r.NativeID = nativeID
	answer, err := c.lookUp(ctx, r)
	if err != nil {
		return Job{}, err
	}
	r.Marks = identity.Learn(r.NativeID, answer.byID[r.NativeID])
	about := answer.about(r)
	// isSame reports whether a record that Slipway has already is of this job, and not of an earlier one with its id.
	isSame := func(known *record) bool {
		if known.NativeID != r.NativeID {
			return false
		}
		reports := answer.byID[r.NativeID]
		return slices.Contains(answer.about(known).all(), reports[len(reports)-1])
	}
	for _, known := range c.liveJobs() {
		if isSame(known) {
			return s.view(known), nil
		}
	}
	r.State = lifecycle.Queued
	if len(about.tasks) > 0 {
		r.setTasks(slices.Sorted(maps.Keys(about.tasks)))
	}
	for task, unit := range r.units() {
		report, _ := about.unit(task, unit)
		r.Name = report.Name
		*unit = lifecycle.Advance(*unit, c.complete(r, lifecycle.Evidence{Asked: time.Now(), Report: report}))
		// It may have ended long ago.
		unit.Ended = time.Time{}
	}
	if len(r.Tasks) > 0 {
		r.Status = lifecycle.Sum(r.Unit, r.Tasks)
	}
	// The id follows from the job, so that adopting it again finds the same record.
	for round := 0; ; round++ {
		r.ID = fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendln(nil, r.Manager, r.NativeID, round)))
		switch existing, err := s.jobs.create(r); {
		case err != nil:
			return Job{}, err
		case existing == nil:
			s.store.Flush()
			return s.view(r), nil
		case existing.Manager == r.Manager && isSame(existing) && (!existing.State.Final() || r.State.Final()):
			return s.view(existing), nil
		}
	}
}

// lookUp asks about one job, and gives the record the scheduler's own spelling of its id.
func (c *session) lookUp(ctx context.Context, r *record) (*reports, error) {
	for _, command := range []string{definitions.Status, definitions.History} {
		if !c.definition().Commands.Has(command) {
			continue
		}
		answer, err := c.reportsOn(ctx, command, []*record{r})
		if fault.Is(err, fault.Unsupported) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// PBS takes 12 for 12.server.
		for id := range answer.byID {
			if answer.byID[r.NativeID] == nil && strings.HasPrefix(id, r.NativeID+".") {
				r.NativeID = id
			}
		}
		if len(answer.byID[r.NativeID]) > 0 {
			return answer, nil
		}
	}
	return nil, fault.New(fault.NotFound, "the scheduler of %s knows no job %s", r.Manager, r.NativeID).
		Advise(fault.ListSystemJobs, "manager/jobs lists its jobs")
}
