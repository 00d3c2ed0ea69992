package cluster

import (
	"context"

	"slipway/definitions"
	"slipway/resourcemgr/internal/managers"
)

// Choices returns the values that a manager's host offers for the settings of a
// scheduler's definition, by the key that each has in a launch.
func (v *View) Choices(ctx context.Context, manager string, d *definitions.Definition) (map[string][]string, error) {
	m, err := v.monitors.Connect(ctx, manager, managers.OnRequest)
	if err != nil {
		return nil, err
	}
	return d.FindChoices(func(command string) (listed []definitions.Record, err error) {
		err = m.Scheduler().With(d).List(ctx, command, func(r definitions.Record) { listed = append(listed, r) })
		return listed, err
	})
}
