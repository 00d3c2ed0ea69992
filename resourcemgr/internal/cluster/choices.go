package cluster

import (
	"cmp"
	"context"

	"slipway/definitions"
	"slipway/resourcemgr/internal/managers"
)

// toolKeys has the table of a launch that holds a kind's attributes, where that is not attributes.
var toolKeys = map[definitions.Kind]string{definitions.Profiler: "profile", definitions.Debugger: "debug"}

// Choices returns the values that a manager's host offers for the settings of a
// definition, by the key that each has in a launch.
func (v *View) Choices(ctx context.Context, manager string, tool *definitions.Definition) (map[string][]string, error) {
	m, err := v.monitors.Connect(ctx, manager, managers.OnRequest)
	if err != nil {
		return nil, err
	}
	keysByCommand := map[string][]string{}
	if tool.Commands.Has(definitions.Queues) && tool.HonoursResource("queue") {
		keysByCommand[definitions.Queues] = []string{"resources.queue"}
	}
	for name, attribute := range tool.Attributes.All() {
		if command := attribute.ChoicesFrom; command != "" {
			keysByCommand[command] = append(keysByCommand[command], cmp.Or(toolKeys[tool.Kind], "attributes")+"."+name)
		}
	}
	choices := map[string][]string{}
	for command, keys := range keysByCommand {
		names, seen := []string{}, map[string]bool{}
		err := m.Scheduler().With(tool).List(ctx, command, func(r definitions.Record) {
			if r.Name != "" && !seen[r.Name] {
				seen[r.Name] = true
				names = append(names, r.Name)
			}
		})
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			choices[key] = names
		}
	}
	return choices, nil
}
