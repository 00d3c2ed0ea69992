package dap

import "slipway/launch/description"

// allocationEvent is the body of slipway/allocation.
type allocationEvent struct {
	ID     string `json:"id,omitempty" jsonschema:"The allocation that the launch runs in."`
	Reason string `json:"reason,omitempty" jsonschema:"Without one, why the launch queues."`
}

// moveIntoAllocation puts a launch within a running allocation, if it fits one, and tells the user where it goes.
func (r *request) moveIntoAllocation(launch *description.Request) {
	found, err := r.launches.Submitter.FindAllocation(r.ctx, launch)
	switch {
	case err != nil:
		// The submission reports what is wrong with the launch or its manager.
	case found.Allocation != nil:
		launch.Launch = *found.Launch
		r.Note("the job runs in allocation " + found.Allocation.ID)
		r.out.event("slipway/allocation", allocationEvent{ID: found.Allocation.ID})
	case found.Reason != "":
		r.Note("the job queues, since it does not fit " + found.Reason)
		r.out.event("slipway/allocation", allocationEvent{Reason: found.Reason})
	}
}
