package jobhost

import (
	"cmp"
	"context"

	"slipway/definitions"
	"slipway/definitions/fault"
	"slipway/resourcemgr/internal/records"
)

// Placement is what a launch says about running within an allocation.
type Placement struct {
	// Allocation is its id. Manager may be empty.
	Allocation, Manager string
	Resources           definitions.Resources
}

// ManagerOf returns the name of an allocation's manager.
func (h *Hosts) ManagerOf(id string) (string, error) {
	held, err := h.liveAllocation(id)
	if err != nil {
		return "", err
	}
	return held.Manager, nil
}

func (h *Hosts) liveAllocation(id string) (*records.Record, error) {
	held, err := h.Records.Read(id)
	switch {
	case err != nil:
		return nil, fault.At("within", "%v", err)
	case held.Within != nil:
		return nil, fault.At("within", "job %s is no allocation; it runs within %s", id, held.Within.ID)
	case held.Allocation == nil:
		return nil, fault.At("within", "job %s is no allocation", id)
	case held.State.Final() || held.Cancelling:
		return nil, fault.At("within", "allocation %s %s; make a new one, or leave this out", id, held.EndCause())
	}
	return held, nil
}

// SketchWithin is Sketch for a job within an allocation. Its problems also say why the job can never fit.
func (h *Hosts) SketchWithin(
	ctx context.Context, placement Placement, origin string, after []records.Dependency,
) (Site, fault.Problems, error) {
	held, err := h.liveAllocation(placement.Allocation)
	if err != nil {
		return Site{}, nil, err
	}
	share, misfits := held.Allocation.ShareFor(placement.Resources)
	if len(misfits) > 0 && held.Allocation.Grant.Attempt == 0 {
		// It may have started unseen, with more than it has asked for.
		if current, err := h.Queries.Current(ctx, held.ID); err == nil && current.SameJob(held) {
			share, misfits = current.Allocation.ShareFor(placement.Resources)
		}
	}
	site, err := h.sketch(cmp.Or(placement.Manager, held.Manager), origin)
	switch {
	case err != nil:
		return Site{}, nil, err
	case site.Config.Name != held.Manager:
		return Site{}, nil, fault.At("manager", "allocation %s is on the manager %s; leave this out", held.ID, held.Manager)
	case site.Config.Host != held.Host:
		return Site{}, nil, fault.At("within", "allocation %s is on %s, where the manager %s no longer leads",
			held.ID, cmp.Or(held.Host, "this machine"), held.Manager)
	case site.Definition.Within() == nil:
		return Site{}, nil, fault.New(fault.Unsupported,
			"the manager %s has no allocations: its definition %s does not say how", held.Manager, site.Definition.Name)
	}
	site.enter(&records.Within{ID: held.ID, Folder: held.Folder, Share: share}, site.Definition.Within())
	site.Ends = held.Job().Allocation.Ends
	problems := append(misfits.Under("resources"), h.addDependencies(&site, after)...)
	return site, problems, nil
}

// enter makes the site that of a job within an allocation, whose keeper takes the place of the scheduler.
func (s *Site) enter(within *records.Within, keeper *definitions.Definition) {
	withDefaults := *keeper
	withDefaults.Resources = within.Defaults
	s.Definition, s.Within = &withDefaults, within
	s.Place.Within = definitions.Within{Folder: within.Folder, Whole: within.Whole}
}
