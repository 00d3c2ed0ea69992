package submit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"slipway/definitions"
	"slipway/resourcemgr/host"
	"slipway/resourcemgr/internal/records"
	"slipway/resourcemgr/internal/reports"
	"slipway/resourcemgr/internal/scheduler"
	"slipway/resourcemgr/jobscript"
	"slipway/resourcemgr/lifecycle"
)

// cancelSpareCopies leaves one copy of a job that the scheduler has got twice. A spare copy never runs the user's
// script, but the scheduler would empty that script's output files as it starts the copy.
func (s *sender) cancelSpareCopies(ctx context.Context, r *records.Record) error {
	m := s.monitor
	answer, err := m.Ask(ctx, definitions.Find, r)
	if err != nil {
		return err
	}
	var live []string
	var isTwice bool
	for _, report := range answer.About(r).All() {
		id := reports.JobID(report)
		isTwice = isTwice || id != r.NativeID
		if !lifecycle.State(report.State).Final() && !slices.Contains(live, id) {
			live = append(live, id)
		}
	}
	if !isTwice {
		return nil
	}
	owners, err := s.claim(ctx, r)
	if err != nil {
		return err
	}
	// The record must have the owner's id, or the spare copy's end would be taken for the job's.
	if err := m.Reread(ctx, r); err != nil {
		return err
	}
	for _, id := range live {
		if slices.Contains(owners, id) {
			continue
		}
		spare := scheduler.Target{
			NativeID:  id,
			Cluster:   r.Cluster,
			Task:      records.NoTask,
			Folder:    r.Folder,
			Directory: m.JobDirectory(r),
		}
		if _, err := m.SchedulerOf(r).Act(ctx, definitions.Cancel, spare, ""); err != nil {
			return err
		}
	}
	return nil
}

// claim gives the copy on record all that no copy has started yet, and returns the native id that has each unit.
func (s *sender) claim(ctx context.Context, r *records.Record) (owners []string, _ error) {
	var tasks []int
	for task := range r.Units() {
		tasks = append(tasks, task)
	}
	var output strings.Builder
	script := jobscript.ClaimScript(s.monitor.JobDirectory(r), r.NativeID, tasks)
	if _, err := s.monitor.Host.Stream(ctx, script, host.NoAgent, nil, &output); err != nil {
		return nil, err
	}
	owners = strings.Fields(output.String())
	if len(owners) != len(tasks) {
		return nil, fmt.Errorf("the claims in %s cannot be read", s.monitor.JobDirectory(r))
	}
	return owners, nil
}
