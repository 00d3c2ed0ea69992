package description

import (
	"maps"
	"slices"
	"time"

	"slipway/definitions/document"
	"slipway/definitions/fault"
)

const defaultIdle = 30 * time.Minute

// Allocation makes a launch hold its resources for other launches, and run nothing itself.
type Allocation struct {
	Idle *document.Duration `json:"idle,omitempty" jsonschema:"Release it after this long without work, such as 10m. 30 minutes by default."`
}

// IdleTime returns how long the allocation is kept without work, in whole seconds.
func (a *Allocation) IdleTime() time.Duration {
	if a.Idle == nil {
		return defaultIdle
	}
	return (time.Duration(*a.Idle) + time.Second - 1).Truncate(time.Second)
}

// keysOfAllocation are those that mean something in a launch that runs nothing.
var keysOfAllocation = []string{"manager", "name", "resources", "attributes", "after", "hold", "allocation"}

func (d *Description) checkAllocation() (problems fault.Problems) {
	if d.Allocation == nil {
		return nil
	}
	if d.Allocation.IdleTime() <= 0 {
		problems.Add("allocation.idle", "must be longer than zero; to keep it to its end, give its walltime here too")
	}
	for _, key := range slices.Sorted(maps.Keys(d.Keys())) {
		switch {
		case key == "within":
			problems.Add(key, "an allocation cannot be within another")
		case !slices.Contains(keysOfAllocation, key):
			problems.Add(key, "an allocation runs nothing itself; give this to a launch that runs within it")
		}
	}
	return problems
}
